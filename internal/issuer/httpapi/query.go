package httpapi

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/firstcome/firstcome/internal/store/ledger"
)

// runQuery runs query under limit, which bounds the PostgreSQL connections that a route takes from the claims.
// The wait counts toward the timeout.
func runQuery(ctx context.Context, limit *semaphore.Weighted, query func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, ledger.BatchTimeout)
	defer cancel()
	if err := limit.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("wait for the route's query limit: %w", err)
	}
	defer limit.Release(1)
	return query(ctx)
}
