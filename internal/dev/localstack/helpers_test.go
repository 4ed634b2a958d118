package localstack

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

const (
	testTimeout      = 20 * time.Second
	testPollInterval = 10 * time.Millisecond
)

func mustInstall(t *testing.T, p Package) string {
	t.Helper()
	bin, err := Install(t.Context(), p, t.Output())
	require.NoError(t, err)
	return bin
}

// newPrivateDir returns an unused path whose parent has mode 0700, like a home directory.
func newPrivateDir(t *testing.T) string {
	t.Helper()
	home := filepath.Join(t.TempDir(), "it's a home")
	require.NoError(t, os.Mkdir(home, 0o700))
	return filepath.Join(home, "server")
}

func startPostgres(t *testing.T, dir string) *Postgres {
	t.Helper()
	p, err := StartPostgres(t.Context(), PostgresOptions{Bin: mustInstall(t, Stores), Dir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Stop()) })
	return p
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func execSQL(t *testing.T, url, sql string) {
	t.Helper()
	_, err := connect(t, url).Exec(t.Context(), sql)
	require.NoError(t, err)
}

func queryValue[T any](t *testing.T, url, sql string) (value T) {
	t.Helper()
	require.NoError(t, connect(t, url).QueryRow(t.Context(), sql).Scan(&value))
	return value
}
