package designs

import (
	"context"
	"sync"

	"github.com/firstcome/firstcome/internal/campaign"
)

// mutex holds a lock in the server's memory until the claim is committed. A
// second server has a lock of its own, so two of them can give one seat twice.
var mutex = Design{
	Name: "mutex",
	Pool: 4,
	start: func(_ context.Context, s *stores) claimFunc {
		getLock := newPerCampaignMap(func() *sync.Mutex { return new(sync.Mutex) })
		return func(ctx context.Context, name, student string) (campaign.Outcome, error) {
			lock := getLock(name)
			lock.Lock()
			defer lock.Unlock()
			return s.callFunction(ctx, claimUnderLockQuery, name, student)
		}
	},
}
