package campaign_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestAFullCampaignListsWaitersInOrderUpToItsSize(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 2}, "a b")
	assert.Equal(t, 2, f.claim("c").Claim.WaitlistPosition)
	assert.Equal(t, campaign.SoldOut, f.claim("d").Refusal)
	f.cancelClaim("b")
	assert.Equal(t, 1, f.readClaim("c").WaitlistPosition)
}

func TestFreedSeatGoesToFirstWaiterBeforeNewClaimInSameBatch(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 5}, "a b c")
	f.store.decide(t, f.now, campaign.Request{Action: campaign.ActionCancel, Student: "a"}, campaign.Request{Action: campaign.ActionClaim, Student: "d"})
	f.assertClaimants("b", "c d")
	f.cancelClaim("b")
	f.assertClaimants("c", "d")
}

func TestNobodyIsRefusedByABatchThatCommitsAFreeSeat(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2}, "a")
	f.transact(t, f.now, func(tx *campaign.Transaction) {
		outcomes := tx.DecideAll([]campaign.Request{
			{Action: campaign.ActionClaim, Student: "b"}, {Action: campaign.ActionClaim, Student: "c"}, {Action: campaign.ActionClaim, Student: "d"},
			{Action: campaign.ActionCancel, Student: "a"},
		})
		assert.True(t, outcomes[1].IsNew)
		assert.Equal(t, campaign.SoldOut, outcomes[2].Refusal)
	})
	f.assertClaimants("b c", "")
}

func TestAReadShowsWhatItsBatchCommits(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 5}, "a b c")
	f.transact(t, f.now, func(tx *campaign.Transaction) {
		var actual []string
		for _, outcome := range tx.DecideAll([]campaign.Request{
			{Action: campaign.ActionRead, Student: "b"}, {Action: campaign.ActionRead, Student: "c"}, {Action: campaign.ActionRead, Student: "d"},
			{Action: campaign.ActionClaim, Student: "d"}, {Action: campaign.ActionCancel, Student: "a"},
		})[:3] {
			actual = append(actual, fmt.Sprint(outcome.Claim.State, " ", outcome.Claim.WaitlistPosition))
		}
		assert.Equal(t, []string{"granted 0", "waitlisted 1", "waitlisted 2"}, actual)
	})
}

func TestDoublingTheCapacityPromotesTheFirstTwo(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 5}, "a b c d e")
	f.updateSpec(func(s *campaign.Spec) { s.Capacity = 4 })
	f.assertClaimants("a b c d", "e")
}

func TestNobodyIsPromotedWhileOverCapacityPausedOrClosed(t *testing.T) {
	for name, change := range map[string]func(*campaign.Spec){
		"over capacity": func(s *campaign.Spec) { s.Capacity = 1 },
		"paused":        func(s *campaign.Spec) { s.Paused = true },
		"closed":        func(s *campaign.Spec) { s.ClosesAt = startTime },
	} {
		t.Run(name, func(t *testing.T) {
			spec := campaign.Spec{Capacity: 2, WaitlistSize: 5}
			f := newVerifiedFixture(t, spec, "a b c")
			f.updateSpec(change)
			f.decideStaffAction(campaign.ActionRemove, "a", "")
			f.assertClaimants("b", "c")
			f.configure(spec)
			f.assertClaimants("b c", "")
		})
	}
}

func TestAClaimFromTheQueueOfAClosingCampaignPassesNoWaiter(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 2, Queued: true, ClosesAt: addHours(1)}, "a b")
	first, second := f.newRecord("c"), f.newRecord("d")
	f.advanceTo(addHours(1))
	f.decideStaffAction(campaign.ActionRemove, "a", "")
	f.decide(first)
	f.decide(second)
	f.assertClaimants("", "b c")
	assert.Equal(t, campaign.Closed, f.readClaim("d").Reason)
}

func TestAPoolMayOpenEarly(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 5, OpensAt: addHours(1), Pools: []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, OpensAt: startTime}}}, "senior")
	assert.Equal(t, campaign.NotOpen, f.claim("a").Refusal)
	f.advanceTo(addHours(1))
	f.claim("a")
	f.assertClaimants("senior a", "")
}

