package delivery

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/store/ledger"
)

// fakeOutbox leases each message once, and records the lease times and the retry delays.
type fakeOutbox struct {
	messages    []ledger.Message
	leaseTimes  []time.Time
	retryDelays []time.Duration
}

func (o *fakeOutbox) LeaseMessages(_ context.Context, _ string, limit int, _ time.Duration) ([]ledger.Message, error) {
	leased := o.messages[:min(limit, len(o.messages))]
	o.messages = o.messages[len(leased):]
	for range leased {
		o.leaseTimes = append(o.leaseTimes, time.Now())
	}
	return leased, nil
}

func (*fakeOutbox) ReadMessageUpdates(context.Context, ledger.Message) (ledger.MessageUpdates, error) {
	return ledger.MessageUpdates{}, nil
}

func (o *fakeOutbox) RecordDeliveryResults(_ context.Context, results []ledger.DeliveryResult) error {
	for _, result := range results {
		o.retryDelays = append(o.retryDelays, result.RetryDelay)
	}
	return nil
}

// runDispatcher dispatches one message for each element of failures, in sequence, for 10 minutes of fake time.
// The messages are copies of message. It returns the outbox and the number of sends.
func runDispatcher(t *testing.T, dropsStale bool, message ledger.Message, failures ...*failure) (o *fakeOutbox, sendCount int) {
	o = &fakeOutbox{}
	for range failures {
		o.messages = append(o.messages, message)
	}
	synctest.Test(t, func(t *testing.T) {
		n := &Notifier{config: Config{SendTimeout: time.Second, InitialRetryDelay: 2 * time.Second}, metrics: newMetrics(prometheus.NewRegistry())}
		c := &channel{maxInFlight: 1, dropsStale: dropsStale, send: func(context.Context, ledger.Message) *failure {
			sendCount++
			return failures[sendCount-1]
		}}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		newDispatcher(n, c, o).run(ctx)
	})
	return o, sendCount
}

func TestRetryDelayDoublesUpToOneHour(t *testing.T) {
	for attempts, expected := range map[int]time.Duration{1: 2 * time.Second, 2: 4 * time.Second, 5: 32 * time.Second, 12: time.Hour, 100: time.Hour} {
		o, _ := runDispatcher(t, false, ledger.Message{Attempts: attempts}, &failure{class: failureTransient}, nil)
		assert.InDelta(t, expected*7/8, o.retryDelays[0], float64(expected/8), "attempt %d", attempts)
		assert.Equal(t, o.leaseTimes[0], o.leaseTimes[1], "the channel does not back off")
	}
}

func TestChannelBackoffDoublesUpTo30SecondsAndResetsOnSuccess(t *testing.T) {
	down := &failure{class: failureChannelDown}
	o, _ := runDispatcher(t, false, ledger.Message{Attempts: 1}, down, down, down, down, down, down, nil, down, nil)
	require.Len(t, o.leaseTimes, 9)
	for i, seconds := range []int{2, 4, 8, 16, 30, 30, 0, 2} {
		expected := time.Duration(seconds) * time.Second
		assert.WithinRange(t, o.leaseTimes[i+1], o.leaseTimes[i].Add(expected*3/4), o.leaseTimes[i].Add(expected+pollInterval), "attempt %d", i)
	}
}

func TestRetryAfterDelaysTheMessageAndTheChannel(t *testing.T) {
	o, _ := runDispatcher(t, false, ledger.Message{Attempts: 1}, &failure{class: failureChannelDown, minDelay: time.Minute}, nil)
	assert.Equal(t, []time.Duration{time.Minute, 0}, o.retryDelays)
	assert.Equal(t, time.Minute+pollInterval, o.leaseTimes[1].Sub(o.leaseTimes[0]))
}

func TestAMessageOlderThan72HoursIsNotRetried(t *testing.T) {
	for name, test := range map[string]struct {
		age               time.Duration
		dropsStale        bool
		expectedSendCount int
		isRetried         bool
	}{
		"at the limit":              {72 * time.Hour, true, 1, true},
		"over the limit":            {72*time.Hour + 1, false, 1, false},
		"over the limit, for email": {72*time.Hour + 1, true, 0, false},
	} {
		o, sendCount := runDispatcher(t, test.dropsStale, ledger.Message{Attempts: 1, Age: test.age}, &failure{class: failureTransient})
		assert.Equal(t, test.expectedSendCount, sendCount, name)
		assert.Equal(t, test.isRetried, o.retryDelays[0] > 0, name)
	}
}

func TestAStoppedChannelLeasesNothingAndKeepsItsMessages(t *testing.T) {
	o, _ := runDispatcher(t, false, ledger.Message{Attempts: 1}, &failure{class: failureChannelGone}, nil)
	assert.Len(t, o.messages, 1)
	assert.Positive(t, o.retryDelays[0])
}
