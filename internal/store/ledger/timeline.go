package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// TimelinePoint says that Issued of the seats that are held now had been claimed by At.
type TimelinePoint struct {
	At     time.Time `json:"at"`
	Issued int       `json:"issued"`
}

// timelineSteps is the most points of a timeline, not counting its first.
const timelineSteps = 50

// ReadTimeline returns points at equal steps of the seats that are held in a campaign, or in all members of a catalog.
func (l *Ledger) ReadTimeline(ctx context.Context, c *campaign.Campaign) ([]TimelinePoint, error) {
	ids := []int64{c.ID}
	if c.Members != nil {
		for _, member := range c.Members.List() {
			ids = append(ids, member.ID)
		}
	}
	fractions := make([]float64, timelineSteps+1)
	for i := range fractions {
		fractions[i] = float64(i) / timelineSteps
	}
	points, batch := []TimelinePoint{}, &pgx.Batch{}
	batch.Queue("SELECT " + plannerSettings)
	queueRows(batch, func(row pgx.Rows) error {
		var times []time.Time
		var heldCount int
		err := row.Scan(&times, &heldCount)
		for i, at := range times {
			point := TimelinePoint{at.UTC(), max(1, (i*heldCount+timelineSteps-1)/timelineSteps)}
			if len(points) == 0 || point.Issued > points[len(points)-1].Issued {
				points = append(points, point)
			}
		}
		return err
	}, `SELECT percentile_disc($2::float8[]) WITHIN GROUP (ORDER BY k.claimed_at), count(*) FROM unnest($1::bigint[]) AS asked (id),
		LATERAL (SELECT claimed_at FROM firstcome.claims WHERE campaign_id = asked.id AND ticket > 0 AND state = 'granted' OFFSET 0) k`, ids, fractions)
	return points, wrapError(l.sendBatch(ctx, batch), "reading the timeline of %s", c.Key)
}
