// Package testenv provides tests with isolated stores, in-process roles and polling helpers.
package testenv

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/gate"
)

// DefaultTimeout is how long a test waits for a condition. It is not a latency bound.
const DefaultTimeout = time.Minute

var (
	binDirectory  string
	postgres      *localstack.Postgres
	databaseCount atomic.Int64
)

// Main is the body of a TestMain. It runs the tests with one shared PostgreSQL server.
func Main(run func() int) {
	code, err := runWithPostgres(run)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithPostgres(run func() int) (code int, err error) {
	ctx := context.Background()
	if binDirectory, err = localstack.Install(ctx, localstack.Stores, os.Stderr); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "firstcome-test-")
	if err != nil {
		return 0, fmt.Errorf("create the PostgreSQL data directory: %w", err)
	}
	defer os.RemoveAll(dir)
	options := localstack.PostgresOptions{Bin: binDirectory, Dir: dir, Settings: map[string]string{"max_connections": "300"}}
	if postgres, err = localstack.StartPostgres(ctx, options); err != nil {
		return 0, err
	}
	// Its data is thrown away, so there is no need to wait for a checkpoint.
	defer postgres.Kill()
	return run(), nil
}

// Stack is one test's database and Redis server.
type Stack struct {
	URLs store.URLs
	*store.Stores
	RedisServer *localstack.Redis
	// SQL and Redis bypass the ledger and the gate.
	SQL   *pgxpool.Pool
	Redis redis.UniversalClient
}

// NewWithoutSchema returns stores whose database has no schema yet.
func NewWithoutSchema(t testing.TB) *Stack {
	t.Helper()
	s := &Stack{}
	var err error
	s.URLs.Postgres, err = postgres.CreateDatabase(t.Context(), fmt.Sprintf("test_%d", databaseCount.Add(1)))
	require.NoError(t, err)
	s.RedisServer, err = localstack.StartRedis(t.Context(), localstack.RedisOptions{Bin: binDirectory, Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(s.RedisServer.Kill)
	s.URLs.Redis = s.RedisServer.URL()

	s.Stores, err = s.URLs.Open()
	require.NoError(t, err)
	t.Cleanup(s.Close)
	s.SQL, err = pgxpool.New(context.Background(), s.URLs.Postgres)
	require.NoError(t, err)
	t.Cleanup(s.SQL.Close)
	s.Redis, err = gate.NewClient(s.URLs.Redis)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Redis.Close() })
	return s
}

// New returns stores with a migrated schema.
func New(t testing.TB) *Stack {
	t.Helper()
	s := NewWithoutSchema(t)
	require.NoError(t, s.Ledger.Migrate(t.Context()))
	return s
}

// QueryInt runs a query that returns one number.
func (s *Stack) QueryInt(t testing.TB, sql string, args ...any) (n int) {
	t.Helper()
	require.NoError(t, s.SQL.QueryRow(t.Context(), sql, args...).Scan(&n))
	return n
}

// WaitUntil waits until check's assertions hold.
func WaitUntil(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, DefaultTimeout, 20*time.Millisecond)
}

// RunInBackground runs a role until the test ends, or until the returned function is called.
func RunInBackground(t testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := run(ctx); err != nil && ctx.Err() == nil {
			t.Errorf("run failed before its context was cancelled: %v", err)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}
