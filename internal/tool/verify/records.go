package verify

import (
	"context"
	"errors"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// Report is the result of checking one campaign, or one catalog with the totals of its members.
type Report struct {
	Campaign string         `json:"campaign"`
	Phase    campaign.Phase `json:"phase"`
	Capacity int            `json:"capacity"`
	Issued   int            `json:"issued"`
	Claims   int            `json:"claims"`
	Entries  int64          `json:"logEntries"`
	Catalog  *CatalogReport `json:"catalog,omitempty"`
	// Gate is the state of the gate: "agrees", "differs", "stale", "absent" or GateNotChecked.
	Gate string `json:"gate"`
	// GateError is the error of reading Redis. It is not among Problems, because Redis holds no records.
	GateError string `json:"gateError,omitempty"`
	// UndecodableSeqs lists the event rows that cannot be decoded. If there is one, nothing is compared with the event log.
	UndecodableSeqs []int64  `json:"undecodableSeqs,omitempty"`
	Problems        Problems `json:"problems"`
}

// GateNotChecked is Report.Gate when Redis cannot be read, or the event log cannot be replayed.
const GateNotChecked = "not checked"

// CheckCampaign checks a campaign's rows, counters, event log and gate against each
// other. It changes nothing, and the campaign may be live. For a member it checks the whole catalog.
func CheckCampaign(ctx context.Context, l *ledger.Ledger, g *gate.Gate, key campaign.Key) (*Report, error) {
	report := &Report{Campaign: key.String(), Problems: Problems{}}
	// The gate is read first, so that it cannot be ahead of the ledger transaction.
	contents, gateErr := g.ReadOne(ctx, key)
	report.Gate = "stale"
	if contents.CampaignID == 0 {
		report.Gate = "absent"
	}
	var catalogKey campaign.Key
	err := l.WithReadTransaction(ctx, key, func(tx *ledger.ReadTransaction) error {
		c, log := tx.Campaign, newReplayer(&report.Problems)
		if c.Stage == campaign.StageErased {
			return ledger.ErrNotFound
		}
		if c.IsMember() {
			catalogKey = c.CatalogKey()
			return nil
		}
		err := tx.ScanEntries(ctx, 0, func(entry *campaign.LogEntry) error {
			if entry.DecodeError != nil {
				report.UndecodableSeqs = append(report.UndecodableSeqs, entry.Revision.Seq)
				report.Problems.add("event log: the row of campaign %s with seq %d cannot be decoded: %v", key, entry.Revision.Seq, entry.DecodeError)
			}
			// After a missing entry the replay is wrong, and every comparison with it would be a false positive.
			if len(report.UndecodableSeqs) == 0 {
				log.applyEntry(entry)
				if entry.Revision == contents.Revision {
					report.compareGate(contents, log)
				}
			}
			return nil
		})
		isReplayComplete, grantedCount := len(report.UndecodableSeqs) == 0, 0
		err = errors.Join(err, tx.ScanClaims(ctx, func(row campaign.Claim) error {
			report.Claims++
			if row.State == campaign.Granted {
				grantedCount++
			}
			if isReplayComplete {
				log.compareClaim(row)
			}
			return nil
		}))
		if isReplayComplete {
			log.compareCampaign(c, report.Claims)
			report.Issued = log.issuedCount
		} else {
			report.Issued = grantedCount
			if c.Issued != grantedCount {
				report.Problems.add("counters: issued is %d, but %d claim rows are granted", c.Issued, grantedCount)
			}
		}
		if err == nil {
			var wrongBlockCount int
			wrongBlockCount, err = tx.CountWrongBlocks(ctx)
			if wrongBlockCount > 0 {
				report.Problems.add("waitlist: %d of the counts that give positions differ from the waiters", wrongBlockCount)
			}
		}
		report.Phase, report.Capacity, report.Entries = c.AdvancedTo(tx.Now).Phase(), c.Spec.Capacity, c.Revision.Seq
		return err
	})
	if err == nil && catalogKey.IsCatalog() {
		return CheckCatalog(ctx, l, g, catalogKey)
	}
	if gateErr != nil {
		report.GateError = gateErr.Error()
	}
	if gateErr != nil || len(report.UndecodableSeqs) > 0 {
		report.Gate = GateNotChecked
	}
	return report, err
}

// compareGate compares contents with log, which must be at contents.Revision.
func (r *Report) compareGate(contents gate.Contents, log *replayer) {
	r.Gate = "agrees"
	if contents.Issued != log.issuedCount || contents.Capacity != log.spec.Capacity {
		r.Gate = "differs"
		r.Problems.add("gate: %d of %d seats are issued, but the event log gives %d of %d", contents.Issued, contents.Capacity, log.issuedCount, log.spec.Capacity)
	}
}
