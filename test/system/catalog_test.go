package system

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const catalogName = "term"

type (
	catalogSpec   = v1alpha1.CampaignCatalogSpec
	catalogStatus = v1alpha1.CampaignCatalogStatus
)

func (cluster *testCluster) newCatalog() *v1alpha1.CampaignCatalog {
	return &v1alpha1.CampaignCatalog{Namespace: cluster.key.Namespace, Name: catalogName}
}

func (cluster *testCluster) createCatalog(s catalogSpec) {
	cluster.Helper()
	object := cluster.newCatalog()
	object.Spec = s
	require.NoError(cluster, admin.Create(cluster.Context(), object))
}

func (cluster *testCluster) patchCatalog(format string, args ...any) {
	cluster.Helper()
	require.NoError(cluster, admin.Patch(cluster.Context(), cluster.newCatalog(), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// withName returns a copy of cluster whose key identifies another campaign.
func (cluster *testCluster) withName(name string) *testCluster {
	other := *cluster
	other.key.Name = name
	return &other
}

func (cluster *testCluster) waitForCatalog(check func(*assert.CollectT, catalogStatus)) {
	cluster.Helper()
	testenv.WaitUntil(cluster, func(c *assert.CollectT) {
		object := cluster.newCatalog()
		require.NoError(c, admin.Get(cluster.Context(), client.ObjectKeyFromObject(object), object))
		require.Equal(c, object.Generation, object.Status.ObservedGeneration)
		check(c, object.Status)
	})
}

// waitForCatalogCondition waits for a condition and returns the status that has it.
func (cluster *testCluster) waitForCatalogCondition(conditionType string, isTrue bool, reason string) (status catalogStatus) {
	cluster.Helper()
	cluster.waitForCatalog(func(c *assert.CollectT, actual catalogStatus) {
		condition := meta.FindStatusCondition(actual.Conditions, conditionType)
		require.NotNil(c, condition)
		assert.Equal(c, []any{isTrue, reason}, []any{condition.Status == metav1.ConditionTrue, condition.Reason})
		status = actual
	})
	return status
}

func (cluster *testCluster) waitForTotals(expected string) {
	cluster.Helper()
	cluster.waitForCatalog(func(c *assert.CollectT, s catalogStatus) {
		assert.Equal(c, expected, fmt.Sprintf("campaigns=%d capacity=%d issued=%d extra=%d waitlisted=%d", s.Campaigns, s.Capacity, s.Issued, s.Extra, s.Waitlisted))
	})
}

func (cluster *testCluster) waitForCatalogDeletion() {
	cluster.Helper()
	testenv.WaitUntil(cluster, func(c *assert.CollectT) {
		assert.True(c, apierrors.IsNotFound(admin.Get(cluster.Context(), client.ObjectKeyFromObject(cluster.newCatalog()), cluster.newCatalog())))
	})
}

func (cluster *testCluster) sendCatalogRequest(method, path, token, body string) {
	cluster.Helper()
	response := cluster.issuer.Do(load.Request{Method: method, Path: load.CatalogPath(campaign.CatalogKey(cluster.key.Namespace, catalogName)) + path, Token: token, Body: body})
	require.Equal(cluster, http.StatusOK, response.Status, "%s", response.Body)
}

func newMemberSpec(capacity int32) spec { return spec{Capacity: capacity, Catalog: catalogName} }

func TestMembersThatPrecedeTheirCatalogBecomeReadyAndObeyIt(t *testing.T) {
	cluster := newTestCluster(t)
	seminar := cluster.withName("seminar")
	meetings := []v1alpha1.Meeting{{Days: []v1alpha1.Weekday{"Mon"}, Start: "09:00", End: "10:15"}}
	cluster.createCampaign(spec{Capacity: 1, Catalog: catalogName, Waitlist: &v1alpha1.Waitlist{Size: 5}, Section: &v1alpha1.Section{Credits: 1.5, Meetings: meetings}})
	seminar.createCampaign(spec{Capacity: 5, Catalog: catalogName, Section: &v1alpha1.Section{Credits: 3, Meetings: meetings}})
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "CatalogNotFound"), "CampaignCatalog term")
	cluster.requireResponse(http.MethodPut, "a", http.StatusNotFound, campaign.NotFound)

	cluster.createCatalog(catalogSpec{TimeZone: "Asia/Nowhere"})
	cluster.waitForCatalogCondition(v1alpha1.Ready, false, "InvalidSpec")
	cluster.patchCatalog(`{"spec": {"timeZone": "Asia/Seoul", "limits": [{"maxCredits": 2}]}}`)
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	seminar.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireGrant("a")
	cluster.requireResponse(http.MethodPut, "b", http.StatusAccepted, "")
	seminar.requireRefusal("a", campaign.TimeConflict)
	seminar.requireRefusal("c", campaign.CreditLimit)
	cluster.sendCatalogRequest(http.MethodPatch, "/students/d/claims", testenv.SignToken("staff", "firstcome:staff:"+cluster.key.Namespace),
		`{"add": ["lecture"], "override": ["Capacity"], "reason": "Needed to graduate"}`)
	cluster.waitForTotals("campaigns=2 capacity=6 issued=1 extra=1 waitlisted=1")
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.EqualValues(c, 1, cluster.getObject().Status.Extra) })

	cluster.patchCatalog(`{"spec": {"paused": true}}`)
	cluster.waitForCatalogCondition(v1alpha1.Issuing, false, "Paused")
	seminar.waitForStatus("Paused", 0, 5)
}

