package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// CheckCatalog checks a catalog's event log against its rules, replays its draw, and compares the rows and the
// members' gates with the log. key is a campaign.CatalogKey. It changes nothing, and the catalog may be live.
func CheckCatalog(ctx context.Context, l *ledger.Ledger, g *gate.Gate, key campaign.Key) (*Report, error) {
	report := &Report{Campaign: key.Namespace + "/" + key.ObjectName(), Catalog: &CatalogReport{}, Gate: GateNotChecked, Problems: Problems{}}
	var catalog *campaign.Campaign
	err := l.WithReadTransaction(ctx, key, func(tx *ledger.ReadTransaction) error {
		if catalog = tx.Campaign; catalog.Stage == campaign.StageErased {
			return ledger.ErrNotFound
		}
		report.Phase, report.Entries, report.Catalog.Campaigns = catalog.AdvancedTo(tx.Now).Phase(), catalog.Revision.Seq, len(catalog.Members.List())
		for _, member := range catalog.Members.List() {
			report.Capacity, report.Issued, report.Claims = report.Capacity+member.Spec.Capacity, report.Issued+member.Issued, report.Claims+int(member.ClaimCount)
		}
		drawSnapshot, err := readDrawSnapshot(ctx, l, catalog)
		if err != nil {
			return err
		}
		return report.checkCatalogRecords(ctx, tx, newCatalogReplayer(nil, drawSnapshot))
	})
	if err == nil && len(report.UndecodableSeqs) == 0 {
		report.compareMemberGates(ctx, g, catalog)
	}
	return report, err
}

// CatalogReport is the part of a Report that only a catalog has.
type CatalogReport struct {
	Campaigns int `json:"campaigns"`
	// DrawnCarts counts the carts whose results were compared with a replay of the draw.
	DrawnCarts int `json:"drawnCarts"`
}

// readDrawSnapshot returns nil if catalog has no snapshot.
func readDrawSnapshot(ctx context.Context, l *ledger.Ledger, catalog *campaign.Campaign) (snapshot *campaign.DrawSnapshot, err error) {
	encoded, err := l.ReadDrawSnapshot(ctx, catalog.ID)
	if err == nil {
		err = json.Unmarshal(encoded, &snapshot)
	}
	if err != nil && !errors.Is(err, ledger.ErrNotFound) {
		return nil, fmt.Errorf("loading the draw snapshot of %s: %w", catalog.Key, err)
	}
	return snapshot, nil
}

func (r *Report) checkCatalogRecords(ctx context.Context, tx *ledger.ReadTransaction, log *catalogReplayer) error {
	err := tx.ScanEntries(ctx, 0, func(entry *campaign.LogEntry) error {
		if entry.DecodeError != nil {
			r.UndecodableSeqs = append(r.UndecodableSeqs, entry.Revision.Seq)
			log.problems.add("event log: the row of catalog %s with seq %d cannot be decoded: %v", r.Campaign, entry.Revision.Seq, entry.DecodeError)
		}
		if len(r.UndecodableSeqs) == 0 {
			log.applyEntry(entry)
		}
		return nil
	})
	if err == nil && len(r.UndecodableSeqs) == 0 {
		comparison := newCatalogComparison(log)
		err = errors.Join(
			tx.ScanMemberClaims(ctx, func(member *campaign.Campaign, row campaign.Claim) error {
				comparison.compareClaim(member.Key.Name, &row)
				return nil
			}),
			tx.ScanStudents(ctx, func(record *campaign.StudentRecord, _ []campaign.MemberClaim) error {
				comparison.compareStudent(record)
				return nil
			}))
		comparison.compareCatalog(tx.Campaign)
	}
	r.Problems, r.Catalog.DrawnCarts = append(r.Problems, log.listProblems()...), log.allocatedCount
	return err
}

// compareMemberGates compares each gate that is at its member's revision with that member's row.
func (r *Report) compareMemberGates(ctx context.Context, g *gate.Gate, catalog *campaign.Campaign) {
	r.Gate = "absent"
	for _, member := range catalog.Members.List() {
		switch contents, err := g.ReadOne(ctx, member.Key); {
		case err != nil:
			r.Gate, r.GateError = GateNotChecked, err.Error()
			return
		case contents.CampaignID == 0:
		case contents.Revision != member.Revision:
			if r.Gate == "absent" {
				r.Gate = "stale"
			}
		case contents.Issued != member.Issued || contents.Capacity != member.Spec.Capacity:
			r.Gate = "differs"
			r.Problems.add("gate: %d of %d seats are issued in %s, but the ledger has %d of %d", contents.Issued, contents.Capacity, member.Key.Name, member.Issued, member.Spec.Capacity)
		case r.Gate != "differs":
			r.Gate = "agrees"
		}
	}
}
