package testenv

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// OpenStream requests the event stream of the campaign key. The caller closes the body.
func OpenStream(ctx context.Context, url string, key campaign.Key, token string) (*http.Response, error) {
	return openStreamURL(ctx, url+load.CampaignPath(key)+"/events", token)
}

func openStreamURL(ctx context.Context, url, token string) (*http.Response, error) {
	request := Must(http.NewRequestWithContext(ctx, http.MethodGet, url, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultClient.Do(request)
}

// EventStream keeps the latest event of each name.
type EventStream struct{ latest sync.Map }

// OpenEventStream reads the stream at url until the test ends.
func OpenEventStream(t testing.TB, url, token string) *EventStream {
	t.Helper()
	response, err := openStreamURL(t.Context(), url, token) //nolint:bodyclose // The goroutine closes it.
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	stream := &EventStream{}
	go func() {
		defer response.Body.Close()
		_ = scanEvents(response.Body, func(name, data string) error { stream.latest.Store(name, data); return nil })
	}()
	return stream
}

// Latest returns the data of the latest event of that name, or null.
func (s *EventStream) Latest(name string) []byte {
	data, _ := s.latest.LoadOrStore(name, "null")
	return []byte(data.(string))
}

// ReadStream dispatches each complete event until body ends. It fails only on data that cannot be decoded.
func ReadStream(body io.Reader, onCampaign func(httpapi.Campaign), onClaim func(*httpapi.Claim)) error {
	return scanEvents(body, func(name, data string) error {
		switch name {
		case "campaign":
			return dispatchEvent(data, onCampaign)
		case "claim":
			return dispatchEvent(data, onClaim)
		}
		return nil
	})
}

func scanEvents(body io.Reader, visit func(name, data string) error) (err error) {
	event := map[string]string{}
	for lines := bufio.NewScanner(body); err == nil && lines.Scan(); {
		if field, value, _ := strings.Cut(lines.Text(), ": "); field != "" {
			event[field] = value
			continue
		}
		err = visit(event["event"], event["data"])
		clear(event)
	}
	return err
}

func dispatchEvent[T httpapi.Campaign | *httpapi.Claim](data string, handle func(T)) error {
	var value T
	err := json.Unmarshal([]byte(data), &value)
	handle(value)
	return err
}
