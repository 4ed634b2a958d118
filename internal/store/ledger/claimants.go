package ledger

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// isClaimant is the SQL condition for a claim k whose student needs a transaction: the claim is live or removed, or the student is over the reclaim limit.
var isClaimant = fmt.Sprintf(`(k.state IN %s OR k.reclaims_reset_at > now() + interval '%d seconds')`,
	claimantStates, int((campaign.ReclaimBurst-1)*campaign.ReclaimInterval.Seconds()))

// ReadSnapshotsAndClaimants is ReadSnapshots, and in the same round trip selects the claimants among students. It reads them
// before the campaigns, so for an unchanged campaign they are those at its known revision.
func (l *Ledger) ReadSnapshotsAndClaimants(ctx context.Context, known CampaignSnapshots, students []StudentKey) (*SnapshotResult, map[StudentKey]bool, error) {
	batch, claimants := &pgx.Batch{}, map[StudentKey]bool{}
	if len(students) > 0 {
		campaignIDs, studentIDs := make([]int64, len(students)), make([]string, len(students))
		for i, studentKey := range students {
			campaignIDs[i], studentIDs[i] = studentKey.CampaignID, studentKey.Student
		}
		batch.Queue("SELECT " + plannerSettings)
		queueRows(batch, func(row pgx.Rows) error {
			var studentKey StudentKey
			err := row.Scan(&studentKey.CampaignID, &studentKey.Student)
			claimants[studentKey] = true
			return err
		}, `SELECT k.campaign_id, k.student FROM `+requestedClaims+` WHERE `+isClaimant, campaignIDs, studentIDs)
	}
	snapshotResult := queueSnapshotRead(batch, known)
	return snapshotResult, claimants, l.sendSnapshotBatch(ctx, batch, snapshotResult, known)
}
