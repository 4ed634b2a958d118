package system

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
)

func TestAPauseAppliesEvenIfItsSpecIsRejectedAndTheStatusShowsWhatIsInForce(t *testing.T) {
	for reason, change := range map[string]func(*spec){
		"NameInUse":          func(s *spec) { s.OpensAt = timeFromNow(time.Hour) },
		"KafkaNotConfigured": func(s *spec) { s.Mode = v1alpha1.Queued },
	} {
		t.Run(reason, func(t *testing.T) {
			cluster := newTestCluster(t)
			cluster.createCampaign(spec{Capacity: 5, OpensAt: "2026-03-02T10:00:00+09:00"})
			cluster.requireGrant("a")

			cluster.editSpec(func(s *spec) { change(s); s.Capacity, s.Paused = 9, true })

			cluster.waitForCondition(v1alpha1.Ready, false, reason)
			cluster.requireRefusal("b", campaign.Paused)
			status := cluster.getObject().Status
			assert.Equal(t, []any{int32(5), new("2026-03-02T10:00:00+09:00"), (*string)(nil)}, []any{status.Capacity, status.OpensAt, status.ClosesAt})
		})
	}
}

func TestADrawThatHasPassedIsRejectedAndAPendingOneCannotBeRemoved(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1, Draw: &v1alpha1.Draw{At: timeFromNow(-time.Hour)}})
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "InvalidSpec"), "nobody could enter")
	cluster.requireResponse(http.MethodPut, "a", http.StatusNotFound, campaign.NotFound)

	cluster.editSpec(func(s *spec) { s.Draw.At = timeFromNow(time.Hour) })
	cluster.requireResponse(http.MethodPut, "a", http.StatusAccepted, "")
	cluster.editSpec(func(s *spec) { s.Draw = nil })
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "InvalidSpec"), "set spec.draw.at to now")
	cluster.waitForClaimState("a", campaign.Entered)

	cluster.editSpec(func(s *spec) { s.Draw = &v1alpha1.Draw{At: timeFromNow(0)} })
	cluster.waitForClaimState("a", campaign.Granted)
}

func TestAGroupThatLooksLikeAListIsAppliedWithAWarning(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1, Eligibility: &v1alpha1.Eligibility{Groups: []v1alpha1.Group{"cn=students,ou=groups"}}})
	assert.Equal(t, "The spec is in force", cluster.waitForCondition(v1alpha1.Ready, true, "Applied"))
	cluster.editSpec(func(s *spec) { s.Eligibility.Groups = []v1alpha1.Group{"students, auditors"} })
	cluster.waitForEvent("GroupHasComma", `"students, auditors"`)
}
