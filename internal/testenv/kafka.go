package testenv

import (
	"crypto/rand"
	"net/url"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

// NewKafkaTopic returns the URL of a unique topic on the broker in FIRSTCOME_TEST_KAFKA,
// or on an in-process kfake broker if that is unset.
func NewKafkaTopic(t testing.TB) string {
	t.Helper()
	address := os.Getenv("FIRSTCOME_TEST_KAFKA")
	if address == "" {
		broker, err := kfake.NewCluster(kfake.NumBrokers(1))
		require.NoError(t, err)
		t.Cleanup(broker.Close)
		address = "kafka://" + broker.ListenAddrs()[0]
	}
	parsed, err := url.Parse(address)
	require.NoError(t, err, "FIRSTCOME_TEST_KAFKA is a URL like kafka://127.0.0.1:9092")
	parsed.Path = "/firstcome-test-" + rand.Text()
	return parsed.String()
}
