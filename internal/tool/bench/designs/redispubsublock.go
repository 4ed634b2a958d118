package designs

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/campaign"
)

const unlockedChannel = "unlocked"

// unlockAndPublishScript deletes the lock KEYS[1] if ARGV[1] still owns it, and publishes its name on ARGV[2].
var unlockAndPublishScript = redis.NewScript(`
local lock, owner, channel = KEYS[1], ARGV[1], ARGV[2]
if redis.call('GET', lock) == owner then
  redis.call('DEL', lock)
  redis.call('PUBLISH', channel, lock)
end
return 0`)

// redisPubSubLock is the lock as Redisson has it: a wait time, a lease time, and
// one subscription for each server, on which each release wakes one waiter.
var redisPubSubLock = Design{
	Name: "redis-pubsub-lock",
	Pool: 4,
	start: func(ctx context.Context, s *stores) claimFunc {
		// Pub/sub may drop a message, and an expired lock publishes none.
		const pollInterval = time.Second
		released := subscribeToReleases(ctx, s.redis)
		return func(ctx context.Context, name, student string) (campaign.Outcome, error) {
			lock, owner, start := "lock:"+name, campaign.NewID(), time.Now()
			for time.Since(start) < lockTimeout {
				isAcquired, err := s.redis.SetNX(ctx, lock, owner, lockTTL).Result()
				if err != nil {
					return campaign.Outcome{}, err
				}
				if isAcquired {
					outcome, err := s.callFunction(ctx, claimUnderLockQuery, name, student)
					unlockAndPublishScript.Run(ctx, s.redis, []string{lock}, owner, unlockedChannel) // If this fails, the lock expires after lockTTL.
					return outcome, err
				}
				select {
				case <-released(lock):
				case <-time.After(pollInterval):
				}
			}
			return campaign.Outcome{}, errLockTimeout
		}
	},
}

// subscribeToReleases returns each lock's release channel. Its buffer of 1 keeps a release that precedes the receive.
func subscribeToReleases(ctx context.Context, client *redis.Client) func(lock string) chan struct{} {
	released := newPerCampaignMap(func() chan struct{} { return make(chan struct{}, 1) })
	subscription := client.Subscribe(ctx, unlockedChannel)
	context.AfterFunc(ctx, func() { _ = subscription.Close() })
	go func() {
		for message := range subscription.Channel() {
			select {
			case released(message.Payload) <- struct{}{}:
			default:
			}
		}
	}()
	return released
}
