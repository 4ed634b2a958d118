package gate

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/campaign"
)

//go:embed publish.lua
var publishSource string

var publishScript = redis.NewScript(publishSource)

const (
	ttlAfterClose   = time.Hour
	ttlWithoutClose = 24 * time.Hour
)

// TTL is how long a campaign's gate should live from now. It is not positive if there should be none.
func TTL(c *campaign.Campaign, now time.Time) time.Duration {
	switch closingTime := c.ClosingTime(); {
	case c.Retired:
		return 0
	case closingTime.IsZero():
		return ttlWithoutClose
	default:
		return closingTime.Add(ttlAfterClose).Sub(now).Truncate(time.Millisecond)
	}
}

// Update is a campaign snapshot to write to its gate.
type Update struct {
	Campaign *campaign.Campaign
	// Durable is set if the snapshot is the result of the caller's own commit.
	Durable bool
}

func (u Update) buildArgs(now time.Time) []any {
	c := u.Campaign
	args := []any{
		TTL(c, now).Milliseconds(), "campaign-id", c.ID, "revision", c.Revision.Seq, "revision-id", c.Revision.ID,
		"capacity", c.Spec.Capacity, "issued", c.Issued,
	}
	if u.Durable {
		args = append(args, "durable", c.Revision.ID)
	}
	for _, lane := range c.ListLaneAvailability() {
		args = append(args, availablePrefix+string(lane.Lane), lane.Available)
	}
	return args
}

// Publish writes the gates in one round trip, and counts those that it created. The last write wins:
// a process that wrote a stale snapshot writes again when its campaign cache sees the newer one.
func (g *Gate) Publish(ctx context.Context, now time.Time, updates ...Update) (createdCount int, err error) {
	runPipeline := func(ctx context.Context, eval func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd) error {
		pipe := getClient(g).Pipeline()
		for _, update := range updates {
			eval(ctx, pipe, []string{FormatKey(update.Campaign.Key)}, update.buildArgs(now)...)
		}
		commands, err := pipe.Exec(ctx)
		for _, command := range commands {
			if command.(*redis.Cmd).Val() == int64(1) {
				createdCount++
			}
		}
		return err
	}
	err = g.callRedis(ctx, func(ctx context.Context) error {
		err := runPipeline(ctx, publishScript.EvalSha)
		if redis.HasErrorPrefix(err, "NOSCRIPT") {
			return runPipeline(ctx, publishScript.Eval)
		}
		return err
	})
	if err != nil {
		return createdCount, fmt.Errorf("write %d gates: %w", len(updates), err)
	}
	return createdCount, nil
}
