package designs

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/campaign"
)

var errLockTimeout = errors.New("timed out waiting for the campaign lock")

// unlockScript deletes the lock KEYS[1] if ARGV[1] still owns it.
var unlockScript = redis.NewScript(`
local lock, owner = KEYS[1], ARGV[1]
if redis.call('GET', lock) == owner then redis.call('DEL', lock) end
return 0`)

// redisSpinLock retries SET NX until it acquires the lock. Without backoff, the polling would starve the lock holder.
var redisSpinLock = Design{
	Name: "redis-spin-lock",
	Pool: 4,
	start: func(_ context.Context, s *stores) claimFunc {
		const initialBackoff, maxBackoff = 2 * time.Millisecond, 200 * time.Millisecond
		return func(ctx context.Context, name, student string) (campaign.Outcome, error) {
			lock, owner, start := "lock:"+name, campaign.NewID(), time.Now()
			for backoff := initialBackoff; time.Since(start) < lockTimeout; backoff = min(2*backoff, maxBackoff) {
				isAcquired, err := s.redis.SetNX(ctx, lock, owner, lockTTL).Result()
				if err != nil {
					return campaign.Outcome{}, err
				}
				if isAcquired {
					outcome, err := s.callFunction(ctx, claimUnderLockQuery, name, student)
					unlockScript.Run(ctx, s.redis, []string{lock}, owner) // If this fails, the lock expires after lockTTL.
					return outcome, err
				}
				time.Sleep(rand.N(backoff))
			}
			return campaign.Outcome{}, errLockTimeout
		}
	},
}
