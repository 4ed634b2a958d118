package system

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// requireStaffResponse sends a request, with a reason, as a member of the namespace's staff.
func (cluster *testCluster) requireStaffResponse(method, path string, status int) {
	cluster.Helper()
	request := testenv.Must(http.NewRequestWithContext(cluster.Context(), method, cluster.issuer.URL+path, strings.NewReader(`{"reason": "an appeal"}`)))
	request.Header.Set("Authorization", "Bearer "+testenv.SignToken("registrar", "firstcome:staff:"+cluster.key.Namespace))
	response, err := http.DefaultClient.Do(request)
	require.NoError(cluster, err)
	defer response.Body.Close()
	require.Equal(cluster, status, response.StatusCode)
}

func (cluster *testCluster) requireRedeemStatus(code string, status int) {
	cluster.Helper()
	cluster.requireStaffResponse(http.MethodPut, "/v1/coupons/"+cluster.key.Namespace+"/"+code+"/redemption", status)
}

func (cluster *testCluster) waitForFinalCounts(final campaign.FinalCounts) {
	cluster.Helper()
	testenv.WaitUntil(cluster, func(c *assert.CollectT) {
		current, _, err := cluster.Ledger.Load(cluster.Context(), cluster.key)
		require.NoError(c, err)
		assert.Equal(c, &final, current.FinalCounts)
		status := cluster.getObject().Status
		assert.Equal(c, fmt.Sprint(final.Issued, final.Waitlisted, final.Redeemed), fmt.Sprint(status.Issued, status.Waitlisted, status.Redeemed))
	})
}

func TestAmendmentsAfterTheClosePromoteNobodyAndUpdateTheFinalCounts(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 2, Waitlist: &v1alpha1.Waitlist{Size: 5}})
	code, claims := cluster.requireGrant("a"), load.CampaignPath(cluster.key)+"/claims/"
	cluster.requireGrant("b")
	cluster.requireResponse(http.MethodPut, "waiter", http.StatusAccepted, "")
	cluster.editSpec(func(s *spec) { s.ClosesAt = timeFromNow(0) })
	cluster.waitForFinalCounts(campaign.FinalCounts{Issued: 2, IssuedCounter: 2, Waitlisted: 1})

	cluster.requireStaffResponse(http.MethodDelete, claims+"b", http.StatusNoContent)
	cluster.requireRedeemStatus(code, http.StatusCreated)
	cluster.waitForFinalCounts(campaign.FinalCounts{Issued: 1, IssuedCounter: 1, Waitlisted: 1, Redeemed: 1})
	cluster.requireStaffResponse(http.MethodPut, claims+"waiter", http.StatusCreated)
	cluster.waitForFinalCounts(campaign.FinalCounts{Issued: 2, IssuedCounter: 2, Redeemed: 1})
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree"), "2 issued, 0 cancelled, 0 left waiting")
}

func TestWaitersAndRemovedStudentsAreNoGateMismatch(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1, Waitlist: &v1alpha1.Waitlist{Size: 5}})
	cluster.requireGrant("a")
	cluster.requireResponse(http.MethodPut, "waiter", http.StatusAccepted, "")
	cluster.requireStaffResponse(http.MethodDelete, load.CampaignPath(cluster.key)+"/claims/b", http.StatusOK)
	cluster.editSpec(func(s *spec) { s.ClosesAt = timeFromNow(0) })
	// Events are written in order, and a mismatch would come before this one.
	cluster.waitForEvent(v1alpha1.Reconciled, "1 left waiting")
	var events eventsv1.EventList
	require.NoError(t, admin.List(t.Context(), &events, client.InNamespace(cluster.key.Namespace)))
	for _, event := range events.Items {
		assert.NotEqual(t, "GateMismatch", event.Reason, event.Note)
	}
}

