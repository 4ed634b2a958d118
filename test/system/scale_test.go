package system

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/testenv"
)

// campaignCount is many times the operator's workers and its connections to PostgreSQL.
const campaignCount = 100

// requestCounts counts an operator's requests to the API server.
type requestCounts struct {
	writes, rosterDownloads atomic.Int64
}

// countRequests replaces the cluster's operator with one whose requests are counted. It holds no Lease, whose renewals are writes.
func (cluster *testCluster) countRequests() *requestCounts {
	counts := &requestCounts{}
	cluster.stopOperator()
	cluster.stopOperator = cluster.startOperator(func(config *operator.Config) {
		config.LeaseNamespace = ""
		interceptRequests(config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if r.Method != http.MethodGet {
				counts.writes.Add(1)
			} else if strings.Contains(r.URL.Path, "/configmaps/") && !strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
				counts.rosterDownloads.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	return counts
}

func (cluster *testCluster) forEachCampaign(action func(*v1alpha1.CouponCampaign) error) {
	cluster.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range campaignCount {
		group.Go(func() error {
			return action(&v1alpha1.CouponCampaign{Namespace: cluster.key.Namespace, Name: fmt.Sprint("course-", i)})
		})
	}
	require.NoError(cluster, group.Wait())
}

func (cluster *testCluster) waitForAllStatuses(predicate func(v1alpha1.CouponCampaignStatus) bool) {
	cluster.Helper()
	require.EventuallyWithT(cluster, func(c *assert.CollectT) {
		var objects v1alpha1.CouponCampaignList
		require.NoError(c, admin.List(cluster.Context(), &objects, client.InNamespace(cluster.key.Namespace)))
		require.Len(c, objects.Items, campaignCount)
		for _, object := range objects.Items {
			require.True(c, predicate(object.Status), "%s: %+v", object.Name, object.Status)
		}
	}, testenv.DefaultTimeout, testenv.DefaultTimeout/200)
}

func TestManyCampaignsShareOneRosterCloseTogetherAndThenCauseNoWrites(t *testing.T) {
	cluster := newTestCluster(t)
	counts := cluster.countRequests()
	cluster.saveRoster("20270001\n20270002\n")
	cluster.forEachCampaign(func(object *v1alpha1.CouponCampaign) error {
		object.Spec = newRosterSpec(v1alpha1.Roster{})
		return admin.Create(t.Context(), object)
	})
	cluster.waitForAllStatuses(func(s v1alpha1.CouponCampaignStatus) bool {
		return meta.IsStatusConditionTrue(s.Conditions, v1alpha1.Ready)
	})
	assert.EqualValues(t, 1, counts.rosterDownloads.Load())

	cluster.saveRoster("20270003\n")
	cluster.waitForAllStatuses(func(s v1alpha1.CouponCampaignStatus) bool { return *s.RosterSize == 1 })
	closeNow := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"closesAt":%q}}`, timeFromNow(0)))
	cluster.forEachCampaign(func(object *v1alpha1.CouponCampaign) error { return admin.Patch(t.Context(), object, closeNow) })
	cluster.waitForAllStatuses(func(s v1alpha1.CouponCampaignStatus) bool {
		return meta.IsStatusConditionTrue(s.Conditions, v1alpha1.Reconciled)
	})
	assert.EqualValues(t, 2, counts.rosterDownloads.Load())
	cluster.requireNoWritesAfterRestart()
}

// requireNoWritesAfterRestart has a new operator reconcile every campaign, as a resync does. The last step of each reconciliation writes the gate.
func (cluster *testCluster) requireNoWritesAfterRestart() {
	t := cluster.T
	t.Helper()
	cluster.stopOperator()
	cluster.issuer.Stop()
	const rowVersions = `SELECT sum(xmin::text::bigint + xmax::text::bigint)::bigint FROM firstcome.campaigns`
	rows := cluster.QueryInt(t, rowVersions)
	require.NoError(t, cluster.Redis.FlushAll(t.Context()).Err())
	counts := cluster.countRequests()
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Len(c, cluster.Redis.Keys(t.Context(), "*:capacity").Val(), campaignCount)
	})
	cluster.stopOperator()
	assert.Zero(t, counts.writes.Load())
	assert.Equal(t, rows, cluster.QueryInt(t, rowVersions))
}

func TestAnOperatorThatStopsInMidReconcileLeavesTheCampaignReady(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.saveRoster("20270001\n")
	cluster.createCampaign(newRosterSpec(v1alpha1.Roster{}))
	cluster.stopOperator()
	before := cluster.getObject()

	reading := make(chan struct{})
	stop := cluster.startOperator(func(config *operator.Config) {
		interceptRequests(config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/configmaps/majors") && r.Context().Err() == nil {
				close(reading)
				<-r.Context().Done()
			}
			return next.RoundTrip(r)
		})
	})
	<-reading
	stop()

	assert.Equal(t, before.Status, cluster.getObject().Status)
}
