package topology

import (
	"crypto/tls"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func startPostgres(t *testing.T, bin, dir string) *localstack.Postgres {
	t.Helper()
	server, err := localstack.StartPostgres(t.Context(), localstack.PostgresOptions{Bin: bin, Dir: dir})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

// runOnPostgres runs the scenario as a managed database would have it: over TLS,
// as a user who owns a database and nothing more.
func runOnPostgres(t *testing.T, bin string, major int) {
	dir := t.TempDir()
	server := startPostgres(t, bin, dir)
	conn, err := pgx.Connect(t.Context(), server.URL())
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(conn.PgConn().ParameterStatus("server_version"), strconv.Itoa(major)+"."))
	for _, statement := range []string{
		"CREATE ROLE school LOGIN PASSWORD '" + dataPassword + "'", "CREATE DATABASE seats OWNER school", "ALTER SYSTEM SET ssl = on",
	} {
		_, err := conn.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	require.NoError(t, conn.Close(t.Context()))

	// PostgreSQL looks in its data directory, and must own the key file.
	data := filepath.Join(dir, "data")
	cert := newCertificate(t, data)
	info, err := os.Stat(data)
	require.NoError(t, err)
	for _, file := range []string{cert.file, cert.keyFile} {
		require.NoError(t, os.Chown(file, int(info.Sys().(*syscall.Stat_t).Uid), -1))
	}
	require.NoError(t, server.Restart(t.Context()))
	formatURL := func(cert certificate) string {
		query := url.Values{"sslmode": {"verify-full"}, "sslrootcert": {cert.file}}
		u := url.URL{Scheme: "postgres", User: url.UserPassword("school", dataPassword), Host: server.Addr(), Path: "/seats", RawQuery: query.Encode()}
		return u.String()
	}

	untrusting, err := ledger.Open(formatURL(newCertificate(t, t.TempDir())))
	require.NoError(t, err)
	defer untrusting.Close()
	var verificationError *tls.CertificateVerificationError
	assert.ErrorAs(t, untrusting.Migrate(t.Context()), &verificationError)

	newFixture(t, store.URLs{Postgres: formatURL(cert)}).runScenario(newKey("lecture"), newKey("seminar"))
}

func TestPostgreSQL18(t *testing.T) { runOnPostgres(t, testenv.Install(t, localstack.Stores), 18) }
