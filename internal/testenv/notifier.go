package testenv

import (
	"context"
	"testing"
	"time"

	"github.com/firstcome/firstcome/internal/monitoring"
	"github.com/firstcome/firstcome/internal/notifier"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
)

// WebhookSecret signs the tests' webhooks.
const WebhookSecret = "whsec_b25seSB0aGUgdGVzdHMgdXNlIHRoaXMgc2VjcmV0ISE="

// StartNotifier starts a notifier that retries quickly, and waits until its channels are enabled.
func (s *Stack) StartNotifier(t testing.TB, channels delivery.Config) (metricsURL string, stop func()) {
	t.Helper()
	started := make(chan struct{})
	channels.InitialRetryDelay = 50 * time.Millisecond
	config := notifier.Config{
		Postgres: s.URLs.Postgres, Channels: channels,
		Monitoring: monitoring.Config{Listen: FindFreeAddress(t)}, OnStarted: func() { close(started) },
	}
	stop = RunInBackground(t, func(ctx context.Context) error { return notifier.Run(ctx, config) })
	select {
	case <-started:
	case <-time.After(DefaultTimeout):
		t.Fatal("the notifier did not start")
	}
	return "http://" + config.Monitoring.Listen, stop
}