func TestMembersUseReservedSeatsFirstAndThenGeneralOnes(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, Pools: newSeniorPools(1)}, "senior1 senior2")
	assert.Equal(t, []string{"seniors", ""}, []string{f.readClaim("senior1").Pool, f.readClaim("senior2").Pool})
}

func TestGeneralLaneIsSoldOutWhenOnlyReservedSeatsRemain(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, Pools: newSeniorPools(1)}, "a")
	assert.Equal(t, campaign.SoldOut, f.claim("b").Refusal)
	assert.Equal(t, []campaign.LaneAvailability{{Lane: campaign.GeneralLane}, {Lane: "pool:seniors", Available: 1}}, f.campaign.ListLaneAvailability())
}

func TestAReservedSeatSkipsOtherWaitersUntilItIsReleasedToThem(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 5, Pools: newSeniorPools(1)}, "a senior1 b senior2")
	f.cancelClaim("senior1")
	f.assertClaimants("a senior2", "b")
	f.cancelClaim("senior2")
	f.now = addHours(1)
	f.claim("c")
	f.assertClaimants("a b", "c")
}

func TestADrawOrdersItsEntrantsByThePublishedSeedAndThenItIsFirstComeFirstServed(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 1, DrawAt: addHours(1)}, "")
	before := f.campaign.Draw()
	assert.Empty(t, before.Seed)
	order := strings.Fields("a b c d")
	for _, student := range order {
		assert.Equal(t, campaign.Entered, f.claim(student).Claim.State)
	}
	f.advanceTo(addHours(1))
	seed := f.campaign.Draw().Seed
	assert.Equal(t, before.SeedHash, campaign.HashSeed(seed))
	slices.SortFunc(order, func(a, b string) int {
		return cmp.Compare(campaign.ComputeDrawSortKey(seed, a), campaign.ComputeDrawSortKey(seed, b))
	})
	f.assertClaimants(order[0]+" "+order[1], order[2])
	assert.Equal(t, campaign.SoldOut, f.readClaim(order[3]).Reason)
	f.cancelClaim(order[2])
	assert.Equal(t, 1, f.claim("late").Claim.WaitlistPosition)
}

func TestADrawThatWasMissedStillComesBeforeTheClose(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, DrawAt: addHours(1), ClosesAt: addHours(1)}, "a")
	f.advanceTo(addHours(2))
	f.assertClaimants("a", "")
	assert.Equal(t, campaign.PhaseClosed, f.campaign.Phase())
}

func TestCaseSpacesAndDashesInACodeDoNotMatter(t *testing.T) {
	code, ok := campaign.ParseCode(" ai-7k2m 9qxo-4dhl ")
	assert.True(t, ok)
	assert.Equal(t, "AI7K2M9QX04DH1", code)
}

func TestACouponWorksInsideItsWindowEvenAfterTheClose(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, ClosesAt: addHours(1), Coupon: campaign.Coupon{ValidFrom: addHours(2), ValidUntil: addHours(3)}}, "a b")
	assert.Equal(t, campaign.NotYetValid, f.decideStaffAction(campaign.ActionRedeem, "a", "").Refusal)
	f.now = addHours(2)
	assert.Empty(t, f.decideStaffAction(campaign.ActionCheckCoupon, "a", "").Refusal)
	assert.Empty(t, f.decideStaffAction(campaign.ActionRedeem, "a", "").Refusal)
	f.now = addHours(3)
	assert.Equal(t, campaign.Expired, f.decideStaffAction(campaign.ActionRedeem, "b", "").Refusal)
}

func TestRedemptionIsIdempotentOnlyForItsOwnKey(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1}, "a")
	first := f.decideStaffAction(campaign.ActionRedeem, "a", "key")
	f.now = addHours(1)
	other, retry := f.decideStaffAction(campaign.ActionRedeem, "a", "other"), f.decideStaffAction(campaign.ActionRedeem, "a", "key")
	assert.Equal(t, []any{campaign.Redeemed, startTime}, []any{other.Refusal, other.Redemption.At})
	assert.Equal(t, first, retry)
	assert.Equal(t, campaign.Redeemed, f.cancelClaim("a").Refusal)
}

