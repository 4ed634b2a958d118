package delivery

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Values of the outcome label. Only outcomeFailed is retried.
const (
	outcomeDelivered    = "delivered"
	outcomeFailed       = "failed"
	outcomeDropped      = "dropped"
	outcomeUnregistered = "unregistered"
)

type metrics struct {
	attempts, superseded *prometheus.CounterVec
	pending, lag         *prometheus.GaugeVec
	ledgerErrors         prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	return &metrics{
		attempts: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "firstcome_notification_attempts_total", Help: "Attempts to deliver a notification, by outcome.",
		}, []string{"channel", "outcome"}),
		superseded: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "firstcome_notifications_superseded_total", Help: "E-mails and pushes that were not sent because a later event had outdated them.",
		}, []string{"channel"}),
		pending: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "firstcome_notifications_pending", Help: "Messages in the channel's outbox.",
		}, []string{"channel"}),
		lag: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "firstcome_notification_lag_seconds", Help: "Age of the oldest event that the channel has yet to deliver.",
		}, []string{"channel"}),
		ledgerErrors: factory.NewCounter(prometheus.CounterOpts{
			Name: "firstcome_notifier_ledger_errors_total", Help: "The notifier's steps that PostgreSQL failed.",
		}),
	}
}

// initCounters exports a channel's counters at 0, so that the first failure is an increase.
func (m *metrics) initCounters(channel string) {
	m.superseded.WithLabelValues(channel)
	for _, outcome := range []string{outcomeDelivered, outcomeFailed, outcomeDropped, outcomeUnregistered} {
		m.attempts.WithLabelValues(channel, outcome)
	}
}

func (n *Notifier) measureOutbox(ctx context.Context, c *channel) error {
	pending, lag, err := n.ledger.MeasureOutbox(ctx, c.name)
	if err == nil {
		n.metrics.pending.WithLabelValues(c.name).Set(float64(pending))
		n.metrics.lag.WithLabelValues(c.name).Set(lag)
	}
	return err
}
