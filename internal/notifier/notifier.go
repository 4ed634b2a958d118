// Package notifier runs the role that delivers notifications. Its only store is PostgreSQL.
package notifier

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/firstcome/firstcome/internal/monitoring"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// Config configures a notifier.
type Config struct {
	Postgres   string
	Channels   delivery.Config
	Monitoring monitoring.Config
	// OnStarted, if set, is called once all later events are guaranteed to be delivered.
	OnStarted func()
}

// Run delivers until ctx is done, and then completes the in-flight attempts.
func Run(ctx context.Context, config Config) error {
	l, err := ledger.Open(config.Postgres)
	if err != nil {
		return err
	}
	defer l.Close()
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	n, err := delivery.New(config.Channels, l, registry)
	if err != nil {
		return err
	}
	defer n.Close()

	var probes monitoring.Probes
	stopMonitoring, err := config.Monitoring.Serve(&probes, registry)
	if err != nil {
		return err
	}
	defer stopMonitoring()
	if err := (&store.Stores{Ledger: l}).WaitUntilReady(ctx, nil); err != nil {
		return err
	}
	n.Run(ctx, func() {
		probes.Ready.Store(true)
		slog.Info("the notifier is delivering")
		if config.OnStarted != nil {
			config.OnStarted()
		}
	})
	return nil
}
