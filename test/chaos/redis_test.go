package chaos

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/testenv"
)

const masterName = "gate"

func (s *system) startRedis(t *testing.T) (url string) {
	s.redis = testenv.Must(localstack.StartRedis(t.Context(), localstack.RedisOptions{Bin: s.binDirectory, Dir: s.newDir()}))
	t.Cleanup(func() { s.redis.Kill() })
	port := testenv.Must(localstack.FindFreePort())
	testenv.StartSentinel(t, fmt.Sprintf(`port %d
sentinel monitor %[2]s %[3]s 1
sentinel auth-pass %[2]s %[4]s
sentinel down-after-milliseconds %[2]s 500
sentinel failover-timeout %[2]s 2000
`, port, masterName, strings.Replace(s.redis.Addr(), ":", " ", 1), s.redis.Password()))
	address := fmt.Sprint("127.0.0.1:", port)
	s.sentinel = redis.NewSentinelClient(&redis.Options{Addr: address})
	t.Cleanup(func() { _ = s.sentinel.Close() })
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.NoError(c, s.sentinel.Ping(t.Context()).Err()) })
	return fmt.Sprintf("redis://%s?master_name=%s&password=%s", address, masterName, s.redis.Password())
}

// executeOnRedis runs commands, whose words are split at spaces, and returns the last reply.
func (r *round) executeOnRedis(server *localstack.Redis, commands ...string) (reply string) {
	client := redis.NewClient(testenv.Must(redis.ParseURL(server.URL())))
	defer client.Close()
	for _, command := range commands {
		var args []any
		for token := range strings.FieldsSeq(command) {
			args = append(args, token)
		}
		reply = fmt.Sprint(testenv.Must(client.Do(r.Context(), args...).Result()))
	}
	return reply
}

func killRedis(r *round) func() {
	r.redis.Kill()
	return func() { require.NoError(r, r.redis.Restart(r.Context())) }
}

func pauseRedis(r *round) func() {
	r.redis.Pause()
	return r.redis.Resume
}

// repeatOnRedis runs a command a few times, with traffic between.
func repeatOnRedis(command string) func(*round) func() {
	return func(r *round) func() {
		for range 5 {
			r.executeOnRedis(r.redis, command)
			r.sleepRandom(5, 50)
		}
		return func() {}
	}
}

// limitRedisMemory leaves Redis less memory than it uses when empty.
func limitRedisMemory(policy string) func(*round) func() {
	return func(r *round) func() {
		r.executeOnRedis(r.redis, "CONFIG SET maxmemory-policy "+policy, "CONFIG SET maxmemory 1")
		return func() { r.executeOnRedis(r.redis, "CONFIG SET maxmemory 0") }
	}
}

func failOverToStaleRedis(r *round) func() {
	replica := testenv.Must(localstack.StartRedis(r.Context(), localstack.RedisOptions{Bin: r.binDirectory, Dir: r.newDir(), Password: r.redis.Password()}))
	r.executeOnRedis(r.redis, "CONFIG SET repl-diskless-sync-delay 0")
	r.executeOnRedis(replica, "REPLICAOF "+strings.Replace(r.redis.Addr(), ":", " ", 1))
	testenv.WaitUntil(r, func(c *assert.CollectT) {
		assert.Contains(c, r.executeOnRedis(r.redis, "INFO replication"), "state=online")
	})
	// Sentinel would find the replica by itself, ten seconds later.
	require.NoError(r, r.sentinel.Reset(r.Context(), masterName).Err())
	testenv.WaitUntil(r, func(c *assert.CollectT) {
		replicas := r.sentinel.Replicas(r.Context(), masterName).Val()
		require.Len(c, replicas, 1)
		assert.Equal(c, "ok", replicas[0]["master-link-status"])
	})

	r.executeOnRedis(replica, "CONFIG SET masterauth wrong")
	r.executeOnRedis(r.redis, "CLIENT KILL TYPE replica")
	r.allowTraffic()
	r.redis.Kill()
	r.redis = replica
	return func() {
		testenv.WaitUntil(r, func(c *assert.CollectT) {
			master := r.sentinel.Master(r.Context(), masterName).Val()
			assert.Equal(c, replica.Addr(), net.JoinHostPort(master["ip"], master["port"]))
		})
	}
}