func TestMembersFollowTheWindowsAndAreReconciledAfterTheLast(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCatalog(catalogSpec{TimeZone: "Asia/Seoul", Windows: []v1alpha1.Window{{OpensAt: "2999-02-10T01:00:00Z", ClosesAt: "2999-02-11T01:00:00Z"}}})
	cluster.createCampaign(newMemberSpec(2))
	cluster.waitForStatus("Scheduled", 0, 2)
	status := cluster.waitForCatalogCondition(v1alpha1.Issuing, false, "Scheduled")
	expectedTimes := []*string{new("2999-02-10T10:00:00+09:00"), new("2999-02-11T10:00:00+09:00")}
	assert.Equal(t, expectedTimes, []*string{status.OpensAt, status.ClosesAt})
	assert.Equal(t, expectedTimes, []*string{cluster.getObject().Status.OpensAt, cluster.getObject().Status.ClosesAt})
	assert.Empty(t, cluster.Redis.Keys(t.Context(), "*:capacity").Val())

	cluster.patchCatalog(`{"spec": {"windows": [{"closesAt": %q}, {"opensAt": %q}]}}`, timeFromNow(-time.Hour), timeFromNow(4*time.Minute))
	cluster.waitForGate(0)
	// The catalog restores a key that Redis loses before the window.
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Nil(c, cluster.getObject().Status.ClosesAt) })
	require.NoError(t, cluster.Redis.FlushAll(t.Context()).Err())
	cluster.waitForGate(0)
	assert.Len(t, cluster.Redis.Keys(t.Context(), "*:capacity").Val(), 1, "a catalog has no key")

	cluster.patchCatalog(`{"spec": {"windows": [{"opensAt": %q}]}}`, timeFromNow(time.Second))
	cluster.waitForStatus("Open", 0, 2)
	cluster.requireGrant("a")
	cluster.patchCatalog(`{"spec": {"windows": [{"closesAt": %q}]}}`, timeFromNow(time.Second))
	cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree")
	status = cluster.waitForCatalogCondition(v1alpha1.Reconciled, true, "CountsAgree")
	assert.Equal(t, []any{"Closed", int64(1)}, []any{status.Phase, status.Issued})
}

