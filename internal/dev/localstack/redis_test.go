package localstack

import (
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startRedis(t *testing.T, o RedisOptions) (*Redis, *redis.Client) {
	t.Helper()
	o.Dir = newPrivateDir(t)
	r, err := StartRedis(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Stop()) })
	options, err := redis.ParseURL(r.URL())
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return r, client
}

func TestRedisNeedsItsPasswordAndRestartsEmpty(t *testing.T) {
	t.Parallel()
	for program, pkg := range map[string]Package{"redis-server": Stores, "valkey-server": Valkey} {
		t.Run(program, func(t *testing.T) {
			r, client := startRedis(t, RedisOptions{Bin: mustInstall(t, pkg), Program: program})
			anonymousClient := redis.NewClient(&redis.Options{Addr: r.Addr()})
			defer anonymousClient.Close()
			assert.ErrorContains(t, anonymousClient.Ping(t.Context()).Err(), "NOAUTH")

			require.NoError(t, client.Set(t.Context(), "seats", 1, 0).Err())
			require.NoError(t, client.Save(t.Context()).Err())
			r.Kill()
			require.NoError(t, r.Restart(t.Context()))
			assert.ErrorIs(t, client.Get(t.Context(), "seats").Err(), redis.Nil)
		})
	}
}

func TestRedisReplicatesPrimaryWithSamePassword(t *testing.T) {
	t.Parallel()
	bin := mustInstall(t, Stores)
	primary, writer := startRedis(t, RedisOptions{Bin: bin, Args: []string{"--repl-diskless-sync-delay", "0"}})
	require.NoError(t, writer.Set(t.Context(), "seats", 1, 0).Err())
	_, reader := startRedis(t, RedisOptions{
		Bin: bin, Password: primary.Password(), Args: []string{"--replicaof", loopback, strconv.Itoa(primary.port)},
	})
	require.Eventually(t, func() bool { return reader.Get(t.Context(), "seats").Val() == "1" }, testTimeout, testPollInterval)
}

func TestStartErrorIncludesLog(t *testing.T) {
	t.Parallel()
	_, err := StartRedis(t.Context(), RedisOptions{
		Bin: mustInstall(t, Stores), Dir: t.TempDir(), Args: []string{"--maxmemory", "plenty"},
	})
	assert.ErrorContains(t, err, "plenty")
}
