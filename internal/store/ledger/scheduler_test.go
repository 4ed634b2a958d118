package ledger

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
)

func TestSchedulerSplitsBatchesUntilTheyFitTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const campaignCount, failingID = 20, 0
		entrants := map[int64]int{}
		for id := range int64(campaignCount) {
			entrants[id] = 1000
		}
		// This fake commit times out above 300 moves, and always for one campaign.
		s := newScheduler(func(_ context.Context, batch []UnitWork, moveLimit int) []Result {
			results := make([]Result, len(batch))
			timesOut := moveLimit > 300 || batch[0].Campaign.ID == failingID
			if timesOut {
				time.Sleep(BatchTimeout)
			}
			for i, work := range batch {
				if id := work.Campaign.ID; timesOut {
					results[i].Err = context.DeadlineExceeded
				} else {
					moveCount := min(moveLimit, entrants[id])
					moveLimit, entrants[id] = moveLimit-moveCount, entrants[id]-moveCount
					results[i].Campaign = &campaign.Campaign{ID: id, Entered: entrants[id], HasBacklog: entrants[id] > 0}
				}
			}
			return results
		})
		for range 30 {
			var due []*campaign.Campaign
			for id := range int64(campaignCount) {
				if entrants[id] > 0 {
					due = append(due, &campaign.Campaign{ID: id, Entered: entrants[id]})
				}
			}
			s.commitDue(t.Context(), due)
		}
		for id, count := range entrants {
			assert.Equal(t, id == failingID, count > 0, "campaign %d", id)
		}
	})
}