func TestACatalogPublishesItsDraw(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCatalog(catalogSpec{Draw: &v1alpha1.CatalogDraw{At: timeFromNow(time.Hour), Percent: 50}})
	cluster.createCampaign(newMemberSpec(2))
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.waitForCatalogCondition(v1alpha1.Issuing, false, "DrawPending")
	before := cluster.waitForCatalogCondition(v1alpha1.Drawn, false, "DrawPending").Draw
	assert.Empty(t, before.Seed)
	for _, student := range generateStudents(3) {
		cluster.sendCatalogRequest(http.MethodPut, "/cart", testenv.SignToken(student), `{"items": [{"choices": [["lecture"]]}]}`)
	}

	cluster.patchCatalog(`{"spec": {"draw": {"at": %q}}}`, timeFromNow(0))
	after := cluster.waitForCatalogCondition(v1alpha1.Drawn, true, "DrawComplete").Draw
	assert.Equal(t, before.SeedHash, campaign.HashSeed(after.Seed))
	cluster.waitForStatus("Open", 1, 1)
}

func TestACatalogRosterRestrictsItsMembers(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCatalog(catalogSpec{Eligibility: newRosterSpec(v1alpha1.Roster{}).Eligibility})
	cluster.waitForCatalogCondition(v1alpha1.Ready, false, "RosterUnreadable")
	cluster.createCampaign(newMemberSpec(2))
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireNotEligible("00123")

	cluster.saveRoster("00123\n")
	assert.Equal(t, new(int32(1)), cluster.waitForCatalogCondition(v1alpha1.Ready, true, "Applied").RosterSize)
	cluster.requireGrant("00123")
	cluster.requireNotEligible("00124")
}

func TestAMissingParentIsReportedAndACancelledOneCancelsItsChild(t *testing.T) {
	cluster := newTestCluster(t)
	lab := cluster.withName("lab")
	cluster.createCatalog(catalogSpec{})
	lab.createCampaign(spec{Catalog: catalogName, Section: &v1alpha1.Section{Parent: "lecture"}})
	lab.waitForStatus("SoldOut", 0, 0)
	lab.waitForEvent("ParentNotFound", "names lecture")
	assert.Contains(t, lab.waitForCondition(v1alpha1.Ready, true, "Applied"), "names lecture")

	cluster.createCampaign(newMemberSpec(2))
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, "The spec is in force", meta.FindStatusCondition(lab.getObject().Status.Conditions, v1alpha1.Ready).Message)
	})
	cluster.requireGrant("a")
	cluster.editSpec(func(s *spec) { s.Cancellation = &v1alpha1.Cancellation{Message: "Too few students"} })
	cluster.waitForCondition(v1alpha1.Issuing, false, "Cancelled")
	assert.Contains(t, lab.waitForCondition(v1alpha1.Issuing, false, "Cancelled"), "parent")
	cluster.waitForTotals("campaigns=2 capacity=0 issued=0 extra=0 waitlisted=0")
}

