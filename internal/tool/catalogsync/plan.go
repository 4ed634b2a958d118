// Package catalogsync creates and updates a catalog's campaigns from an imported table. It never deletes one.
package catalogsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/importer/sections"
)

const listPageSize = 1000

// ErrCatalogNotFound means that the campaigns would admit nobody.
var ErrCatalogNotFound = errors.New("there is no CampaignCatalog")

// Plan is the difference between a table and the cluster. Each list is sorted by name.
type Plan struct {
	Added   []*v1alpha1.CouponCampaign
	Changed []Update
	// LeftOver names the catalog's campaigns that the table does not have.
	LeftOver       []string
	UnchangedCount int
}

// Update is an edit of an existing campaign. Differences has a description of each changed field.
type Update struct {
	Current, Desired *v1alpha1.CouponCampaign
	Differences      []string
}

// CheckCatalog returns an error unless the catalog exists and is not being deleted.
func CheckCatalog(ctx context.Context, cluster client.Client, catalog client.ObjectKey) error {
	var object metav1.PartialObjectMetadata
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CampaignCatalog"))
	switch err := cluster.Get(ctx, catalog, &object); {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w %s; create it first, or check --catalog and --namespace", ErrCatalogNotFound, catalog)
	case err != nil:
		return fmt.Errorf("get CampaignCatalog %s: %w", catalog, err)
	case object.DeletionTimestamp != nil:
		return fmt.Errorf("CampaignCatalog %s is being deleted", catalog)
	}
	return nil
}

// BuildPlan compares imported with the cluster. It fails if a name belongs to a campaign outside the catalog.
func BuildPlan(ctx context.Context, cluster client.Client, catalog client.ObjectKey, imported sections.Result) (Plan, error) {
	existing, err := listCampaigns(ctx, cluster, catalog.Namespace)
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	var conflicts []string
	for _, campaign := range imported.Campaigns {
		current := existing[campaign.Name]
		delete(existing, campaign.Name)
		switch {
		case current == nil:
			plan.Added = append(plan.Added, &v1alpha1.CouponCampaign{
				Namespace: catalog.Namespace, Name: campaign.Name, Spec: *campaign.Spec.DeepCopy(),
			})
		case current.Spec.Catalog == "":
			conflicts = append(conflicts, campaign.Name+" exists and belongs to no catalog; delete it, or change the section's id")
		case current.Spec.Catalog != catalog.Name:
			conflicts = append(conflicts, campaign.Name+" belongs to the catalog "+current.Spec.Catalog+"; delete it, or change the section's id")
		case current.DeletionTimestamp != nil:
			conflicts = append(conflicts, campaign.Name+" is being deleted; import again when it is gone")
		default:
			if update := buildUpdate(current, campaign.Spec, imported.Fields); len(update.Differences) > 0 {
				plan.Changed = append(plan.Changed, update)
			} else {
				plan.UnchangedCount++
			}
		}
	}
	if len(conflicts) > 0 {
		return Plan{}, errors.New("nothing was applied:\n" + strings.Join(conflicts, "\n"))
	}
	maps.DeleteFunc(existing, func(_ string, object *v1alpha1.CouponCampaign) bool { return object.Spec.Catalog != catalog.Name })
	plan.LeftOver = slices.Sorted(maps.Keys(existing))
	if count := len(imported.Campaigns) + len(plan.LeftOver); count > sections.MaxCampaignCount {
		return Plan{}, fmt.Errorf("nothing was applied: the catalog would have %d campaigns, and the limit is %d", count, sections.MaxCampaignCount)
	}
	return plan, nil
}

func listCampaigns(ctx context.Context, cluster client.Client, namespace string) (map[string]*v1alpha1.CouponCampaign, error) {
	campaigns := map[string]*v1alpha1.CouponCampaign{}
	for token := ""; ; {
		var page v1alpha1.CouponCampaignList
		if err := cluster.List(ctx, &page, client.InNamespace(namespace), client.Limit(listPageSize), client.Continue(token)); err != nil {
			return nil, fmt.Errorf("list the campaigns in namespace %s: %w", namespace, err)
		}
		for index := range page.Items {
			campaigns[page.Items[index].Name] = &page.Items[index]
		}
		if token = page.Continue; token == "" {
			return campaigns, nil
		}
	}
}

// FormatChanges returns a line for each campaign that is added, changed or left over.
func (p Plan) FormatChanges() string {
	var text strings.Builder
	for _, object := range p.Added {
		fmt.Fprintf(&text, "added      %s\n", object.Name)
	}
	for _, update := range p.Changed {
		fmt.Fprintf(&text, "changed    %s: %s\n", update.Current.Name, strings.Join(update.Differences, "; "))
	}
	for _, name := range p.LeftOver {
		fmt.Fprintf(&text, "left over  %s\n", name)
	}
	return text.String()
}

// FormatCounts returns the totals on one line.
func (p Plan) FormatCounts() string {
	return fmt.Sprintf("%d added, %d changed, %d unchanged, %d left over", len(p.Added), len(p.Changed), p.UnchangedCount, len(p.LeftOver))
}