func TestARetainedCouponIsRedeemedAfterItsObjectIsDeletedAndAnErasedOneIsNot(t *testing.T) {
	cluster := newTestCluster(t)
	for policy, status := range map[v1alpha1.DeletionPolicy]int{v1alpha1.Retain: http.StatusCreated, v1alpha1.Delete: http.StatusNotFound} {
		cluster.key.Name = strings.ToLower(string(policy))
		cluster.createCampaign(spec{Capacity: 1, DeletionPolicy: policy, Coupon: &v1alpha1.Coupon{Prefix: "CAFE"}})
		code := cluster.requireGrant("a")
		assert.Regexp(t, "^CAFE.{12}$", code)
		cluster.deleteCampaign()
		cluster.requireRedeemStatus(code, status)
	}
}

func TestADrawShowsItsHashBeforeAndItsSeedAfterAndThenCannotMove(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1, Waitlist: &v1alpha1.Waitlist{Size: 1}, Draw: &v1alpha1.Draw{At: timeFromNow(time.Hour)}})
	published := cluster.getObject().Status.Draw
	require.NotNil(t, published)
	for _, student := range generateStudents(3) {
		cluster.requireResponse(http.MethodPut, student, http.StatusAccepted, "")
	}
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, &v1alpha1.DrawStatus{SeedHash: published.SeedHash, Entered: 3}, cluster.getObject().Status.Draw)
	})

	cluster.editSpec(func(s *spec) { s.Draw.At = timeFromNow(time.Second) })
	cluster.waitForStatus("SoldOut", 1, 0)
	drawnStatus := cluster.getObject().Status
	assert.Equal(t, published.SeedHash, fmt.Sprintf("%x", sha256.Sum256([]byte(drawnStatus.Draw.Seed))))
	assert.Zero(t, drawnStatus.Draw.Entered)
	assert.EqualValues(t, 1, drawnStatus.Waitlisted)

	cluster.editSpec(func(s *spec) { s.Draw.At = timeFromNow(time.Hour) })
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "NameInUse"), "spec.draw.at cannot move")
	assert.Equal(t, drawnStatus.Draw, cluster.getObject().Status.Draw)
}

func TestInvalidRulesAreRejectedWithTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	times := strings.NewReplacer("EARLY", `"2027-03-02T10:00:00+09:00"`, "LATE", `"2027-03-02T02:00:00Z"`)
	for _, test := range []struct{ rules, field, fix string }{
		{`waitlist: {size: -1}`, "spec.waitlist.size", "greater than or equal to 0"},
		{`eligibility: {}`, "spec.eligibility", "groups, a roster or both"},
		{`eligibility: {groups: []}`, "spec.eligibility.groups", "at least 1"},
		{`eligibility: {groups: [/cs]}`, "spec.eligibility.groups[0]", "leading slash"},
		{`eligibility: {roster: {configMap: other/roster}}`, "spec.eligibility.roster.configMap", "should match"},
		{`pools: [{name: a, groups: [a]}]`, "spec.pools[0]", "reserved seats, its own opensAt, or both"},
		{`pools: [{name: a, groups: [a], reserved: 1}, {name: a, groups: [b], reserved: 1}]`, "spec.pools[1]", "Duplicate"},
		{`pools: [{name: a, groups: [a], reserved: 6}, {name: b, groups: [b], reserved: 5}]`, "spec.pools", "no more seats in all"},
		{`pools: [{name: a, groups: [a], opensAt: EARLY, releaseAt: LATE}]`, "spec.pools[0].releaseAt", "needs reserved seats"},
		{`pools: [{name: a, groups: [a], opensAt: EARLY}], draw: {at: LATE}`, "spec.pools", "beside a draw"},
		{`opensAt: LATE, draw: {at: EARLY}`, "spec.draw.at", "later than spec.opensAt"},
		{`closesAt: EARLY, draw: {at: LATE}`, "spec.draw.at", "not be later than spec.closesAt"},
		{`coupon: {prefix: ai}`, "spec.coupon.prefix", "should match"},
		{`coupon: {validFrom: LATE, validUntil: EARLY}`, "spec.coupon.validUntil", "later than validFrom"},
	} {
		_, err := applyManifest(t, namespace, manifestPrefix+"{capacity: 10, "+times.Replace(test.rules)+"}")
		assert.ErrorContains(t, err, test.field, test.rules)
		assert.ErrorContains(t, err, test.fix, test.rules)
	}
}
