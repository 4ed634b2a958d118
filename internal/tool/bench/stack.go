package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/gate"
)

// postgresSettings are the same for every design. No checkpoint falls within a run.
var postgresSettings = map[string]string{
	"fsync":              "on",
	"synchronous_commit": "on",
	"shared_buffers":     "1GB",
	"min_wal_size":       "2GB",
	"max_wal_size":       "8GB",
	"checkpoint_timeout": "1h",
	"max_connections":    "300",
}

const database, emptyTemplate = "bench", "template1"

// stack is the bench's own PostgreSQL and Redis.
type stack struct {
	dir      string
	postgres *localstack.Postgres
	redis    *localstack.Redis
	// templates has the names of the template databases that have been built.
	templates map[string]bool
}

func startStack(ctx context.Context, progress io.Writer) (*stack, error) {
	bin, err := localstack.Install(ctx, localstack.Stores, progress)
	if err != nil {
		return nil, err
	}
	s := &stack{templates: map[string]bool{}}
	if s.dir, err = os.MkdirTemp("", "firstcome-bench-"); err != nil {
		return nil, err
	}
	fmt.Fprintln(progress, "Starting PostgreSQL and Redis in", s.dir)
	s.postgres, err = localstack.StartPostgres(ctx, localstack.PostgresOptions{Bin: bin, Dir: filepath.Join(s.dir, "postgres"), Settings: postgresSettings})
	if err == nil {
		s.redis, err = localstack.StartRedis(ctx, localstack.RedisOptions{Bin: bin, Dir: filepath.Join(s.dir, "redis")})
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stack) close() {
	if s.redis != nil {
		s.redis.Kill()
	}
	if s.postgres != nil {
		_ = s.postgres.Stop() // Stop kills it after a timeout.
	}
	_ = os.RemoveAll(s.dir)
}

// ensureTemplate creates the database name and fills it with install, on the first call for that name.
func (s *stack) ensureTemplate(ctx context.Context, name string, install func(store.URLs) error) error {
	if s.templates[name] {
		return nil
	}
	url, err := s.postgres.CreateDatabase(ctx, name)
	if err == nil {
		// A copy does not inherit this setting.
		err = s.exec(ctx, "ALTER DATABASE "+pgx.Identifier{name}.Sanitize()+" SET synchronous_commit = off")
	}
	if err == nil {
		err = install(store.URLs{Postgres: url, Redis: s.redis.URL()})
	}
	if err != nil {
		return fmt.Errorf("build template database %s: %w", name, err)
	}
	s.templates[name] = true
	return nil
}

// resetStores recreates the database as a copy of template and restarts Redis, so that runs are independent.
func (s *stack) resetStores(ctx context.Context, template string) (urls store.URLs, err error) {
	if err := s.exec(ctx, "DROP DATABASE IF EXISTS "+database+" WITH (FORCE)"); err != nil {
		return urls, fmt.Errorf("drop database %s: %w", database, err)
	}
	if err := s.exec(ctx, "CREATE DATABASE "+database+" TEMPLATE "+pgx.Identifier{template}.Sanitize()); err != nil {
		return urls, fmt.Errorf("copy template database %s: %w", template, err)
	}
	// The database exists, so this only returns its URL.
	if urls.Postgres, err = s.postgres.CreateDatabase(ctx, database); err != nil {
		return urls, err
	}
	urls.Redis = s.redis.URL()
	return urls, s.redis.Restart(ctx)
}

func (s *stack) exec(ctx context.Context, sql string) error {
	return withPostgres(ctx, s.postgres.URL(), func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

func withPostgres(ctx context.Context, url string, callback func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return callback(conn)
}

func withRedis(url string, callback func(redis.UniversalClient) error) error {
	client, err := gate.NewClient(url)
	if err != nil {
		return err
	}
	defer client.Close()
	return callback(client)
}
