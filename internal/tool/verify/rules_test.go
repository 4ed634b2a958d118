package verify_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

// newPoolCampaign has a and b granted, c and d waitlisted, and one seat reserved for seniors.
func newPoolCampaign() *historyBuilder {
	b := newHistoryBuilder(campaign.Spec{Capacity: 3, WaitlistSize: 2, Groups: []string{"students"}, Pools: []campaign.Pool{
		{Name: "seniors", Groups: []string{"year-4"}, Reserved: 1, ReleaseAt: startTime.Add(time.Hour)},
	}})
	for _, student := range []string{"a", "b", "c", "d"} {
		b.sendRequest(campaign.ActionClaim, student, "students")
	}
	return b
}

func newDrawCampaign() *historyBuilder {
	b := newHistoryBuilder(campaign.Spec{Capacity: 1, WaitlistSize: 1, DrawAt: startTime.Add(time.Minute)})
	for _, student := range []string{"a", "b", "c"} {
		b.sendRequest(campaign.ActionClaim, student)
	}
	b.now = b.now.Add(time.Minute)
	return b
}

func TestValidPromotionsStaffActionsAndRedemptionsPass(t *testing.T) {
	b := newPoolCampaign()
	require.Equal(t, campaign.SoldOut, b.sendRequest(campaign.ActionClaim, "e", "students").Outcome.Refusal)
	require.Equal(t, campaign.NotEligible, b.sendRequest(campaign.ActionClaim, "guest").Outcome.Refusal)
	b.sendRequest(campaign.ActionCancel, "a")
	b.now = b.now.Add(time.Hour)
	b.sendRequest(campaign.ActionRead, "d")
	b.sendRequest(campaign.ActionEnroll, "guest")
	b.sendRequest(campaign.ActionRemove, "b")
	require.Equal(t, campaign.WasRemoved, b.sendRequest(campaign.ActionClaim, "b", "students").Outcome.Refusal)
	for _, action := range []campaign.Action{campaign.ActionRedeem, campaign.ActionRedeem, campaign.ActionCancel, campaign.ActionRemove} {
		b.sendRequest(action, "guest")
	}
	assert.Empty(t, b.Check())
}

func TestValidDrawPasses(t *testing.T) {
	b := newDrawCampaign()
	b.sendRequest(campaign.ActionClaim, "late")
	assert.Empty(t, b.Check())
}

func TestCheckDetectsRuleViolations(t *testing.T) {
	for name, test := range map[string]struct {
		setup       func() *historyBuilder
		injectFault func(*historyBuilder)
		expected    string
	}{
		"a waiter promoted out of order": {newPoolCampaign, func(b *historyBuilder) {
			b.Claims[2].SortKey = 9
			b.sendRequest(campaign.ActionCancel, "a")
		}, `"d" ahead of waiter "c": queue jump`},
		"a new claim granted before the waiters": {newPoolCampaign, func(b *historyBuilder) {
			b.Campaign.Waitlisted = 0
			b.sendRequest(campaign.ActionCancel, "a")
			b.sendRequest(campaign.ActionClaim, "e", "students")
		}, `"e" ahead of waiter "c": queue jump`},
		"an eligible waiter who is skipped": {newPoolCampaign, func(b *historyBuilder) {
			b.Claims[2].Groups = nil
			b.sendRequest(campaign.ActionCancel, "a")
		}, `"c" who is eligible`},
		"a reserved seat granted to a non-member": {newPoolCampaign, func(b *historyBuilder) {
			b.Campaign.ReservedHeld = map[string]int{"seniors": 1}
			b.Campaign.Waitlisted = 0
			b.sendRequest(campaign.ActionClaim, "e", "students")
		}, "reserved for others"},
		"a promotion during a pause": {newPoolCampaign, func(b *historyBuilder) {
			paused := b.Campaign.Spec
			paused.Paused = true
			b.configure(paused)
			b.Campaign.Spec.Paused = false
			b.sendRequest(campaign.ActionCancel, "a")
		}, `promoted student "c" while the campaign was not open`},
		"a wrong position": {newPoolCampaign, func(b *historyBuilder) { b.Claims[3].WaitlistPosition = 1 }, `waiter "d" has position 1`},
		"sold out to a senior whose seat is free": {newPoolCampaign, func(b *historyBuilder) {
			b.sendRequest(campaign.ActionClaim, "e", "students").Groups = []string{"students", "year-4"}
		}, "false SoldOut"},
		"an eligible student refused":    {newPoolCampaign, func(b *historyBuilder) { b.sendRequest(campaign.ActionClaim, "e").Groups = []string{"students"} }, "false NotEligible"},
		"an ineligible student admitted": {newPoolCampaign, func(b *historyBuilder) { b.Operations[0].Groups = nil }, "without being eligible"},
		"a false Removed":                {newPoolCampaign, func(b *historyBuilder) { b.injectResponse("e", campaign.Outcome{Refusal: campaign.WasRemoved}) }, `no order of student "e"`},
		"a double redemption in the log": {newPoolCampaign, func(b *historyBuilder) {
			b.sendRequest(campaign.ActionRedeem, "a")
			b.Claims[0].Redemptions = nil
			b.sendRequest(campaign.ActionRedeem, "a")
		}, "double redemption"},
		"a double redemption in the responses": {newPoolCampaign, func(b *historyBuilder) {
			b.sendRequest(campaign.ActionRedeem, "a")
			b.sendRequest(campaign.ActionRedeem, "a").Outcome.Refusal = ""
		}, `no order of student "a"`},
		"a draw with another seed": {newDrawCampaign, func(b *historyBuilder) {
			b.Campaign.Seed = "chosen"
			b.sendRequest(campaign.ActionRead, "a")
		}, "hash was not published: rigged draw"},
		"a draw with an altered sort key": {newDrawCampaign, func(b *historyBuilder) {
			b.Claims[b.LoadEntrants(3)[2].Ticket-1].SortKey = 0
			b.sendRequest(campaign.ActionRead, "a")
		}, "out of the seed's order: rigged draw"},
		"a draw that leaves an entrant out": {newDrawCampaign, func(b *historyBuilder) {
			b.Claims[0].State = campaign.Refused
			b.Campaign.Entered--
			b.sendRequest(campaign.ActionRead, "b")
		}, "1 entrants undecided"},
	} {
		t.Run(name, func(t *testing.T) {
			b := test.setup()
			test.injectFault(b)
			assert.Contains(t, strings.Join(b.Check(), "\n"), test.expected)
		})
	}
}
