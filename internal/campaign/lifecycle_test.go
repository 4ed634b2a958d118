package campaign_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

var claimRequest = campaign.Request{Action: campaign.ActionClaim, Student: "a"}

func newTombstone() *campaign.Campaign {
	return &campaign.Campaign{ID: 1, Stage: campaign.StageErased, Retired: true}
}

func newConfiguredStore(t *testing.T, spec campaign.Spec) *store {
	s := newStore()
	s.transact(t, startTime, func(tx *campaign.Transaction) { require.NoError(t, tx.Configure("owner", spec)) })
	return s
}

func addHours(n int) time.Time { return startTime.Add(time.Duration(n) * time.Hour) }

func TestThePhaseAndTheNextDueTimeFollowTheSpec(t *testing.T) {
	window := campaign.Spec{Capacity: 1, OpensAt: addHours(1), ClosesAt: addHours(2)}
	paused := window
	paused.Paused = true
	for name, test := range map[string]struct {
		spec      campaign.Spec
		at, dueAt time.Time
		phase     campaign.Phase
		refusal   campaign.Reason
	}{
		"without times it is open for ever": {campaign.Spec{Capacity: 1}, addHours(9), time.Time{}, campaign.PhaseOpen, ""},
		"it is scheduled until opensAt":     {window, addHours(1).Add(-1), addHours(1), campaign.PhaseScheduled, campaign.NotOpen},
		"it is open at opensAt":             {window, addHours(1), addHours(2), campaign.PhaseOpen, ""},
		"it is open until closesAt":         {window, addHours(2).Add(-1), addHours(2), campaign.PhaseOpen, ""},
		"it is closed at closesAt":          {window, addHours(2), time.Time{}, campaign.PhaseClosed, campaign.Closed},
		"a pause does not stop the clock":   {paused, addHours(1), addHours(2), campaign.PhasePaused, campaign.Paused},
		"closing ends a pause":              {paused, addHours(2), time.Time{}, campaign.PhaseClosed, campaign.Closed},
	} {
		t.Run(name, func(t *testing.T) {
			c := newConfiguredStore(t, test.spec).campaign.AdvancedTo(test.at)
			assert.Equal(t, test.phase, c.Phase())
			assert.Equal(t, test.dueAt, c.DueAt())
			assert.False(t, c.IsDue(test.at))
			availability, refusal := c.Admit(campaign.Request{Student: "a"})
			lane := availability.Lane
			assert.Equal(t, test.refusal, refusal)
			assert.Equal(t, refusal != "", lane == campaign.NoLane)
		})
	}
}

func TestCapacityBelowIssuedKeepsClaimsAndLeavesNoneAvailable(t *testing.T) {
	s := newConfiguredStore(t, campaign.Spec{Capacity: 2})
	s.decide(t, startTime, claimRequest, campaign.Request{Action: campaign.ActionClaim, Student: "b"})
	s.transact(t, startTime, func(tx *campaign.Transaction) { require.NoError(t, tx.Configure("owner", campaign.Spec{Capacity: 1})) })
	assert.Equal(t, 2, s.campaign.Issued)
	assert.Equal(t, campaign.PhaseSoldOut, s.campaign.Phase())
	assert.Equal(t, []campaign.LaneAvailability{{Lane: campaign.GeneralLane, Available: 0}}, s.campaign.ListLaneAvailability())
}

func TestTheOpeningCannotMoveLaterOnceThereAreClaims(t *testing.T) {
	for name, test := range map[string]struct {
		from, to             time.Time
		hasClaim, isRejected bool
	}{
		"later without claims":           {addHours(-1), addHours(9), false, false},
		"later":                          {addHours(-1), addHours(9), true, true},
		"later, though still past":       {addHours(-2), addHours(-1), true, true},
		"unchanged":                      {addHours(-1), addHours(-1), true, false},
		"earlier":                        {addHours(-1), addHours(-2), true, false},
		"removed":                        {addHours(-1), time.Time{}, true, false},
		"added, after it really opened":  {time.Time{}, addHours(1), true, true},
		"added, before it really opened": {time.Time{}, addHours(-1), true, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newConfiguredStore(t, campaign.Spec{Capacity: 1, OpensAt: test.from})
			if test.hasClaim {
				s.decide(t, startTime, claimRequest)
			}
			spec := campaign.Spec{Capacity: 2, OpensAt: test.to}
			assert.Equal(t, test.isRejected, s.campaign.CheckSpec(spec, startTime) != nil)
			s.transact(t, startTime, func(tx *campaign.Transaction) { assert.Equal(t, test.isRejected, tx.Configure("owner", spec) != nil) })
			assert.Equal(t, !test.isRejected, s.campaign.IsConfigured("owner", spec))
		})
	}
}

func TestNewObjectAdoptsRetainedClaimsButResetsErasedCampaign(t *testing.T) {
	spec := campaign.Spec{Capacity: 1}
	reapply := func(tx *campaign.Transaction) { require.NoError(t, tx.Configure("next owner", spec)) }
	s := newConfiguredStore(t, spec)
	s.decide(t, startTime, claimRequest)
	id := s.campaign.ID

	s.transact(t, startTime, (*campaign.Transaction).Retire)
	assert.Equal(t, campaign.PhaseClosed, s.campaign.Phase())
	s.transact(t, startTime, reapply)
	assert.Equal(t, campaign.PhaseSoldOut, s.campaign.Phase())
	assert.Equal(t, id, s.campaign.ID)

	s.transact(t, startTime, (*campaign.Transaction).Erase)
	assert.Equal(t, campaign.NotFound, s.decide(t, startTime, claimRequest)[0].Refusal)
	s.transact(t, startTime, reapply)
	assert.Equal(t, 1, s.campaign.Remaining())
	assert.NotEqual(t, id, s.campaign.ID)
}

func TestFinalCountsAreStoredOnlyForCurrentClosedRevision(t *testing.T) {
	s := newConfiguredStore(t, campaign.Spec{Capacity: 1, ClosesAt: addHours(1)})
	final, open := campaign.FinalCounts{Issued: 1, IssuedCounter: 1}, s.campaign.Revision
	finalize := func(now time.Time, at campaign.Revision) {
		s.transact(t, now, func(tx *campaign.Transaction) { tx.Finalize(at, final) })
	}
	finalize(startTime, open)
	require.Nil(t, s.campaign.FinalCounts, "it is still open")
	s.decide(t, addHours(1))
	finalize(addHours(1), open)
	require.Nil(t, s.campaign.FinalCounts, "it has changed since the recount")
	finalize(addHours(1), s.campaign.Revision)
	require.Equal(t, &final, s.campaign.FinalCounts)

	stored := s.campaign.Revision
	finalize(addHours(1), stored)
	assert.Equal(t, stored, s.campaign.Revision, "the same recount is logged once")
	s.transact(t, addHours(1), func(tx *campaign.Transaction) { require.NoError(t, tx.Configure("owner", campaign.Spec{Capacity: 1})) })
	assert.Nil(t, s.campaign.FinalCounts, "it has reopened")
}
