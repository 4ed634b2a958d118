package system

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestRaisedCapacityIsAvailableImmediately(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 2})
	assert.Equal(t, map[int]int{201: 2, 409: 8}, cluster.claimConcurrently(4, generateStudents(10)).CountStatuses())
	cluster.editSpec(func(s *spec) { s.Capacity = 5 })
	assert.Equal(t, map[int]int{200: 2, 201: 3, 409: 5}, cluster.claimConcurrently(4, generateStudents(10)).CountStatuses())
}

func TestCapacityLoweredUnderIssuedEvictsNobody(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5})
	code := cluster.requireGrant("a")
	cluster.requireGrant("b")
	cluster.requireGrant("c")

	cluster.editSpec(func(s *spec) { s.Capacity = 2 })

	cluster.waitForStatus("SoldOut", 3, 0)
	cluster.waitForCondition(v1alpha1.Issuing, false, "OverCapacity")
	assert.Equal(t, code, cluster.requireResponse(http.MethodPut, "a", http.StatusOK, "").Claim().Code)
	cluster.requireResponse(http.MethodDelete, "c", http.StatusNoContent, "")
	cluster.requireRefusal("d", campaign.SoldOut)
	cluster.requireResponse(http.MethodDelete, "b", http.StatusNoContent, "")
	cluster.requireGrant("d")
}

func TestAPauseRefusesOnlyNewClaims(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5})
	cluster.requireGrant("a")
	cluster.editSpec(func(s *spec) { s.Paused = true })
	cluster.waitForStatus("Paused", 1, 4)
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireRefusal("b", campaign.Paused)
	cluster.requireResponse(http.MethodPut, "a", http.StatusOK, "")
	cluster.requireResponse(http.MethodDelete, "a", http.StatusNoContent, "")

	cluster.editSpec(func(s *spec) { s.Paused = false })
	cluster.requireGrant("b")
}

func TestALaterCloseReopens(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 2})
	cluster.requireGrant("a")
	cluster.closeCampaign()
	cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree")
	cluster.requireRefusal("b", campaign.Closed)

	cluster.editSpec(func(s *spec) { s.ClosesAt = timeFromNow(time.Hour) })

	cluster.waitForCondition(v1alpha1.Reconciled, false, "NotClosed")
	cluster.requireGrant("b")
	cluster.requireRefusal("c", campaign.SoldOut)
	cluster.closeCampaign()
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree"), "2 issued")
}

func TestRetainedClaimsAreAdoptedAndKeepTheirSeats(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 2})
	code := cluster.requireGrant("a")

	cluster.deleteCampaign()

	assert.Zero(t, cluster.Redis.Exists(t.Context(), gate.FormatKey(cluster.key)).Val())
	assert.Equal(t, 1, cluster.QueryInt(t, `SELECT (state->'final'->>'issued')::int FROM firstcome.campaigns`))
	assert.Equal(t, code, cluster.requireResponse(http.MethodGet, "a", http.StatusOK, "").Claim().Code)
	cluster.requireRefusal("b", campaign.Closed)

	cluster.createCampaign(spec{Capacity: 2})

	cluster.waitForEvent("Adopted", "1 seats are already issued")
	assert.Equal(t, code, cluster.requireResponse(http.MethodPut, "a", http.StatusOK, "").Claim().Code)
	cluster.requireGrant("b")
	cluster.requireRefusal("c", campaign.SoldOut)
}