func TestDeletingACatalogWaitsForItsMembersAndKeepsOnlyRetainedClaims(t *testing.T) {
	cluster := newTestCluster(t)
	seminar := cluster.withName("seminar")
	countLoggedEntries := func(student string) int {
		return cluster.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE strpos(events::text, $1) > 0`, student)
	}
	erasedSpec := spec{Capacity: 2, Catalog: catalogName, DeletionPolicy: v1alpha1.Delete}
	cluster.createCatalog(catalogSpec{})
	cluster.createCampaign(newMemberSpec(2))
	seminar.createCampaign(erasedSpec)
	cluster.waitForTotals("campaigns=2 capacity=4 issued=0 extra=0 waitlisted=0")
	seminar.requireGrant("erased-student")
	require.Positive(t, countLoggedEntries("erased-student"))

	require.NoError(t, admin.Delete(t.Context(), cluster.newCatalog()))
	status := cluster.waitForCatalogCondition(v1alpha1.Ready, false, "WaitingForCampaigns")
	assert.Contains(t, meta.FindStatusCondition(status.Conditions, v1alpha1.Ready).Message, "lecture, seminar")
	code := cluster.requireGrant("retained-student")
	seminar.deleteCampaign()
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, countLoggedEntries("erased-student")) })
	cluster.deleteCampaign()
	cluster.waitForCatalogDeletion()
	assert.Positive(t, countLoggedEntries("retained-student"))

	cluster.createCampaign(erasedSpec)
	cluster.waitForCondition(v1alpha1.Ready, false, "CatalogNotFound")
	cluster.createCatalog(catalogSpec{})
	cluster.waitForStatus("Open", 1, 1)
	assert.Equal(t, code, cluster.requireResponse(http.MethodGet, "retained-student", http.StatusOK, "").Claim().Code)

	require.NoError(t, admin.Delete(t.Context(), cluster.newCatalog()))
	cluster.deleteCampaign()
	cluster.waitForCatalogDeletion()
	for _, table := range []string{"claims", "events", "catalog_students"} {
		assert.Zero(t, cluster.QueryInt(t, "SELECT count(*) FROM firstcome."+table), table)
	}
}

func TestMembersAreNotReadyWhileTheirCatalogIsSuspended(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCatalog(catalogSpec{})
	cluster.createCampaign(newMemberSpec(2))
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireGrant("a")

	cluster.stopOperator()
	cluster.patchCatalog(`{"metadata": {"finalizers": null}}`)
	require.NoError(t, admin.Delete(t.Context(), cluster.newCatalog()))
	cluster.startOperator()
	cluster.waitForCondition(v1alpha1.Ready, false, "CatalogNotFound")
	cluster.requireRefusal("b", campaign.Paused)

	cluster.createCatalog(catalogSpec{})
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.requireGrant("b")
	cluster.waitForStatus("SoldOut", 2, 0)
}

func TestManyMembersCloseTogetherAndThenCauseNoWrites(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.forEachCampaign(func(object *v1alpha1.CouponCampaign) error {
		object.Spec = newMemberSpec(1)
		object.Spec.Section = &v1alpha1.Section{Credits: 1.2345, Meetings: []v1alpha1.Meeting{
			{Days: []v1alpha1.Weekday{"Sun", "Mon"}, Start: "23:00", End: "24:00", Dates: []v1alpha1.DateRange{{From: "2027-03-02", Until: "2027-03-09"}}},
		}}
		return admin.Create(t.Context(), object)
	})
	cluster.createCatalog(catalogSpec{Limits: []v1alpha1.Limit{{MaxClaims: new(int32(0))}, {}}, ReleaseDelay: &v1alpha1.ReleaseDelay{MaxSeconds: 1}})
	cluster.waitForAllStatuses(func(s v1alpha1.CouponCampaignStatus) bool { return s.Phase == "Open" })
	cluster.patchCatalog(`{"spec": {"windows": [{"closesAt": %q}]}}`, timeFromNow(0))
	cluster.waitForAllStatuses(func(s v1alpha1.CouponCampaignStatus) bool {
		return meta.IsStatusConditionTrue(s.Conditions, v1alpha1.Reconciled)
	})
	cluster.waitForCatalogCondition(v1alpha1.Reconciled, true, "CountsAgree")
	cluster.requireNoWritesAfterRestart()
}

const catalogManifestPrefix = "apiVersion: firstcome.dev/v1alpha1\nkind: CampaignCatalog\nmetadata: {generateName: c-}\n"

func TestInvalidCatalogsAreRejected(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	for spec, expected := range map[string]string{
		`{timeZone: "+09:00"}`: "spec.timeZone",
		`{classDates: {from: "2027-03-02", until: "2027-03-01"}}`: "spec.classDates.until",
		`{classDates: {from: "2027-02-30", until: "2027-03-05"}}`: "spec.classDates.from",
		`{windows: [{opensAt: "2027-03-02T10:00:00"}]}`:           "spec.windows[0].opensAt",
		`{windows: [{groups: []}]}`:                               "spec.windows[0].groups",
		`{limits: [{period: Week}]}`:                              "needs maxClaims",
		`{limits: [{maxCredits: -1}]}`:                            "spec.limits[0].maxCredits",
		`{releaseDelay: {minSeconds: 2, maxSeconds: 1}}`:          "spec.releaseDelay.minSeconds",
		`{draw: {at: "2027-03-02T10:00:00Z", percent: 0}}`:        "spec.draw.percent",
		`{draw: {at: "2027-03-02T10:00:00Z", percent: 101}}`:      "spec.draw.percent",

		`{windows: [{opensAt: "2027-03-02T02:00:00Z", closesAt: "2027-03-02T10:00:00+09:00"}]}`: "spec.windows[0].closesAt",
		`{draw: {at: "2027-03-03T00:00:00Z"}, windows: [{closesAt: "2027-03-02T00:00:00Z"}]}`:   "spec.draw.at",
	} {
		_, err := applyManifest(t, namespace, catalogManifestPrefix+"spec: "+spec)
		assert.ErrorContains(t, err, expected, spec)
	}
	for _, spec := range []string{"", "spec: {}", `spec: {draw: {at: "2027-03-03T00:00:00Z"}, windows: []}`} {
		_, err := applyManifest(t, namespace, catalogManifestPrefix+spec)
		assert.NoError(t, err, spec)
	}
}

func TestInvalidMembersAndEditsAreRejected(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t)
	for spec, expected := range map[string]string{
		`catalog: term, mode: Queued`:                       "spec.mode",
		`catalog: term, draw: {at: "2027-03-02T10:00:00Z"}`: "spec.draw",
		`section: {credits: 3}`:                             "needs spec.catalog",
		`catalog: term, section: {parent: lab}`:             "must name another campaign",

		`catalog: term, rehearsal: {publicKey: "` + strings.Repeat("A", 43) + `="}`:         "spec.rehearsal",
		`catalog: term, section: {meetings: [{days: [Mon], start: "10:00", end: "10:00"}]}`: "spec.section.meetings[0].end",
	} {
		_, err := applyManifest(t, namespace, strings.Replace(manifestPrefix, "generateName: c-", "name: lab", 1)+"{capacity: 1, "+spec+"}")
		assert.ErrorContains(t, err, expected, spec)
	}
	for _, test := range []struct{ spec, patch, expected string }{
		{`{capacity: 0}`, `{"catalog": "term"}`, "spec.catalog"},
		{`{capacity: 0, catalog: term}`, `{"catalog": "other"}`, "spec.catalog"},
		{`{capacity: 0, catalog: term}`, `{"catalog": null}`, "spec.catalog"},
		{`{capacity: 0, cancellation: {}}`, `{"cancellation": null}`, "spec.cancellation"},
	} {
		object, err := applyManifest(t, namespace, manifestPrefix+test.spec)
		require.NoError(t, err)
		assert.ErrorContains(t, admin.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"spec": `+test.patch+`}`))), test.expected)
	}
}

