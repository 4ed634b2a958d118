package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
)

// Must returns value, or panics if err is not nil. It is for test setup.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Install returns the directory that holds the executables of p.
func Install(t testing.TB, p localstack.Package) string {
	t.Helper()
	binDirectory, err := localstack.Install(t.Context(), p, os.Stderr)
	require.NoError(t, err)
	return binDirectory
}

// StartPostgres starts a dedicated server, which the test may pause, stop or reconfigure.
func StartPostgres(t testing.TB) *localstack.Postgres {
	t.Helper()
	server, err := localstack.StartPostgres(t.Context(), localstack.PostgresOptions{Bin: Install(t, localstack.Stores), Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

// StartSentinel runs a Redis Sentinel on loopback. It does not wait until it is ready.
func StartSentinel(t testing.TB, settings string) {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "sentinel.conf")
	require.NoError(t, os.WriteFile(config, []byte("bind 127.0.0.1\n"+settings), 0o600))
	process, err := localstack.Start(localstack.Command{
		Path: filepath.Join(Install(t, localstack.Stores), "redis-server"), Args: []string{config, "--sentinel"},
		// Redis exits if the inherited locale is not installed.
		Env: []string{"LC_ALL=C"}, Log: filepath.Join(dir, "sentinel.log"),
	})
	require.NoError(t, err)
	t.Cleanup(process.Kill)
}
