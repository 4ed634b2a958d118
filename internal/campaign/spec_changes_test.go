package campaign_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestAWaiterTakesASeatThatAnEditReservesForTheirGroup(t *testing.T) {
	for name, pools := range map[string][]campaign.Pool{
		"new pool":            nil,
		"group added to pool": {{Name: "seniors", Groups: []string{"year-5"}, OpensAt: startTime}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 5, Pools: pools}, "a b senior1")
			f.updateSpec(func(s *campaign.Spec) { s.Capacity, s.Pools = 2, newSeniorPools(1) })
			f.claim("senior2")
			f.assertClaimants("a senior1", "b senior2")
		})
	}
}

func TestRepeatedClaimUpdatesPartialGroupsOfWaiter(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 5}, "a")
	f.decide(campaign.Request{Action: campaign.ActionClaim, Student: "senior", PartialGroups: true})
	f.updateSpec(func(s *campaign.Spec) { s.Capacity, s.Pools = 2, newSeniorPools(1) })
	f.assertClaimants("a", "senior")
	assert.Equal(t, campaign.Granted, f.claim("senior").Claim.State)
}

func TestARenamedPoolDoesNotReserveItsSeatsAgain(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 5, Pools: newSeniorPools(1)}, "senior1")
	for _, name := range []string{"second", "third"} {
		f.updateSpec(func(s *campaign.Spec) { s.Pools = newSeniorPools(1); s.Pools[0].Name = name })
	}
	f.claim("a")
	f.claim("b")
	f.cancelClaim("senior1")
	f.claim("senior2")
	f.assertClaimants("a senior2", "b")
}

func TestAWaiterWhoIsNoLongerEligibleIsSkippedAndKeepsTheirPosition(t *testing.T) {
	for name, restrict := range map[string]func(*campaign.Spec){
		"roster": func(s *campaign.Spec) { s.Roster = campaign.NewRoster([]string{"a", "senior"}) },
		"groups": func(s *campaign.Spec) { s.Groups = []string{"year-4"} },
	} {
		t.Run(name, func(t *testing.T) {
			spec := campaign.Spec{Capacity: 1, WaitlistSize: 5}
			f := newVerifiedFixture(t, spec, "a b senior")
			f.updateSpec(restrict)
			f.cancelClaim("a")
			f.assertClaimants("senior", "b")
			f.cancelClaim("senior")
			f.assertClaimants("", "b")
			f.configure(spec)
			f.assertClaimants("b", "")
		})
	}
}

func TestTheDrawRefusesEntrantsWhoLeftTheRosterAndWaitsForAnUnreadableOne(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, DrawAt: addHours(1)}, "a b")
	f.updateSpec(func(s *campaign.Spec) { s.Roster = &campaign.Roster{} })
	f.advanceTo(addHours(1))
	require.Equal(t, 2, f.campaign.Entered)
	f.updateSpec(func(s *campaign.Spec) { s.Roster = campaign.NewRoster([]string{"b"}) })
	f.assertClaimants("b", "")
	assert.Equal(t, campaign.NotEligible, f.readClaim("a").Reason)
}

func TestASuspendedCampaignNeitherDrawsNorClosesUntilItIsConfigured(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, DrawAt: addHours(1), ClosesAt: addHours(2)}, "a")
	f.transact(t, f.now, (*campaign.Transaction).Suspend)
	suspended := f.campaign.Revision
	f.advanceTo(addHours(3))
	assert.Equal(t, campaign.Paused, f.claim("b").Refusal)
	assert.Equal(t, campaign.Closed, f.cancelClaim("a").Refusal)
	require.Equal(t, suspended, f.campaign.Revision)
	f.updateSpec(func(*campaign.Spec) {})
	f.assertClaimants("a", "")
	assert.Equal(t, campaign.PhaseClosed, f.campaign.Phase())
}

func TestTheOpeningCanBePostponedWhileItIsAheadOrNoClaimIsLive(t *testing.T) {
	early := newVerifiedFixture(t, campaign.Spec{Capacity: 2, OpensAt: addHours(1), Pools: []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, OpensAt: startTime}}}, "senior")
	tested := newVerifiedFixture(t, campaign.Spec{Capacity: 2}, "tester")
	tested.cancelClaim("tester")
	for _, f := range []*fixture{early, tested} {
		f.updateSpec(func(s *campaign.Spec) { s.OpensAt = addHours(2) })
		f.advanceTo(addHours(1))
		assert.Equal(t, campaign.NotOpen, f.claim("a").Refusal)
	}
}

