package pipeline

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/batch"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// stage is a queue of calls with one batch in flight.
type stage struct {
	name   string
	queue  *batch.Queue[*call]
	handle func(context.Context, []*group)
}

// group is a batch's calls for one campaign, in their order of arrival.
type group struct {
	key campaign.Key
	// campaign is the cache's snapshot. Only the check stage can find it nil.
	campaign *campaign.Campaign
	calls    []*call
}

func newStage(name string, handle func(context.Context, []*group)) *stage {
	return &stage{name, batch.NewQueue[*call](queueLimit), handle}
}

// process waits until the stage has handled the call.
// Every stage is bounded in time, so the wait needs no timer.
func (s *stage) process(c *call) {
	c.released.Add(1)
	s.push(c)
	c.released.Wait()
}

func (s *stage) push(calls ...*call) {
	for _, c := range s.queue.Push(calls...) {
		c.fail(ErrOverloaded)
	}
}

func (s *stage) run(ctx context.Context, cache *ledger.CampaignCache, batchSizes prometheus.Observer) {
	s.queue.Run(ctx, batchSize, func(calls []*call) {
		if groups := groupCalls(calls, cache); len(groups) > 0 {
			batchSizes.Observe(float64(len(calls)))
			s.handle(ctx, groups)
		}
	})
}

// groupCalls groups a batch by campaign, and fails the calls that are cancelled or past their deadline.
func groupCalls(calls []*call, cache *ledger.CampaignCache) (groups []*group) {
	var last *group
	byKey, now := map[campaign.Key]*group{}, time.Now()
	for _, c := range calls {
		if err := c.ctx.Err(); err != nil {
			c.fail(err)
			continue
		}
		if now.After(c.deadline) {
			c.fail(ErrOverloaded)
			continue
		}
		if last == nil || last.key != c.key {
			last = byKey[c.key]
		}
		if last == nil {
			last = &group{key: c.key, campaign: cache.Get(c.key)}
			byKey[c.key], groups = last, append(groups, last)
		}
		if last.campaign == nil {
			last.campaign = c.campaign
		}
		last.calls = append(last.calls, c)
	}
	return groups
}

func (g *group) fail(err error) {
	for _, c := range g.calls {
		c.fail(err)
	}
}
