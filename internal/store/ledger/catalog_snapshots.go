package ledger

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/maypok86/otter/v2"

	"github.com/firstcome/firstcome/internal/campaign"
)

// maxCachedMembers limits the total size of the catalogs in the catalogCache.
const maxCachedMembers = 5 * campaign.MaxMembers

// catalogCache holds a recent snapshot of each catalog in use, by its ID in decimal. Reading
// a catalog then costs only the members that have changed since.
type catalogCache interface {
	GetIfPresent(id string) (*campaign.Campaign, bool)
	Set(id string, catalog *campaign.Campaign) (*campaign.Campaign, bool)
}

//go:noinline
func newCatalogCache() catalogCache {
	return otter.Must(&otter.Options[string, *campaign.Campaign]{
		MaximumWeight: maxCachedMembers,
		Weigher:       func(_ string, catalog *campaign.Campaign) uint32 { return uint32(len(catalog.Members.List())) + 10 },
	})
}

func (l *Ledger) getCachedCatalog(id int64) *campaign.Campaign {
	catalog, _ := l.catalogs.GetIfPresent(strconv.FormatInt(id, 10))
	return catalog
}

func (l *Ledger) cacheCatalog(catalog *campaign.Campaign) {
	l.catalogs.Set(strconv.FormatInt(catalog.ID, 10), catalog)
	if !catalog.IsDrawing {
		l.drawPlans.Delete(catalog.ID)
	}
}

// selectCatalog reads the catalog $1 and its members in one statement, and so at one revision. If the revision
// ($2, $3) is in the log, it omits the specs that are as old, and after few entries also the members that are.
var selectCatalog = `
	WITH later AS MATERIALIZED (SELECT members FROM firstcome.events WHERE campaign_id = $1 AND seq > $2 ORDER BY seq LIMIT 50),
	known AS MATERIALIZED (SELECT is_in_log, is_in_log AND (SELECT count(*) < 50 AND count(*) = count(members) FROM later) AS is_partial
		FROM (SELECT EXISTS (SELECT FROM firstcome.events WHERE campaign_id = $1 AND seq = $2 AND position_id = $3) AS is_in_log OFFSET 0) found)
	SELECT ` + strings.Replace(campaignColumns, "c.spec,", "CASE WHEN NOT is_in_log OR c.spec_seq > $2 THEN c.spec END,", 1) + `, is_partial
	FROM known, LATERAL (
		SELECT * FROM firstcome.campaigns WHERE id = $1
		UNION ALL SELECT * FROM firstcome.campaigns WHERE is_partial AND id = ANY(ARRAY(SELECT unnest(members) FROM later))
		UNION ALL SELECT * FROM firstcome.campaigns WHERE NOT is_partial AND catalog_id = $1 AND catalog_id <> 0) c`

// catalogRows is the result of selectCatalog. catalog is nil if the ledger has no such ID.
type catalogRows struct {
	known     *campaign.Campaign
	catalog   *storedCampaign
	members   []*storedCampaign
	isPartial bool
}

// queueCatalogRead adds a read of what has changed since known, which may be nil.
func queueCatalogRead(batch *pgx.Batch, id int64, known *campaign.Campaign) *catalogRows {
	rows, revision := &catalogRows{known: known}, campaign.Revision{}
	if known != nil {
		revision = known.Revision
	}
	queueRows(batch, func(row pgx.Rows) error {
		stored, err := scanCampaign(row, &rows.isPartial)
		if stored.header.ID == id {
			rows.catalog = stored
		} else {
			rows.members = append(rows.members, stored)
		}
		return err
	}, selectCatalog, id, revision.Seq, revision.ID)
	return rows
}

// decodeCatalog returns the catalog with its members. One that cannot be decoded fails them all, since its rules concern all.
func (l *Ledger) decodeCatalog(ctx context.Context, db rowQuerier, rows *catalogRows) (*campaign.Campaign, error) {
	decodeRow := func(stored *storedCampaign, known *campaign.Campaign) (*campaign.Campaign, error) {
		c, err := stored.decodeJSON(known)
		if err == nil {
			err = l.loadRoster(ctx, db, c, known)
		}
		return c, err
	}
	catalog, err := decodeRow(rows.catalog, rows.known)
	if err != nil {
		return nil, err
	}
	if catalog.Members = campaign.NewMembers(nil); rows.known != nil {
		catalog.Members = rows.known.Members
	}
	members := make([]*campaign.Campaign, 0, len(rows.members))
	for _, stored := range rows.members {
		known := catalog.Members.FindID(stored.header.ID)
		if known == nil && stored.spec == nil {
			// The tombstone of a member that was erased before the known revision.
			continue
		}
		member, err := decodeRow(stored, known)
		if err != nil {
			return nil, err
		}
		if member.IsMember() {
			members = append(members, member)
		}
	}
	if !rows.isPartial {
		catalog.Members = campaign.NewMembers(members)
	} else if len(members) > 0 {
		catalog.Members = catalog.Members.With(members...)
	}
	return catalog, nil
}

// readCatalog reads a catalog and its members without a lock. It fails with ErrGone if the ledger has no such ID.
func (l *Ledger) readCatalog(ctx context.Context, id int64) (*campaign.Campaign, error) {
	batch := &pgx.Batch{}
	batch.Queue("SELECT " + plannerSettings)
	rows := queueCatalogRead(batch, id, l.getCachedCatalog(id))
	if err := l.sendBatch(ctx, batch); err != nil {
		return nil, fmt.Errorf("reading catalog ID %d: %w", id, err)
	}
	if rows.catalog == nil {
		return nil, ErrGone
	}
	catalog, err := l.decodeCatalog(ctx, l.pool, rows)
	if err == nil {
		l.cacheCatalog(catalog)
	}
	return catalog, err
}