func TestTheLargestSpecsAreWithinTheValidationBudget(t *testing.T) {
	cluster := newTestCluster(t)
	var groups []v1alpha1.Group
	for i := range 32 {
		groups = append(groups, v1alpha1.Group(fmt.Sprintf("%0256d", i)))
	}
	cluster.createCatalog(catalogSpec{
		Windows: slices.Repeat([]v1alpha1.Window{{Groups: groups, OpensAt: timeFromNow(0), ClosesAt: timeFromNow(time.Hour)}}, 64),
		Limits:  slices.Repeat([]v1alpha1.Limit{{Groups: groups, MaxClaims: new(int32(1)), Period: "Week"}}, 32),
	})
	dates := slices.Repeat([]v1alpha1.DateRange{{From: "2027-03-02", Until: "2027-03-09"}}, 32)
	meeting := v1alpha1.Meeting{Days: []v1alpha1.Weekday{"Mon"}, Start: "09:00", End: "10:00", Location: strings.Repeat("a", 200), Dates: dates}
	cluster.createCampaign(spec{Catalog: catalogName, Section: &v1alpha1.Section{Meetings: slices.Repeat([]v1alpha1.Meeting{meeting}, 32)}})
	cluster.editSpec(func(s *spec) { s.Section.Meetings[0].End = "11:00" })
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
}
