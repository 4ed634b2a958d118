package ledger

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/firstcome/firstcome/internal/campaign"
)

// scheduler commits the transitions that are due: openings, releases, draws, backlogs and closes.
type scheduler struct {
	commit func(ctx context.Context, batch []UnitWork, moveLimit int) []Result
	// prepare, if set, runs before each campaign's transaction, without its lock.
	prepare func(context.Context, *campaign.Campaign) error
	// moveLimit bounds both a transaction's moves and its units. A timeout halves it, and each success raises it.
	moveLimit  int
	logLimiter rate.Sometimes
}

func newScheduler(commit func(context.Context, []UnitWork, int) []Result) *scheduler {
	return &scheduler{commit: commit, moveLimit: campaign.MaxMoves, logLimiter: rate.Sometimes{First: 5, Interval: 5 * time.Second}}
}

// commitDue commits the due campaigns in consecutive batches. One that fails is still due at the next poll.
func (s *scheduler) commitDue(ctx context.Context, due []*campaign.Campaign) {
	for len(due) > 0 && ctx.Err() == nil {
		batch := s.takeBatch(due)
		due = due[len(batch):]
		batch = slices.DeleteFunc(batch, func(work UnitWork) bool { return !s.prepareWork(ctx, work) })
		start := time.Now()
		var lastErr error
		for i, result := range s.commit(ctx, batch, s.moveLimit) {
			switch {
			case result.Err == nil && result.Campaign.HasBacklog:
				due = append(due, result.Campaign)
			case result.Err != nil && !errors.Is(result.Err, ErrBusy) && !errors.Is(result.Err, ErrGone):
				lastErr = result.Err
				s.logLimiter.Do(func() {
					slog.Warn("could not commit a campaign's due transitions", "campaign", batch[i].Campaign.Key.String(),
						"batchSize", len(batch), "moveLimit", s.moveLimit, "error", result.Err)
				})
			}
		}
		if lastErr == nil {
			s.moveLimit = min(s.moveLimit+s.moveLimit/8+1, campaign.MaxMoves)
		} else if time.Since(start) >= BatchTimeout/2 {
			s.moveLimit = max(s.moveLimit/2, 1)
		}
	}
}

// prepareWork reports whether work can make progress.
func (s *scheduler) prepareWork(ctx context.Context, work UnitWork) bool {
	if s.prepare == nil {
		return true
	}
	err := s.prepare(ctx, work.Campaign)
	if err != nil && !errors.Is(err, ErrBusy) {
		s.logLimiter.Do(func() {
			slog.Warn("could not prepare a due transition", "campaign", work.Campaign.Key.String(), "error", err)
		})
	}
	return err == nil
}

// takeBatch returns the first units whose possible moves fit moveLimit, and at least one.
func (s *scheduler) takeBatch(due []*campaign.Campaign) (batch []UnitWork) {
	// unitCost is the cost of locking and writing one unit, in moves.
	const unitCost = 10
	cost := 0
	for _, c := range due {
		cost += unitCost + c.Entered + c.Waitlisted
		if cost > s.moveLimit && len(batch) > 0 {
			break
		}
		batch = append(batch, UnitWork{Campaign: c})
	}
	return batch
}
