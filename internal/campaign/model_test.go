package campaign_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/firstcome/firstcome/internal/campaign"
)

// decideInBatchOrder is the specification of DecideAll: changes in order, then each SoldOut again, then reads.
func decideInBatchOrder(requests []campaign.Request, decide func(index int) campaign.Outcome) []campaign.Outcome {
	outcomes := make([]campaign.Outcome, len(requests))
	for _, isSelected := range []func(int) bool{
		func(i int) bool { return requests[i].Action != campaign.ActionRead },
		func(i int) bool { return outcomes[i].Refusal == campaign.SoldOut },
		func(i int) bool { return requests[i].Action == campaign.ActionRead },
	} {
		for i := range requests {
			if isSelected(i) {
				outcomes[i] = decide(i)
			}
		}
	}
	return outcomes
}

// model is the reference model for a store: it tracks only the spec and each student's claims.
type model struct {
	store     *store
	now       time.Time
	spec      campaign.Spec
	isRetired bool
	live      map[string]campaign.Claim
	last      map[string]campaign.Claim
	codes     map[string]bool
}

func (m *model) isClosed() bool {
	return m.isRetired || (!m.spec.ClosesAt.IsZero() && !m.now.Before(m.spec.ClosesAt))
}

func (m *model) predictRefusal() campaign.Reason {
	switch {
	case m.isClosed():
		return campaign.Closed
	case m.spec.Paused:
		return campaign.Paused
	case m.now.Before(m.spec.OpensAt):
		return campaign.NotOpen
	case len(m.live) >= m.spec.Capacity:
		return campaign.SoldOut
	}
	return ""
}

func (m *model) predictOutcome(t *rapid.T, r campaign.Request, actual campaign.Outcome) (expected campaign.Outcome) {
	liveClaim, hasLiveClaim := m.live[r.Student]
	last, hasClaim := m.last[r.Student]
	switch {
	case r.Action == campaign.ActionRead && !hasClaim:
		expected.Refusal = campaign.NoClaim
	case r.Action == campaign.ActionRead:
		expected.Claim = last
	case r.Action == campaign.ActionCancel && !hasLiveClaim:
	case r.Action == campaign.ActionCancel && m.isClosed():
		expected.Refusal = campaign.Closed
	case r.Action == campaign.ActionCancel:
		liveClaim.State, liveClaim.Seq = campaign.Cancelled, m.store.campaign.Revision.Seq
		expected.Claim, m.last[r.Student] = liveClaim, liveClaim
		delete(m.live, r.Student)
	case hasLiveClaim:
		expected.Claim = liveClaim
	case m.predictRefusal() != "":
		expected.Refusal = m.predictRefusal()
	case last.ReclaimsResetAt.Sub(m.now) > 9*time.Minute:
		expected.Refusal = campaign.TooManyClaims
	default:
		require.NotContains(t, m.codes, actual.Claim.Code)
		m.codes[actual.Claim.Code] = true
		n := int64(len(m.codes))
		expected.IsNew, expected.Claim = true, campaign.Claim{
			Student: r.Student, State: campaign.Granted, Ticket: n, Number: n, Code: actual.Claim.Code, ClaimedAt: m.now,
			Seq: m.store.campaign.Revision.Seq,
		}
		if hasClaim {
			expected.Claim.ReclaimsResetAt = slices.MaxFunc([]time.Time{last.ReclaimsResetAt, m.now}, time.Time.Compare).Add(time.Minute)
		}
		m.live[r.Student], m.last[r.Student] = expected.Claim, expected.Claim
	}
	return expected
}

func (m *model) decideBatch(t *rapid.T) {
	requests := batchGenerator.Draw(t, "batch")
	actual := m.store.decide(t, m.now, requests...)
	expected := decideInBatchOrder(requests, func(i int) campaign.Outcome { return m.predictOutcome(t, requests[i], actual[i]) })
	require.Equal(t, expected, actual)
}

