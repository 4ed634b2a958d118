package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

// newFullCampaign has a granted, and b and c waitlisted.
func newFullCampaign() *historyBuilder {
	b := newHistoryBuilder(campaign.Spec{Capacity: 1, WaitlistSize: 5})
	for _, student := range []string{"a", "b", "c"} {
		b.sendRequest(campaign.ActionClaim, student)
	}
	return b
}

// joinAndCancelInOneBatch responds to d with waitlist position 3, in a transaction that commits d at position 2.
func (b *historyBuilder) joinAndCancelInOneBatch() {
	sentAt, firstIndex := b.advanceClock(), len(b.Operations)
	b.transact(func(tx *campaign.Transaction) {
		for _, r := range []campaign.Request{{Action: campaign.ActionClaim, Student: "d"}, {Action: campaign.ActionCancel, Student: "b"}} {
			b.Operations = append(b.Operations, verify.Operation{Request: r, Start: sentAt, Outcome: tx.Decide(r)})
		}
	})
	b.Operations[firstIndex].End, b.Operations[firstIndex+1].End = b.advanceClock(), b.advanceClock()
}

func TestAPositionThatWasTrueDuringItsRequestPasses(t *testing.T) {
	b := newFullCampaign()
	b.joinAndCancelInOneBatch()
	require.Equal(t, 3, b.Operations[3].Outcome.Claim.WaitlistPosition)
	require.Equal(t, 1, b.sendRequest(campaign.ActionEnroll, "d").Outcome.Claim.WaitlistPosition)
	require.Equal(t, 2, b.sendRequest(campaign.ActionRead, "c").Outcome.Claim.WaitlistPosition)
	slowIndex := len(b.Operations) - 1
	b.sendRequest(campaign.ActionCancel, "a")
	b.Operations[slowIndex].End = b.advanceClock()
	require.Equal(t, 1, b.sendRequest(campaign.ActionClaim, "c").Outcome.Claim.WaitlistPosition)
	assert.Empty(t, b.Check())
}

func TestCheckDetectsFalseWaitlistPosition(t *testing.T) {
	injectPosition := func(b *historyBuilder, student string, position int) {
		b.sendRequest(campaign.ActionRead, student).Outcome.Claim.WaitlistPosition = position
	}
	for name, injectFault := range map[string]func(*historyBuilder){
		"beyond the last waiter":                   func(b *historyBuilder) { b.sendRequest(campaign.ActionClaim, "d").Outcome.Claim.WaitlistPosition = 4 },
		"position zero":                            func(b *historyBuilder) { b.sendRequest(campaign.ActionClaim, "d").Outcome.Claim.WaitlistPosition = 0 },
		"one from before a promotion":              func(b *historyBuilder) { b.sendRequest(campaign.ActionCancel, "a"); injectPosition(b, "c", 2) },
		"one that came true afterward":             func(b *historyBuilder) { injectPosition(b, "c", 1); b.sendRequest(campaign.ActionCancel, "b") },
		"one that ignores a staff-enrolled waiter": func(b *historyBuilder) { b.sendRequest(campaign.ActionEnroll, "guest"); injectPosition(b, "b", 1) },
		"one from inside an earlier transaction":   func(b *historyBuilder) { b.joinAndCancelInOneBatch(); injectPosition(b, "d", 3) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newFullCampaign()
			injectFault(b)
			assert.Contains(t, strings.Join(b.Check(), "\n"), "false position")
		})
	}
}
