package chaos

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

// deleteObjectWhileOperatorIsDown starts the operator against a cluster that lacks the campaign's object.
func deleteObjectWhileOperatorIsDown(r *round) func() {
	restart, object := r.killProcess(r.operator), r.getObject()
	require.NoError(r, r.cluster.Patch(r.Context(), r.newObject(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	require.NoError(r, r.cluster.Delete(r.Context(), r.newObject()))
	restart()
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND state->>'suspended' = 'true'`, r.key.Name)
	return func() {
		r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND state->>'stage' <> 'closed'`, r.key.Name)
		restored := r.newObject()
		restored.Spec = object.Spec
		require.NoError(r, r.cluster.Create(r.Context(), restored))
		r.waitForSpec()
	}
}

// scheduleSimultaneousDraws makes more entrants due at once than one transaction's budget, in other campaigns.
func scheduleSimultaneousDraws(r *round) func() {
	const campaignCount, entrantCount = 12, 1000
	entries := make([]campaign.Request, entrantCount)
	for i := range entries {
		entries[i] = campaign.Request{Action: campaign.ActionClaim, Student: fmt.Sprint("entrant", i)}
	}
	var objects []*v1alpha1.CouponCampaign
	for n := range campaignCount {
		key := campaign.Key{Namespace: r.key.Namespace, Name: fmt.Sprint(r.key.Name, "-draw-", n)}
		// A rehearsal notifies nobody, and is erased with its object.
		object := &v1alpha1.CouponCampaign{Namespace: key.Namespace, Name: key.Name, Spec: spec{
			Capacity: 10, Draw: &v1alpha1.Draw{At: timeAfterMillis(int(time.Hour.Milliseconds()))}, Rehearsal: &v1alpha1.Rehearsal{PublicKey: strings.Repeat("A", 43) + "="},
		}}
		require.NoError(r, r.cluster.Create(r.Context(), object))
		r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND capacity > 0`, key.Name)
		c, _, err := r.stores.Ledger.Load(r.Context(), key)
		require.NoError(r, err)
		testenv.WaitUntil(r, func(t *assert.CollectT) {
			assert.NoError(t, r.stores.Ledger.Commit(r.Context(), []ledger.UnitWork{{Campaign: c, Requests: entries}})[0].Err)
		})
		objects = append(objects, object)
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"draw":{"at":%q}}}`, timeAfterMillis(700)))
	for _, object := range objects {
		require.NoError(r, r.cluster.Patch(r.Context(), object, patch))
	}
	return func() {
		for _, object := range objects {
			r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND issued = 10 AND state->'entered' IS NULL`, object.Name)
			key := campaign.Key{Namespace: object.Namespace, Name: object.Name}
			assert.Empty(r, testenv.Must(verify.CheckCampaign(r.Context(), r.stores.Ledger, r.stores.Gate, key)).Problems)
			require.NoError(r, r.cluster.Delete(r.Context(), object))
		}
	}
}