func (m *model) configure(t *rapid.T) {
	spec := campaign.Spec{Capacity: rapid.IntRange(1, 4).Draw(t, "capacity"), Paused: rapid.IntRange(0, 5).Draw(t, "paused") == 5}
	base := m.now.Add(time.Duration(rapid.IntRange(-3, 2).Draw(t, "opens")) * time.Minute)
	if rapid.Bool().Draw(t, "has an opening") {
		spec.OpensAt = base
	}
	if rapid.Bool().Draw(t, "has a close") {
		spec.ClosesAt = base.Add(time.Duration(rapid.IntRange(1, 6).Draw(t, "lasts")) * time.Minute)
	}
	expectedErr := m.store.campaign.AdvancedTo(m.now).CheckSpec(spec, m.now)
	if expectedErr == nil {
		require.False(t, len(m.live) > 0 && spec.OpensAt.After(m.now), "a campaign with claims was scheduled again")
		m.spec, m.isRetired = spec, false
	}
	m.store.transact(t, m.now, func(tx *campaign.Transaction) { require.Equal(t, expectedErr, tx.Configure("owner", spec)) })
}

func (m *model) retire(t *rapid.T) {
	m.isRetired = true
	m.store.transact(t, m.now, (*campaign.Transaction).Retire)
}

// checkInvariants compares the model with the rows, the counter and a replay of the log.
func (m *model) checkInvariants(t *rapid.T) {
	c, live := m.store.campaign, map[string]campaign.Claim{}
	for _, row := range m.store.rows {
		if row.IsLive() {
			require.NotContains(t, live, row.Student)
			require.Zero(t, row.ReplacedBy)
			live[row.Student] = row.Claim
		}
	}
	require.Equal(t, m.live, live)
	require.Equal(t, len(live), c.Issued)

	stages := map[campaign.EventType]campaign.Stage{
		campaign.EventScheduled: campaign.StageScheduled, campaign.EventOpened: campaign.StageOpen, campaign.EventClosed: campaign.StageClosed,
	}
	var replayed campaign.Campaign
	claimants := map[string]bool{}
	for _, entry := range m.store.log {
		require.True(t, entry.PreviousID == replayed.Revision.ID && entry.Revision.Seq == replayed.Revision.Seq+1, "the log has a gap")
		replayed.Revision = entry.Revision
		for _, event := range entry.Events {
			claimants[event.Student] = event.Type == campaign.EventGranted
			if stage, ok := stages[event.Type]; ok {
				replayed.Stage = stage
			} else if event.Spec != nil {
				replayed.Spec = *event.Spec
			}
		}
	}
	maps.DeleteFunc(claimants, func(_ string, live bool) bool { return !live })
	require.Equal(t, slices.Sorted(maps.Keys(live)), slices.Sorted(maps.Keys(claimants)))
	require.Equal(t, []any{c.Revision, c.Stage, m.spec, m.spec}, []any{replayed.Revision, replayed.Stage, replayed.Spec, c.Spec})
}

func TestTransactionMatchesModelAndEventsReplayToItsState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			store: newStore(), now: startTime,
			live: map[string]campaign.Claim{}, last: map[string]campaign.Claim{}, codes: map[string]bool{},
		}
		m.configure(t)
		t.Repeat(map[string]func(*rapid.T){
			"": m.checkInvariants, "batch 1": m.decideBatch, "batch 2": m.decideBatch, "configure": m.configure, "retire": m.retire,
			"wait": func(*rapid.T) { m.now = m.now.Add(time.Minute) },
		})
	})
}

func TestBatchingChangesNoOutcome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := campaign.Spec{Capacity: rapid.IntRange(1, 4).Draw(t, "capacity")}
		batched, unbatched := newStore(), newStore()
		for _, s := range []*store{batched, unbatched} {
			s.transact(t, startTime, func(tx *campaign.Transaction) { require.NoError(t, tx.Configure("owner", spec)) })
		}
		for _, requests := range rapid.SliceOfN(batchGenerator, 1, 4).Draw(t, "batches") {
			expected := decideInBatchOrder(requests, func(i int) campaign.Outcome { return unbatched.decide(t, startTime, requests[i])[0] })
			for i, actual := range batched.decide(t, startTime, requests...) {
				actual.Claim.Code, expected[i].Claim.Code, actual.Claim.Seq, expected[i].Claim.Seq = "", "", 0, 0
				require.Equal(t, expected[i], actual)
			}
			require.Equal(t, unbatched.campaign.State, batched.campaign.State)
		}
	})
}