func TestInvalidSpecIsRejectedWithItsCause(t *testing.T) {
	latePool := []campaign.Pool{{Name: "late", Groups: []string{"x"}, OpensAt: addHours(3)}}
	expiring := campaign.Coupon{ValidUntil: addHours(1)}
	entered := newVerifiedFixture(t, campaign.Spec{Capacity: 1, DrawAt: addHours(1)}, "a").campaign
	open := newVerifiedFixture(t, campaign.Spec{Capacity: 1, Pools: latePool}, "a").campaign
	for cause, test := range map[string]struct {
		campaign *campaign.Campaign
		spec     campaign.Spec
	}{
		"nobody could enter":      {newTombstone(), campaign.Spec{DrawAt: addHours(-1)}},
		"has passed":              {open, campaign.Spec{DrawAt: addHours(-1)}},
		"opensAt of pool late":    {newTombstone(), campaign.Spec{ClosesAt: addHours(2), Pools: latePool}},
		"spec.coupon.validUntil":  {newTombstone(), campaign.Spec{DrawAt: addHours(2), Coupon: expiring}},
		"set spec.draw.at to now": {entered, campaign.Spec{}},
	} {
		assert.ErrorContains(t, test.campaign.CheckSpec(test.spec, startTime), cause)
	}
	assert.NoError(t, open.CheckSpec(campaign.Spec{ClosesAt: startTime, Pools: latePool}, startTime), "closing now")
	assert.NoError(t, entered.CheckSpec(campaign.Spec{DrawAt: startTime}, startTime), "drawing now")
}

func TestADrawThatNobodyCouldEnterIsNotHeld(t *testing.T) {
	spec := campaign.Spec{Capacity: 1, DrawAt: addHours(1)}
	for name, blocked := range map[string]campaign.Spec{
		"paused":            {Capacity: 1, DrawAt: spec.DrawAt, Paused: true},
		"unreadable roster": {Capacity: 1, DrawAt: spec.DrawAt, Roster: &campaign.Roster{}},
	} {
		f := newVerifiedFixture(t, blocked, "")
		f.advanceTo(addHours(2))
		assert.ErrorContains(t, f.campaign.CheckSpec(spec, f.now), "nobody could enter", name)
		assert.NoError(t, f.campaign.CheckSpec(campaign.Spec{Capacity: 1, DrawAt: addHours(3)}, f.now), name)
	}
}

func TestAMistypedYearNeitherHoldsNorAbandonsADraw(t *testing.T) {
	c, lastYear := newVerifiedFixture(t, campaign.Spec{Capacity: 1, DrawAt: addHours(1)}, "a").campaign, startTime.AddDate(-1, 0, 0)
	assert.ErrorContains(t, c.CheckSpec(campaign.Spec{DrawAt: lastYear}, startTime), "spec.draw.at")
	assert.ErrorContains(t, c.CheckSpec(campaign.Spec{DrawAt: addHours(1), Coupon: campaign.Coupon{ValidUntil: lastYear}}, startTime), "spec.coupon.validUntil")
}

func TestReclaimRateLimitRefillsOneClaimPerInterval(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1}, "")
	countGrants := func() (count int) {
		for ; f.claim("a").IsNew; count++ {
			f.cancelClaim("a")
		}
		return count
	}
	assert.Equal(t, 1+campaign.ReclaimBurst, countGrants())
	f.now = f.now.Add(2 * time.Minute)
	assert.Equal(t, 2, countGrants())
}

func TestSkippingWaitersIsBoundedByTheBudgetAndNotRepeated(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 20}, "a")
	for n := range 9 {
		f.claim(fmt.Sprint("junior", n))
	}
	f.claim("senior1")
	f.moveLimit = 4
	f.updateSpec(func(s *campaign.Spec) { s.Capacity, s.Pools = 3, newSeniorPools(2) })
	require.Equal(t, campaign.Busy, f.claim("senior2").Refusal)
	require.Equal(t, campaign.Granted, f.claim("senior2").Claim.State)
	f.cancelClaim("senior1")
	assert.False(t, f.campaign.HasBacklog)
}
