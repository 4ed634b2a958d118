package httpapi

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// No label comes from a request, so no request can add a series.
type metrics struct {
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	return &metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "firstcome_requests_total", Help: "Requests answered, by route and outcome.",
		}, []string{"route", "outcome"}),
		seconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "firstcome_request_duration_seconds", Help: "Time to answer a request.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}, []string{"route"}),
	}
}

type routeMetrics struct {
	requests *prometheus.CounterVec
	seconds  prometheus.Observer
}

func (m *metrics) registerRoute(name string) *routeMetrics {
	r := &routeMetrics{requests: m.requests.MustCurryWith(prometheus.Labels{"route": name}), seconds: m.seconds.WithLabelValues(name)}
	// A series that starts at zero lets rate() see its first failure.
	r.requests.WithLabelValues(unavailable.outcome)
	return r
}

func (r *routeMetrics) observe(outcome string, duration time.Duration) {
	r.requests.WithLabelValues(outcome).Inc()
	r.seconds.Observe(duration.Seconds())
}
