package bench

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firstcome/firstcome/internal/tool/load"
)

const (
	streamTimeout = 30 * time.Second
	// seatPollInterval is that of a catalog's page.
	seatPollInterval, seatPollerCount = 15 * time.Second, 32
)

// streamSet holds the event streams of an evenly spaced subset of the students.
type streamSet struct {
	close func()
	// grantDelays receives, for each stream, the time from the grant to the arrival of its event.
	grantDelays []chan time.Duration
}

func (t *trial) openStreams(ctx context.Context, url string) (*streamSet, error) {
	ctx, cancel := context.WithCancel(ctx)
	var readers sync.WaitGroup
	s := &streamSet{close: func() { cancel(); readers.Wait() }}
	client := &http.Client{Transport: &http.Transport{}}
	var group errgroup.Group
	group.SetLimit(t.work.connections)
	for i := range t.work.streams {
		grantDelay := make(chan time.Duration, 1)
		s.grantDelays = append(s.grantDelays, grantDelay)
		group.Go(func() error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
			if err != nil {
				return err
			}
			request.Header.Set("Authorization", "Bearer "+t.timedTokens[i*(t.work.students/t.work.streams)])
			response, err := client.Do(request)
			if err != nil {
				return fmt.Errorf("open event stream %d: %w", i, err)
			}
			readers.Go(func() { readGrantDelay(response, grantDelay) })
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("open event stream %d: status %s", i, response.Status)
			}
			return nil
		})
	}
	err := group.Wait()
	if t.work.term != nil && t.work.streams > 0 && err == nil {
		for range seatPollerCount {
			readers.Go(func() { t.pollSeats(ctx, strings.TrimSuffix(url, "/events")+"/seats") })
		}
	}
	return s, err
}

// pollSeats sends one poller's share of the requests for seat counts that the open catalog pages would send.
func (t *trial) pollSeats(ctx context.Context, url string) {
	client := &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	for ticks := time.Tick(seatPollInterval * seatPollerCount / time.Duration(t.work.streams)); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil) // The streams have used this URL.
		request.Header = http.Header{"Authorization": {"Bearer " + t.timedTokens[rand.N(len(t.timedTokens))]}, "Accept-Encoding": {"gzip"}}
		if response, err := client.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
	}
}

// readGrantDelay reads response to its end, and sends the delay of the first event with a claim to grantDelay.
func readGrantDelay(response *http.Response, grantDelay chan<- time.Duration) {
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if grantDelay == nil {
			continue
		}
		// A campaign's event and a catalog's nest the claim differently, and decoding them would take CPU time from the server.
		_, rest, hasClaim := bytes.Cut(lines.Bytes(), []byte(`"claimedAt":"`))
		if !hasClaim {
			continue
		}
		value, _, _ := bytes.Cut(rest, []byte(`"`))
		if claimedAt, err := time.Parse(time.RFC3339, string(value)); err == nil {
			grantDelay <- time.Since(claimedAt)
			grantDelay = nil
		}
	}
}

// waitForP99Millis waits for the grant events of the first count streams, and returns their p99 delay.
func (s *streamSet) waitForP99Millis(count int) (float64, error) {
	var delays []time.Duration
	deadline := time.After(streamTimeout)
	for _, grantDelay := range s.grantDelays[:count] {
		select {
		case delay := <-grantDelay:
			delays = append(delays, delay)
		case <-deadline:
			return 0, fmt.Errorf("WRONG RESULT: only %d of %d streams received their grant event", len(delays), count)
		}
	}
	slices.Sort(delays)
	return load.Percentile(delays, 99), nil
}
