package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// CampaignSnapshots holds campaigns by key. A nil value is a key without a campaign.
type CampaignSnapshots map[campaign.Key]*campaign.Campaign

// selectChanged returns a row with id 0 for a key that the ledger no longer has.
const selectChanged = `
	SELECT asked.namespace, asked.name, coalesce(c.id, 0), coalesce(c.seq, 0), coalesce(c.position_id, 0),
		coalesce(c.spec_version, 0), coalesce(c.source, ''), coalesce(c.issued, 0), coalesce(c.has_aliases, false),
		coalesce(c.catalog_id, 0), c.spec, c.state
	FROM unnest($1::text[], $2::text[], $3::bigint[]) AS asked (namespace, name, position_id)
	LEFT JOIN LATERAL (SELECT * FROM firstcome.campaigns
		WHERE namespace = asked.namespace AND name = asked.name LIMIT 1) c ON true
	WHERE coalesce(c.position_id, 0) <> asked.position_id`

const selectDue = `SELECT ` + campaignColumns + ` FROM firstcome.campaigns c
	WHERE c.due_at <= statement_timestamp() ORDER BY c.due_at LIMIT 1000`

// SnapshotResult is the ledger as read at one moment, without a lock.
type SnapshotResult struct {
	// Changed holds the campaigns whose revision differs from the known one.
	Changed CampaignSnapshots
	// Unreadable holds the keys whose rows this version of firstcome cannot decode.
	Unreadable map[campaign.Key]error
	// Now is PostgreSQL's clock just before the read.
	Now time.Time
	// OldestDue is the earliest due time that has passed, or zero. Only readSnapshotsAndDue sets it.
	OldestDue time.Time
}

// ReadSnapshots compares the known campaigns with the ledger, in one round trip.
func (l *Ledger) ReadSnapshots(ctx context.Context, known CampaignSnapshots) (*SnapshotResult, error) {
	batch := &pgx.Batch{}
	snapshotResult := queueSnapshotRead(batch, known)
	return snapshotResult, l.sendSnapshotBatch(ctx, batch, snapshotResult, known)
}

// sendSnapshotBatch sends batch, and loads the rosters and the members of the changed campaigns.
func (l *Ledger) sendSnapshotBatch(ctx context.Context, batch *pgx.Batch, snapshotResult *SnapshotResult, known CampaignSnapshots) error {
	ctx, cancel := context.WithTimeout(ctx, BatchTimeout)
	defer cancel()
	if err := l.sendBatch(ctx, batch); err != nil {
		return fmt.Errorf("reading the snapshots of %d campaigns: %w", len(known), err)
	}
	for key, c := range snapshotResult.Changed {
		var err error
		if c != nil && key.IsCatalog() {
			snapshotResult.Changed[key], err = l.readCatalog(ctx, c.ID)
		} else {
			err = l.loadRoster(ctx, l.pool, c, known[key])
		}
		if err != nil {
			snapshotResult.Unreadable[key] = err
			delete(snapshotResult.Changed, key)
		}
	}
	return nil
}

// readSnapshotsAndDue is ReadSnapshots, and in the same round trip selects the due campaigns, known or not.
func (l *Ledger) readSnapshotsAndDue(ctx context.Context, known CampaignSnapshots) (snapshotResult *SnapshotResult, due []*campaign.Campaign, err error) {
	batch := &pgx.Batch{}
	snapshotResult = queueSnapshotRead(batch, known)
	queueRows(batch, func(row pgx.Rows) error {
		stored, err := scanCampaign(row)
		if err != nil {
			return err
		}
		if c, err := stored.decodeJSON(nil); err == nil {
			due = append(due, c)
		} else {
			snapshotResult.Unreadable[stored.header.Key] = err
		}
		return nil
	}, selectDue)
	queueRows(batch, func(row pgx.Rows) error { return row.Scan(&snapshotResult.OldestDue) },
		`SELECT due_at FROM firstcome.campaigns WHERE due_at <= statement_timestamp() ORDER BY due_at LIMIT 1`)
	err = l.sendSnapshotBatch(ctx, batch, snapshotResult, known)
	return snapshotResult, due, err
}

func queueSnapshotRead(batch *pgx.Batch, known CampaignSnapshots) *SnapshotResult {
	namespaces, names := make([]string, 0, len(known)), make([]string, 0, len(known))
	revisionIDs := make([]int64, 0, len(known))
	for key, c := range known {
		var revisionID int64
		if c != nil {
			revisionID = c.Revision.ID
		}
		namespaces, names, revisionIDs = append(namespaces, key.Namespace), append(names, key.Name), append(revisionIDs, revisionID)
	}
	snapshotResult := &SnapshotResult{Changed: CampaignSnapshots{}, Unreadable: map[campaign.Key]error{}}
	queueClock(batch, &snapshotResult.Now, plannerSettings)
	queueRows(batch, func(row pgx.Rows) error {
		stored, err := scanCampaign(row)
		if err != nil {
			return err
		}
		key := stored.header.Key
		if stored.header.ID == 0 {
			snapshotResult.Changed[key] = nil
		} else if c, err := stored.decodeJSON(nil); err != nil {
			snapshotResult.Unreadable[key] = err
		} else {
			snapshotResult.Changed[key] = c
		}
		return nil
	}, selectChanged, namespaces, names, revisionIDs)
	return snapshotResult
}

// Load reads one campaign, or nil if key is unknown, and PostgreSQL's clock.
func (l *Ledger) Load(ctx context.Context, key campaign.Key) (*campaign.Campaign, time.Time, error) {
	snapshotResult, err := l.ReadSnapshots(ctx, CampaignSnapshots{key: nil})
	if err != nil {
		return nil, time.Time{}, err
	}
	return snapshotResult.Changed[key], snapshotResult.Now, snapshotResult.Unreadable[key]
}