func TestDeletedClaimsAreErasedAndTheNameIsReusable(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1, Title: "Private", DeletionPolicy: v1alpha1.Delete})
	code := cluster.requireGrant("a")

	cluster.deleteCampaign()

	assert.Zero(t, cluster.QueryInt(t, `SELECT (SELECT count(*) FROM firstcome.claims) + (SELECT count(*) FROM firstcome.events)`))
	assert.Equal(t, 1, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.campaigns WHERE spec->>'title' IS NULL`))
	for _, method := range []string{http.MethodPut, http.MethodGet, http.MethodDelete} {
		cluster.requireResponse(method, "a", http.StatusNotFound, campaign.NotFound)
	}
	assert.Equal(t, http.StatusNotFound, cluster.getCampaign().Status)

	cluster.createCampaign(spec{Capacity: 1, OpensAt: timeFromNow(-time.Millisecond)})

	cluster.requireResponse(http.MethodGet, "a", http.StatusNotFound, campaign.NoClaim)
	assert.NotEqual(t, code, cluster.requireGrant("a"))
	cluster.waitForGate(1)
}

func TestNextTermsDatesOnAUsedNameAreNotApplied(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5, OpensAt: timeFromNow(-time.Hour)})
	cluster.requireGrant("a")
	cluster.closeCampaign()
	nextTerm := spec{Capacity: 50, OpensAt: timeFromNow(24 * time.Hour), ClosesAt: timeFromNow(48 * time.Hour), DeletionPolicy: v1alpha1.Retain}

	cluster.editSpec(func(s *spec) { *s = nextTerm })

	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "NameInUse"), "use a new name")
	cluster.requireRefusal("b", campaign.Closed)
	assert.Equal(t, 5, cluster.getCampaign().Campaign().Capacity)

	// An object whose spec was rejected does not own the records, so it cannot erase them.
	cluster.deleteCampaign()
	nextTerm.DeletionPolicy = v1alpha1.Delete
	cluster.createCampaign(nextTerm)
	cluster.waitForCondition(v1alpha1.Ready, false, "NameInUse")
	cluster.requireRefusal("b", campaign.Closed)
	cluster.deleteCampaign()
	assert.Equal(t, 1, cluster.countGrantedClaims())
}

// forceDelete deletes the object and bypasses its finalizer.
func (cluster *testCluster) forceDelete() {
	require.NoError(cluster, admin.Delete(cluster.Context(), cluster.newObject()))
	require.NoError(cluster, admin.Patch(cluster.Context(), cluster.newObject(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	cluster.waitForDeletion()
}

func TestACampaignWithoutAnObjectIsSuspendedUntilTheObjectIsApplied(t *testing.T) {
	cluster := newTestCluster(t)
	original := spec{Capacity: 1, Waitlist: &v1alpha1.Waitlist{Size: 5}, DeletionPolicy: v1alpha1.Delete}
	cluster.createCampaign(original)
	cluster.requireGrant("a")
	cluster.requireResponse(http.MethodPut, "b", http.StatusAccepted, "")
	cluster.stopOperator()
	cluster.forceDelete()
	metricsAddress := testenv.FindFreeAddress(t)
	readSuspended := func() float64 {
		for _, series := range testenv.ScrapeMetrics(t, "http://"+metricsAddress)["firstcome_campaign_suspended"].GetMetric() {
			if series.GetLabel()[1].GetValue() == cluster.key.Namespace {
				return series.GetGauge().GetValue()
			}
		}
		return -1
	}

	cluster.startOperator(func(config *operator.Config) { config.Monitoring.Listen = metricsAddress })

	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, campaign.PhasePaused, cluster.getCampaign().Campaign().Phase)
	})
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.EqualValues(c, 1, readSuspended()) })
	cluster.requireRefusal("c", campaign.Paused)
	cluster.requireResponse(http.MethodDelete, "a", http.StatusNoContent, "")
	assert.Zero(t, cluster.countGrantedClaims())

	cluster.createCampaign(original)

	cluster.waitForClaimState("b", campaign.Granted)
	assert.Zero(t, readSuspended())
	assert.Zero(t, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE events::text LIKE '%"closed"%'`))
}

func TestDeletionWaitsForTheLedgerAndReportsTheReason(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5})
	testenv.Must(cluster.SQL.Exec(t.Context(), `ALTER TABLE firstcome.campaigns RENAME TO renamed`))

	require.NoError(t, admin.Delete(t.Context(), cluster.newObject()))

	cluster.waitForCondition(v1alpha1.Ready, false, "DeletionBlocked")
	testenv.Must(cluster.SQL.Exec(t.Context(), `ALTER TABLE firstcome.renamed RENAME TO campaigns`))
	cluster.waitForDeletion()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// interceptRequests passes an operator's requests to the API server through handle.
func interceptRequests(config *operator.Config, handle func(r *http.Request, next http.RoundTripper) (*http.Response, error)) {
	config.Kubernetes.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) { return handle(r, next) })
	})
}

func TestAStaleOperatorCannotReapplyAnOldSpec(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1})
	cluster.stopOperator()
	cluster.patchSpec(func(s *spec) { s.Capacity = 99 })

	// This operator blocks after it has read the object with capacity 99.
	blocked, unblock, secondRead := make(chan struct{}), make(chan struct{}), make(chan struct{})
	readHooks := []func(){func() { close(blocked); <-unblock }, func() { close(secondRead) }}
	var mu sync.Mutex
	cluster.startOperator(func(c *operator.Config) {
		c.LeaseNamespace = ""
		interceptRequests(c, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if r.Method == http.MethodGet && r.URL.Path == "/apis/firstcome.dev/v1alpha1/namespaces/"+cluster.key.Namespace+"/couponcampaigns/lecture" {
				mu.Lock()
				defer mu.Unlock()
				if len(readHooks) > 0 {
					readHooks[0]()
					readHooks = readHooks[1:]
				}
			}
			return response, err
		})
	})
	<-blocked
	cluster.patchSpec(func(s *spec) { s.Capacity = 1 })
	stop := cluster.startOperator()
	cluster.waitForObservedGeneration()
	stop()

	close(unblock)
	<-secondRead

	assert.Zero(t, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE events::text LIKE '%"capacity":99%'`))
}
