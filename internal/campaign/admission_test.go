package campaign_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestPredictOutcomeCountsOnlySeatsInStudentLane(t *testing.T) {
	c := &campaign.Campaign{
		Spec:  campaign.Spec{Capacity: 1, WaitlistSize: 1, Pools: []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, Reserved: 1}}},
		Stage: campaign.StageOpen,
	}
	predictOutcome := func(groups ...string) string {
		state, refusal := c.PredictOutcome(campaign.Request{Student: "ada", Groups: groups}, c.ScheduleTime)
		return string(state) + string(refusal)
	}
	assert.Equal(t, "granted", predictOutcome("year-4"))
	assert.Equal(t, "waitlisted", predictOutcome())
	c.Spec.WaitlistSize = 0
	assert.Equal(t, "SoldOut", predictOutcome())
}
