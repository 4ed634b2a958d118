// Package monitoring serves the probes and metrics of a role.
package monitoring

import (
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Probes serves /healthz and /readyz.
type Probes struct {
	// Ready is set while the role can serve. It stays set when a store fails
	// later: every replica would become unready at once, and a 503 that asks for a
	// retry is better than a refused connection.
	Ready atomic.Bool
}

// AddTo adds the routes to a mux.
func (p *Probes) AddTo(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !p.Ready.Load() {
			http.Error(w, "waiting for PostgreSQL, or stopping", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// Config configures the metrics port, which is separate from the API port.
type Config struct {
	// Listen is the listen address. If it is empty, no port is opened.
	Listen string
	// Profiling adds Go's /debug/pprof/.
	Profiling bool
}

// Serve serves the probes and the metrics until stop is called.
func (config Config) Serve(probes *Probes, metrics prometheus.Gatherer) (stop func(), err error) {
	if config.Listen == "" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("FIRSTCOME_METRICS_LISTEN: %w", err)
	}
	mux := http.NewServeMux()
	probes.AddTo(mux)
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	if config.Profiling {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = server.Serve(listener) }() // It ends only when it is closed.
	return func() { _ = server.Close() }, nil
}
