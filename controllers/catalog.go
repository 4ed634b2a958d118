package controllers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
)

// parentGracePeriod is how long after a campaign's creation its parent may be missing without a warning, as in one kubectl apply.
const parentGracePeriod = 5 * time.Second

// isApplied reports whether catalog, which may be nil, has a spec and an object.
func isApplied(catalog *campaign.Campaign) bool {
	return catalog != nil && !catalog.Retired && !catalog.Suspended
}

// listMembers returns the members of catalog, which may be nil, retired ones too.
func listMembers(catalog *campaign.Campaign) []*campaign.Campaign {
	if catalog == nil || catalog.Members == nil {
		return nil
	}
	return catalog.Members.List()
}

// loadCatalog sets state.catalog for an object that names one. A cached snapshot suffices: its next change enqueues the members.
func (r *Reconciler) loadCatalog(ctx context.Context, state *reconcileState) (err error) {
	if name := getFields(state.object).catalogName; name != "" {
		key := campaign.CatalogKey(state.key.Namespace, name)
		if state.catalog = r.campaigns.Get(key); state.catalog == nil {
			state.catalog, _, err = r.ledger.Load(ctx, key)
		}
	}
	return err
}

// warnOfMissingParent warns of a section that no student can hold, because its parent is not in its catalog.
func (r *Reconciler) warnOfMissingParent(ctx context.Context, state *reconcileState) error {
	fields, parent := getFields(state.object), &v1alpha1.CouponCampaign{}
	if fields.parentName == "" {
		return nil
	}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: state.key.Namespace, Name: fields.parentName}, parent); err != nil && !apierrors.IsNotFound(err) {
		return wrapAPIError("reading the parent of "+state.key.String(), err)
	}
	if parent.Spec.Catalog == fields.catalogName && !isDeleting(parent) {
		return nil
	}
	if delay := parentGracePeriod - time.Since(state.object.GetCreationTimestamp().Time); delay > 0 {
		state.requeueAfter = min(state.requeueAfter, delay)
		return nil
	}
	state.warnings[reasonParentNotFound] = fmt.Sprintf("spec.section.parent names %s, which is not a campaign of catalog %s", fields.parentName, fields.catalogName)
	return nil
}

// listMemberObjects returns the cached objects that name the catalog key. The caller must not modify them.
func (r *Reconciler) listMemberObjects(ctx context.Context, key campaign.Key) ([]v1alpha1.CouponCampaign, error) {
	var objects v1alpha1.CouponCampaignList
	if err := r.client.List(ctx, &objects, client.InNamespace(key.Namespace), client.MatchingFields{catalogIndex: key.ObjectName()}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, wrapAPIError("listing the campaigns of "+key.String(), err)
	}
	return objects.Items, nil
}

// findBlockingMembers sets state.blockingMembers for a catalog whose deletion waits at the finalizer.
func (r *Reconciler) findBlockingMembers(ctx context.Context, state *reconcileState) error {
	if !state.key.IsCatalog() || state.object == nil || !isDeleting(state.object) || !controllerutil.ContainsFinalizer(state.object, Finalizer) {
		return nil
	}
	objects, err := r.listMemberObjects(ctx, state.key)
	var names []string
	for i := range objects {
		names = append(names, objects[i].Name)
	}
	// The informer cache may lack a new member.
	for _, member := range listMembers(state.campaign) {
		if !member.Retired && !member.Suspended {
			names = append(names, member.Key.Name)
		}
	}
	slices.Sort(names)
	state.blockingMembers = slices.Compact(names)
	return err
}

func formatBlockingMembers(names []string) string {
	const maxNames = 3
	examples := strings.Join(names[:min(len(names), maxNames)], ", ")
	if len(names) > maxNames {
		examples += fmt.Sprintf(" and %d more", len(names)-maxNames)
	}
	return "The catalog stays in force until its campaigns are deleted: " + examples
}

// scrubErasedMembers removes the events of a catalog's erased members from its log.
func (r *Reconciler) scrubErasedMembers(ctx context.Context, state *reconcileState) error {
	erased := state.campaign.ErasedMembers
	if len(erased) == 0 {
		return nil
	}
	if err := r.ledger.ScrubLog(ctx, state.campaign); err != nil {
		return err
	}
	return r.editCampaign(ctx, state, func(tx *campaign.Transaction) { tx.ClearErasedMembers(erased) })
}
