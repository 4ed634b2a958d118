// Package designs implements published seat allocation designs as baselines for the benchmark. They only grant seats: unlike
// firstcome, they have no time window, cancellation, event log or index on codes.
package designs

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/store"
)

// All lists the designs.
var All = []Design{mutex, rowLock, optimistic, advisoryLock, redisSpinLock, redisPubSubLock, redisDB, skipLocked}

//go:embed schema.sql
var sharedSchema string

// Design is one seat allocation algorithm.
type Design struct {
	Name string
	// Pool is how many connections to PostgreSQL one server keeps.
	Pool int
	// schema adds to schema.sql.
	schema string
	// seedSeats, if set, creates a campaign's seats.
	seedSeats func(ctx context.Context, s *stores, name string, capacity int) error
	// start returns one server's claimFunc. Its goroutines stop when ctx is canceled.
	start func(ctx context.Context, s *stores) claimFunc
}

// Install creates the design's tables in an empty database, with campaigns of these capacities.
func (d Design) Install(ctx context.Context, urls store.URLs, capacities map[campaign.Key]int) error {
	s, err := connectStores(ctx, urls, 1)
	if err != nil {
		return err
	}
	defer s.close()
	if _, err := s.db.Exec(ctx, sharedSchema+d.schema); err != nil {
		return fmt.Errorf("create the schema of design %s: %w", d.Name, err)
	}
	for key, capacity := range capacities {
		_, err := s.db.Exec(ctx, "INSERT INTO campaigns VALUES ($1, $2, 0)", key.String(), capacity)
		if err == nil && d.seedSeats != nil {
			err = d.seedSeats(ctx, s, key.String(), capacity)
		}
		if err != nil {
			return fmt.Errorf("create campaign %s: %w", key, err)
		}
	}
	return nil
}

// Open returns one server's decider, and a function that closes it.
func (d Design) Open(ctx context.Context, urls store.URLs) (httpapi.Decider, func(), error) {
	s, err := connectStores(ctx, urls, d.Pool)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	return d.start(ctx, s), func() { cancel(); s.close() }, nil
}

// claimFunc takes a seat in the named campaign.
type claimFunc func(ctx context.Context, name, student string) (campaign.Outcome, error)

// Decide implements httpapi.Decider.
func (claim claimFunc) Decide(ctx context.Context, key campaign.Key, request campaign.Request) (campaign.Outcome, error) {
	if request.Action != campaign.ActionClaim {
		return campaign.Outcome{}, errors.ErrUnsupported
	}
	// A client disconnect must not release a lock whose transaction is still running. WithoutCancel also saves the drivers the
	// cost of watching a context.
	return claim(context.WithoutCancel(ctx), key.String(), request.Student)
}

type stores struct {
	db    *pgxpool.Pool
	redis *redis.Client
}

func connectStores(ctx context.Context, urls store.URLs, pool int) (*stores, error) {
	config, err := pgxpool.ParseConfig(urls.Postgres)
	if err != nil {
		return nil, err
	}
	config.MinConns, config.MaxConns = int32(pool), int32(pool)
	// Otherwise a query plan made for the empty tables would be reused for the whole run.
	settings := config.ConnConfig.RuntimeParams
	settings["enable_seqscan"], settings["enable_bitmapscan"], settings["jit"] = "off", "off", "off"
	settings["plan_cache_mode"] = "force_generic_plan"
	settings["statement_timeout"] = fmt.Sprint(lockTimeout.Milliseconds())

	options, err := redis.ParseURL(urls.Redis)
	if err != nil {
		return nil, err
	}
	// A retried lock command would block on the lock that its first attempt acquired.
	options.PoolSize, options.MaxRetries = 64, -1
	db, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open a PostgreSQL pool of size %d: %w", pool, err)
	}
	return &stores{db, redis.NewClient(options)}, nil
}

func (s *stores) close() {
	_ = s.redis.Close() // Nothing is buffered.
	s.db.Close()
}

// callFunction runs one of the schema's functions, as one transaction in one round trip.
// The function is given the campaign, the student, a new code, and extraArgs.
func (s *stores) callFunction(ctx context.Context, sql, name, student string, extraArgs ...any) (campaign.Outcome, error) {
	var (
		result    string
		number    pgtype.Int8
		code      pgtype.Text
		claimedAt pgtype.Timestamptz
	)
	args := append([]any{name, student, campaign.NewCode()}, extraArgs...)
	if err := s.db.QueryRow(ctx, sql, args...).Scan(&result, &number, &code, &claimedAt); err != nil {
		return campaign.Outcome{}, err
	}
	if !number.Valid {
		return campaign.Outcome{Refusal: campaign.Reason(result)}, nil
	}
	return campaign.Outcome{IsNew: result == "New", Claim: campaign.Claim{
		Student: student, State: campaign.Granted, Number: number.Int64, Code: code.String, ClaimedAt: claimedAt.Time,
	}}, nil
}

// newSQLStarter returns the start function of a design that consists of the one query sql.
func newSQLStarter(sql string) func(context.Context, *stores) claimFunc {
	return func(_ context.Context, s *stores) claimFunc {
		return func(ctx context.Context, name, student string) (campaign.Outcome, error) {
			return s.callFunction(ctx, sql, name, student)
		}
	}
}

// claimUnderLockQuery is safe only while the caller holds a lock on the campaign.
const claimUnderLockQuery = "SELECT * FROM take_under_lock($1, $2, $3)"

const (
	// lockTimeout is how long a request waits for a lock, and how long its statement may run.
	lockTimeout = 10 * time.Second
	// lockTTL exceeds the statement timeout, so that a lock cannot expire while it is held.
	lockTTL = 3 * lockTimeout
)

// newPerCampaignMap returns a lookup function that calls create on the first use of each name.
func newPerCampaignMap[T any](create func() T) func(name string) T {
	var values sync.Map
	return func(name string) T {
		value, ok := values.Load(name)
		if !ok {
			value, _ = values.LoadOrStore(name, create())
		}
		return value.(T)
	}
}
