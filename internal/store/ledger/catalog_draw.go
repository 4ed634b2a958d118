package ledger

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

const drawPlanTimeout = 2 * time.Minute

// cachedDrawPlan is the plan of the draw that started at drawnAt. A restore from backup can start it again, on other carts.
type cachedDrawPlan struct {
	drawnAt time.Time
	plan    *campaign.DrawPlan
}

func (l *Ledger) findDrawPlan(catalog *campaign.Campaign) *campaign.DrawPlan {
	if cached, found := l.drawPlans.Load(catalog.ID); found && cached.(cachedDrawPlan).drawnAt.Equal(catalog.DrawnAt) {
		return cached.(cachedDrawPlan).plan
	}
	return nil
}

// prepareDraw computes the plan of a catalog that is drawing, without its lock. It does nothing for any other campaign.
func (l *Ledger) prepareDraw(ctx context.Context, catalog *campaign.Campaign) error {
	if !catalog.IsDrawing || l.findDrawPlan(catalog) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, drawPlanTimeout)
	defer cancel()
	snapshot := &campaign.DrawSnapshot{}
	encoded, err := l.ReadDrawSnapshot(ctx, catalog.ID)
	if errors.Is(err, ErrNotFound) {
		snapshot, err = l.storeDrawSnapshot(ctx, catalog.Key)
	} else if err == nil {
		err = json.Unmarshal(encoded, snapshot, json.RejectUnknownMembers(true))
	}
	if err != nil {
		return fmt.Errorf("preparing the draw of %s: %w", catalog.Key, err)
	}
	l.drawPlans.Store(catalog.ID, cachedDrawPlan{snapshot.At, campaign.PlanDraw(snapshot)})
	return nil
}

// storeDrawSnapshot takes the snapshot of a catalog that its draw has frozen. Every process takes the same one.
func (l *Ledger) storeDrawSnapshot(ctx context.Context, key campaign.Key) (snapshot *campaign.DrawSnapshot, err error) {
	var catalogID int64
	err = l.WithReadTransaction(ctx, key, func(tx *ReadTransaction) error {
		if !tx.Campaign.IsDrawing || tx.Campaign.DrawStep > 0 {
			return ErrBusy
		}
		catalogID, snapshot = tx.Campaign.ID, campaign.NewDrawSnapshot(tx.Campaign)
		return tx.ScanStudents(ctx, func(record *campaign.StudentRecord, claims []campaign.MemberClaim) error {
			snapshot.AddStudent(tx.Campaign, record, claims)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(snapshot, json.Deterministic(true))
	if err == nil {
		_, err = l.pool.Exec(ctx, `INSERT INTO firstcome.catalog_draws VALUES ($1, $2) ON CONFLICT DO NOTHING`, catalogID, encoded)
	}
	return snapshot, err
}

// ReadDrawSnapshot returns the JSON of a catalog's campaign.DrawSnapshot, or ErrNotFound before its draw.
func (l *Ledger) ReadDrawSnapshot(ctx context.Context, catalogID int64) (encoded []byte, err error) {
	err = l.pool.QueryRow(ctx, `SELECT snapshot FROM firstcome.catalog_draws WHERE campaign_id = $1`, catalogID).Scan(&encoded)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, ErrNotFound
	}
	return encoded, wrapError(err, "reading the draw snapshot of catalog ID %d", catalogID)
}
