package gate_test

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestInvalidURLErrorOmitsThePassword(t *testing.T) {
	for _, url := range []string{
		"", "hunter2", "http://:hunter2@localhost", "redis://:hunter2%zz@localhost", "redis://:hunter2/x@localhost",
		"redis://:1#hunter2@localhost", "redis://:1?hunter2@localhost", "redis://:hunter2@localhost/db",
		"redis://localhost?master_name=m&password=hunter2&nonsense=1", "redis://:hunter2@localhost?cluster=true&nonsense=1",
		"redis://:hunter2@localhost?ca_file=ca.pem", "rediss://:hunter2@localhost?ca_file=missing.pem",
		"rediss://:hunter2@localhost?ca_file=publish.lua",
	} {
		_, err := gate.NewClient(url)
		if assert.ErrorContains(t, err, "FIRSTCOME_REDIS", url) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestURLSelectsTheClientType(t *testing.T) {
	address := testenv.FindFreeAddress(t)
	for query, expected := range map[string]any{"": &redis.Client{}, "?master_name=m": &redis.Client{}, "?cluster=true": &redis.ClusterClient{}} {
		client, err := gate.NewClient("redis://" + address + query)
		require.NoError(t, err, query)
		assert.IsType(t, expected, client)
		require.NoError(t, client.Close())
	}
}
