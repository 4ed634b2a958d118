// Package store opens the clients of PostgreSQL, Redis and Kafka that a role needs.
package store

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/store/kafka"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// URLs holds the connection URL of each store.
type URLs struct {
	Postgres, Redis string
	// Kafka is needed only for Queued campaigns.
	Kafka string
}

// Stores are a process's clients of PostgreSQL, Redis and Kafka.
type Stores struct {
	Ledger *ledger.Ledger
	Gate   *gate.Gate
	// Queue is nil without Kafka.
	Queue *kafka.ClaimQueue
}

// Open checks the URLs. It does not connect.
func (u URLs) Open() (*Stores, error) {
	l, err := ledger.Open(u.Postgres)
	if err != nil {
		return nil, err
	}
	g, err := gate.Open(u.Redis)
	if err != nil {
		l.Close()
		return nil, err
	}
	s := &Stores{Ledger: l, Gate: g}
	if u.Kafka != "" {
		if s.Queue, err = kafka.Open(u.Kafka); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Close closes the clients.
func (s *Stores) Close() {
	if s.Queue != nil {
		s.Queue.Close()
	}
	_ = s.Gate.Close() // Nothing is buffered for Redis, so nothing can be lost.
	s.Ledger.Close()
}

// WaitUntilReady retries until it has migrated PostgreSQL and checked settings against
// the recorded ones. It does not wait for Redis.
func (s *Stores) WaitUntilReady(ctx context.Context, settings map[string]string) error {
	logLimiter := rate.Sometimes{Interval: 10 * time.Second}
	for {
		err := s.Ledger.Migrate(ctx)
		for name, value := range settings {
			if err == nil {
				err = s.Ledger.EnsureSetting(ctx, name, value)
			}
		}
		if err == nil || errors.Is(err, ledger.ErrIncompatible) || ctx.Err() != nil {
			return err
		}
		logLimiter.Do(func() { slog.Warn("waiting for PostgreSQL", "error", err) })
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// ApplySpec applies spec and preloads the gate, for callers that run without an operator.
func (s *Stores) ApplySpec(ctx context.Context, key campaign.Key, spec campaign.Spec) (*campaign.Campaign, error) {
	c, now, err := s.Ledger.LoadOrCreate(ctx, key)
	if err != nil {
		return nil, err
	}
	var specErr error
	c, err = s.Ledger.EditInCatalog(ctx, c, spec.Catalog, c.ObjectVersion, func(transaction *campaign.Transaction) { specErr = transaction.Configure("local", spec) })
	if err := errors.Join(err, specErr); err != nil {
		return nil, err
	}
	if !key.IsCatalog() {
		_, _ = s.Gate.Publish(ctx, now, gate.Update{Campaign: c}) // Issuers rebuild a gate that is missing.
	}
	return c, nil
}
