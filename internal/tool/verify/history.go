package verify

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// Operation is a client's request and its response.
type Operation struct {
	campaign.Request
	// Start and End are on the same clock as PostgreSQL's.
	Start, End time.Time
	// Unknown is set if the outcome is unknown: after a 503 or a lost connection.
	Unknown bool
	// Outcome has as much of the claim as the API shows.
	Outcome campaign.Outcome
}

// Observation records that the event log had reached Revision by the time At.
type Observation struct {
	Revision campaign.Revision
	At       time.Time
}

// History is all client operations on one campaign, and its final records.
type History struct {
	Operations   []Operation
	Observations []Observation
	// Rosters must have every roster that was uploaded.
	Rosters Rosters

	Campaign *campaign.Campaign
	Entries  []*campaign.LogEntry
	Claims   []campaign.Claim
}

// ReadRecords fills in the campaign's records. Call it once the clients have stopped.
func (h *History) ReadRecords(ctx context.Context, l *ledger.Ledger, key campaign.Key) error {
	return l.WithReadTransaction(ctx, key, func(tx *ledger.ReadTransaction) error {
		h.Campaign, h.Entries, h.Claims = tx.Campaign, nil, nil
		return errors.Join(
			tx.ScanDecodedEntries(ctx, 0, func(entry *campaign.LogEntry) error { h.Entries = append(h.Entries, entry); return nil }),
			tx.ScanClaims(ctx, func(claim campaign.Claim) error { h.Claims = append(h.Claims, claim); return nil }))
	})
}

// Check checks the operations and the records against the campaign invariants.
func (h *History) Check() (problems Problems) {
	var snapshots []snapshot
	versions := waitlistVersions{nil}
	h.replayLog(&problems, func(m snapshot) {
		versions = versions.applyEntry(h.Entries[len(snapshots)])
		m.reserved, m.waitlistVersions = maps.Clone(m.reserved), versions
		snapshots = append(snapshots, m)
	})
	h.checkRosters(&problems)
	h.checkSeats(&problems)
	h.checkResponses(snapshots, &problems)
	h.checkLinearizability(&problems)
	h.checkQueue(&problems)
	return problems
}

// CheckRecords is the part of Check that needs no Operations.
func (h *History) CheckRecords() (problems Problems) {
	h.replayLog(&problems, func(snapshot) {})
	return problems
}

func (h *History) replayLog(problems *Problems, visit func(snapshot)) {
	log := newReplayer(problems)
	log.rosters = h.Rosters
	for _, entry := range h.Entries {
		log.applyEntry(entry)
		visit(log.snapshot)
	}
	for _, claim := range h.Claims {
		log.compareClaim(claim)
	}
	log.compareCampaign(h.Campaign, len(h.Claims))
}