func TestRepeatedUndoLeavesLaterRedemptionActive(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1}, "a")
	id := f.decideStaffAction(campaign.ActionRedeem, "a", "").Redemption.ID
	assert.Equal(t, campaign.NoRedemption, f.decideStaffAction(campaign.ActionUndoRedemption, "a", "other").Refusal)
	assert.Empty(t, f.decideStaffAction(campaign.ActionUndoRedemption, "a", id).Refusal)
	assert.Empty(t, f.decideStaffAction(campaign.ActionRedeem, "a", "").Refusal)
	assert.Empty(t, f.decideStaffAction(campaign.ActionUndoRedemption, "a", id).Refusal)
	assert.Equal(t, 1, f.campaign.Redeemed)
}

func TestEnrollingIgnoresTheWindowThePauseAndEligibilityButNeverTheCapacity(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, OpensAt: addHours(1), Paused: true, Groups: []string{"students"}}, "")
	f.decideStaffAction(campaign.ActionEnroll, "a", "")
	f.decideStaffAction(campaign.ActionEnroll, "b", "")
	f.assertClaimants("a", "b")
}

func TestStudentEnrolledIntoFullCampaignIsFirstOnWaitlist(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: 2}, "a b c")
	assert.Equal(t, 1, f.decideStaffAction(campaign.ActionEnroll, "c", "").Claim.WaitlistPosition)
	assert.Equal(t, 2, f.readClaim("b").WaitlistPosition)
	f.decideStaffAction(campaign.ActionRemove, "a", "")
	f.assertClaimants("c", "b")
}

func TestOnlyStaffCanReenrollRemovedStudent(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1}, "a")
	f.decideStaffAction(campaign.ActionRemove, "a", "")
	assert.Equal(t, campaign.WasRemoved, f.claim("a").Refusal)
	f.decideStaffAction(campaign.ActionEnroll, "a", "")
	f.assertClaimants("a", "")
}

func TestStaffActionsAfterCloseUpdateFinalCounts(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 1, ClosesAt: addHours(1)}, "a b c")
	f.advanceTo(addHours(1))
	f.transact(t, f.now, func(tx *campaign.Transaction) {
		tx.Finalize(f.campaign.Revision, campaign.FinalCounts{Issued: 2, Waitlisted: 1, IssuedCounter: 2})
	})
	f.decideStaffAction(campaign.ActionRemove, "a", "")
	f.decideStaffAction(campaign.ActionEnroll, "c", "")
	f.decideStaffAction(campaign.ActionRedeem, "c", "")
	assert.Equal(t, &campaign.FinalCounts{Issued: 2, Redeemed: 1, IssuedCounter: 2}, f.campaign.FinalCounts)
}

const largeBatchSize = 12_000

func (f *fixture) decideLargeBatch() {
	requests := make([]campaign.Request, largeBatchSize)
	for i := range requests {
		requests[i] = campaign.Request{Action: campaign.ActionClaim, Student: fmt.Sprint("s", i)}
	}
	f.store.decide(f.t, f.now, requests...)
}

func TestPromotionBacklogBlocksNewClaimsUntilProcessed(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 1, WaitlistSize: largeBatchSize}, "")
	f.decideLargeBatch()
	f.updateSpec(func(s *campaign.Spec) { s.Capacity = largeBatchSize })
	require.Equal(t, campaign.Busy, f.claim("late").Refusal)
	assert.Equal(t, 1, f.claim("late").Claim.WaitlistPosition)
	assert.Equal(t, largeBatchSize, f.campaign.Issued)
}

func TestABacklogOfEntrantsIsDecidedBeforeTheCloseEvenIfTheSpecIsEdited(t *testing.T) {
	f := newVerifiedFixture(t, campaign.Spec{Capacity: 100, WaitlistSize: 6000, DrawAt: addHours(1), ClosesAt: addHours(1)}, "")
	f.decideLargeBatch()
	f.now = addHours(2)
	f.updateSpec(func(s *campaign.Spec) { s.Title = "edited" })
	require.Equal(t, campaign.Busy, f.claim("late").Refusal)
	assert.Equal(t, campaign.Closed, f.claim("late").Refusal)
	assert.Equal(t, []int{100, 6000, 0}, []int{f.campaign.Issued, f.campaign.Waitlisted, f.campaign.Entered})
}
