package dev

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/firstcome/firstcome/internal/store/kafka"
)

func TestKafkaRequiresThePassword(t *testing.T) {
	dir := t.TempDir()
	// An earlier run without SASL stores an empty list of users.
	previousBroker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(filepath.Join(dir, "kafka")))
	require.NoError(t, err)
	previousBroker.Close()

	s := &servers{}
	t.Cleanup(func() { assert.NoError(t, s.stop()) })
	require.NoError(t, s.startKafka(dir))
	content, err := os.ReadFile(filepath.Join(dir, kafkaURLFile))
	require.NoError(t, err)
	address, err := url.Parse(strings.TrimSpace(string(content)))
	require.NoError(t, err)

	topic, err := kafka.OpenTopic(address.JoinPath("notifications").String())
	require.NoError(t, err)
	defer topic.Close()
	require.NoError(t, topic.Publish(t.Context(), "key", []byte("value")))

	anonymous, err := kgo.NewClient(kgo.SeedBrokers(address.Host))
	require.NoError(t, err)
	defer anonymous.Close()
	assert.Error(t, anonymous.Ping(t.Context()))
}

func TestMailpitRequiresThePrintedPassword(t *testing.T) {
	var output strings.Builder
	s := &servers{}
	t.Cleanup(func() { assert.NoError(t, s.stop()) })
	_, err := s.configureChannels(t.Context(), t.TempDir(), Config{Mailpit: true, Out: &output})
	require.NoError(t, err)
	printed := regexp.MustCompile(`kept at (\S+) \(user (\w+), password (\w+)\)`).FindStringSubmatch(output.String())
	require.NotNil(t, printed, output.String())

	for password, expectedStatus := range map[string]int{"": http.StatusUnauthorized, printed[3]: http.StatusOK} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, printed[1]+"/api/v1/messages", nil)
		require.NoError(t, err)
		if password != "" {
			request.SetBasicAuth(printed[2], password)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, expectedStatus, response.StatusCode)
	}
}
