package campaign_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestNeitherRedeliveryNorALateDuplicateRevivesACancelledClaim(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1, Queued: true})
	first, duplicate := f.newRecord("a"), f.newRecord("a")
	f.decide(first)
	f.decide(campaign.Request{Action: campaign.ActionCancel, Student: "a"})

	// After a restore a record's Seq may be ahead of the ledger. Its offset still identifies it as applied.
	first.Record.Seq = 99
	f.decide(first)
	f.decide(duplicate)
	assert.Equal(t, campaign.Cancelled, f.readClaim("a").State)

	f.decide(f.newRecord("a"))
	assert.Equal(t, campaign.Granted, f.readClaim("a").State)
}

func TestQueuedClaimIsPendingUntilItsRefusalIsStored(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1, Queued: true})
	first, second := f.newRecord("a"), f.newRecord("b")
	decideAction := func(action campaign.Action) campaign.Outcome {
		return f.decide(campaign.Request{Action: action, Student: "b", Queue: campaign.QueueRead, LastRecord: &second.Record.PartitionOffset})
	}
	f.decide(first)
	assert.Equal(t, campaign.Pending, decideAction(campaign.ActionRead).Claim.State)
	assert.Equal(t, campaign.Pending, decideAction(campaign.ActionClaim).Claim.State)
	assert.Equal(t, campaign.IsPending, decideAction(campaign.ActionCancel).Refusal)

	f.decide(second)
	assert.Equal(t, campaign.Refused, decideAction(campaign.ActionRead).Claim.State)
	assert.Equal(t, campaign.SoldOut, decideAction(campaign.ActionRead).Claim.Reason)
}

func TestClosingCampaignAcceptsRecordsBeforeCutoffAndClosesAtEndMarker(t *testing.T) {
	closes := startTime.Add(time.Hour)
	f := newFixture(t, campaign.Spec{Capacity: 5, Queued: true, ClosesAt: closes})
	inTime := f.newRecord("a")
	f.now = closes
	late, staleMarker, marker := f.newRecord("b"), f.newRecord(""), f.newRecord("")
	staleMarker.Record.AdmittedAt = startTime
	f.now = closes.Add(time.Minute)

	for _, record := range []campaign.Request{inTime, late, staleMarker} {
		f.decide(record)
		assert.Equal(t, campaign.PhaseClosing, f.campaign.Phase())
	}
	assert.Equal(t, campaign.Closed, f.decide(campaign.Request{Action: campaign.ActionClaim, Student: "c"}).Refusal)
	assert.Equal(t, campaign.Closed, f.decide(campaign.Request{Action: campaign.ActionCancel, Student: "a"}).Refusal)
	assert.Equal(t, campaign.Granted, f.readClaim("a").State)
	assert.Equal(t, campaign.Closed, f.readClaim("b").Reason)

	f.decide(marker)
	assert.Equal(t, campaign.PhaseClosed, f.campaign.Phase())
	f.decide(f.newRecord("d"))
	assert.Len(t, f.rows, 2)
}

func TestDirectModeClosesClosingCampaign(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 5, Queued: true})
	f.configure(campaign.Spec{Capacity: 5, Queued: true, ClosesAt: startTime.Add(-time.Hour)})
	assert.Equal(t, campaign.PhaseClosing, f.campaign.Phase())
	assert.Equal(t, startTime, f.campaign.Cutoff)
	f.configure(campaign.Spec{Capacity: 5, ClosesAt: startTime.Add(-time.Hour)})
	assert.Equal(t, campaign.PhaseClosed, f.campaign.Phase())
}
