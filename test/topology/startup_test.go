package topology

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/monitoring"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func getStatus(i *testenv.Issuer, path string) int {
	return i.Do(load.Request{Method: http.MethodGet, Path: path}).Status
}

func TestAnIssuerWaitsForPostgreSQLButNotForRedis(t *testing.T) {
	stack := testenv.NewWithoutSchema(t)
	postgres := startPostgres(t, testenv.Install(t, localstack.Stores), t.TempDir())
	require.NoError(t, postgres.Stop())
	stack.RedisServer.Kill()
	config := issuer.Config{
		Stores: store.URLs{Postgres: postgres.URL(), Redis: stack.URLs.Redis}, Auth: testenv.Auth,
		Listen: testenv.FindFreeAddress(t), Monitoring: monitoring.Config{Listen: testenv.FindFreeAddress(t)},
	}
	testenv.RunInBackground(t, func(ctx context.Context) error { return issuer.Run(ctx, config) })
	client, err := load.NewClient("http://" + config.Listen)
	require.NoError(t, err)
	defer client.Close()
	early, key := &testenv.Issuer{Client: client, MetricsURL: "http://" + config.Monitoring.Listen}, newKey("lecture")

	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Equal(c, http.StatusOK, getStatus(early, "/healthz")) })
	assert.Never(t, func() bool { return getStatus(early, "/readyz") != http.StatusServiceUnavailable }, time.Second, 50*time.Millisecond)
	assert.Equal(t, http.StatusServiceUnavailable, early.SendClaimRequest(http.MethodPut, key, "a").Status)

	require.NoError(t, postgres.Restart(t.Context()))
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Equal(c, http.StatusOK, getStatus(early, "/readyz")) })
	stores, err := config.Stores.Open()
	require.NoError(t, err)
	defer stores.Close()
	_, err = stores.ApplySpec(t.Context(), key, campaign.Spec{Capacity: seatCount})
	require.NoError(t, err)
	assert.Equal(t, http.StatusCreated, early.SendClaimRequest(http.MethodPut, key, "a").Status)

	require.NoError(t, stack.RedisServer.Restart(t.Context()))
	late := &fixture{T: t, Stack: &testenv.Stack{Stores: stores}, issuers: [2]*testenv.Issuer{early, early}}
	late.waitForGates([]campaign.Key{key}, 1)
}

func TestARedisOutageLeavesAnIssuerReady(t *testing.T) {
	for name, injectFault := range map[string]func(*localstack.Redis){"killed": (*localstack.Redis).Kill, "paused": (*localstack.Redis).Pause} {
		t.Run(name, func(t *testing.T) {
			stack, key := testenv.New(t), newKey("lecture")
			stack.Configure(t, key, campaign.Spec{Capacity: 1})
			i := stack.StartIssuer(t)

			injectFault(stack.RedisServer)

			assert.Equal(t, http.StatusCreated, i.SendClaimRequest(http.MethodPut, key, "a").Status)
			assert.Equal(t, campaign.SoldOut, i.SendClaimRequest(http.MethodPut, key, "b").Reason())
			testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, i.ReadMetric(t, "firstcome_gate_up")) })
			assert.Equal(t, http.StatusOK, getStatus(i, "/readyz"))
		})
	}
}
