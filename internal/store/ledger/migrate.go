package ledger

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationSteps holds, by schema version, the Go code that runs after that version's script.
var migrationSteps = map[int]func(context.Context, pgx.Tx) error{4: createAliases}

// Migrate brings the schema up to date. Any number of processes may call it
// concurrently: it is one transaction under one lock, which also suits PgBouncer.
func (l *Ledger) Migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return fmt.Errorf("listing the embedded migrations: %w", err)
	}
	err = pgx.BeginTxFunc(ctx, l.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		schemaVersion, err := lockSchema(ctx, tx)
		if err != nil {
			return err
		}
		if schemaVersion > len(files) {
			return fmt.Errorf("%w: its schema is version %d and this firstcome knows only %d; run a newer firstcome",
				ErrIncompatible, schemaVersion, len(files))
		}
		for i, file := range files[schemaVersion:] {
			if err := applyMigration(ctx, tx, file, schemaVersion+i+1); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		return nil
	})
	return wrapError(err, "migrating the schema")
}

func applyMigration(ctx context.Context, tx pgx.Tx, file string, version int) error {
	script, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, string(script)); err != nil {
		return err
	}
	if step := migrationSteps[version]; step != nil {
		if err := step(ctx, tx); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `INSERT INTO firstcome.migrations VALUES ($1)`, version)
	return err
}

// lockSchema takes the migration lock and returns the schema's version.
func lockSchema(ctx context.Context, tx pgx.Tx) (version int, err error) {
	// The schema is created only if missing, so that a role which owns an existing
	// one needs no CREATE privilege on the database.
	_, err = tx.Exec(ctx, `
		SET LOCAL idle_in_transaction_session_timeout = '5s';
		SELECT pg_advisory_xact_lock(hashtext('firstcome.migrations'));
		DO $$ BEGIN
			IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'firstcome') THEN
				CREATE SCHEMA firstcome;
			END IF;
		END $$;
		CREATE TABLE IF NOT EXISTS firstcome.migrations (
			version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`)
	if err != nil {
		return 0, err
	}
	var encoding string
	err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0), current_setting('server_encoding') FROM firstcome.migrations`).
		Scan(&version, &encoding)
	if err == nil && encoding != "UTF8" {
		err = fmt.Errorf("%w: its encoding is %s; create the database with ENCODING 'UTF8'", ErrIncompatible, encoding)
	}
	return version, err
}
