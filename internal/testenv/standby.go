package testenv

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// NewWithOwnPostgres is New on a dedicated PostgreSQL server, whose settings the test may change.
func NewWithOwnPostgres(t testing.TB) *Stack {
	t.Helper()
	server, s := StartPostgres(t), NewWithoutSchema(t)
	s.URLs.Postgres = server.URL()
	var err error
	s.Stores, err = s.URLs.Open()
	require.NoError(t, err)
	t.Cleanup(s.Close)
	s.SQL, err = pgxpool.New(context.Background(), server.URL())
	require.NoError(t, err)
	t.Cleanup(s.SQL.Close)
	require.NoError(t, s.Ledger.Migrate(t.Context()))
	return s
}

// RequireAbsentStandby makes every commit block on a synchronous standby that does not exist.
func (s *Stack) RequireAbsentStandby(t testing.TB) {
	t.Helper()
	for _, sql := range []string{`ALTER SYSTEM SET synchronous_standby_names = 'absent'`, `SELECT pg_reload_conf()`} {
		_, err := s.SQL.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	WaitUntil(t, func(c *assert.CollectT) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, _ = s.SQL.Exec(ctx, `SELECT pg_logical_emit_message(true, 'firstcome', 'does this commit wait?')`)
		assert.Error(c, ctx.Err())
	})
}
