package localstack

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInstallUsesCustomBinDirectory(t *testing.T) {
	customDir := t.TempDir()
	t.Setenv(binDirVariable, customDir)
	_, err := Install(t.Context(), Valkey, nil)
	require.ErrorContains(t, err, "lacks valkey-server")

	require.NoError(t, os.WriteFile(filepath.Join(customDir, "valkey-server"), nil, 0o755))
	assert.Equal(t, customDir, mustInstall(t, Valkey))
}

// stubMicromamba counts its runs, and fails halfway through the first.
const stubMicromamba = `#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && cp "$0" "$2/bin/valkey-server"
echo run >>"$0.runs"
[ $(wc -l <"$0.runs") -gt 1 ] || { touch "$2/debris"; echo disk full; exit 1; }
`

func TestInstallRetriesFailedRunOnceForAllCallers(t *testing.T) {
	stub, cache := filepath.Join(t.TempDir(), "micromamba"), filepath.Join(t.TempDir(), "cache")
	require.NoError(t, os.WriteFile(stub, []byte(stubMicromamba), 0o755))
	t.Setenv("PATH", filepath.Dir(stub)+":"+os.Getenv("PATH"))
	t.Setenv(binDirVariable, "")
	t.Setenv(cacheDirVariable, cache)
	defer syscall.Umask(syscall.Umask(0o077))

	var progress strings.Builder
	_, err := Install(t.Context(), Valkey, &progress)
	require.ErrorContains(t, err, "disk full")
	assert.Regexp(t, "^Installing valkey.*\n$", progress.String())

	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			_, err := Install(t.Context(), Valkey, nil)
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	runs, err := os.ReadFile(stub + ".runs")
	require.NoError(t, err)
	assert.Equal(t, "run\nrun\n", string(runs))

	bin := mustInstall(t, Valkey)
	assert.NoFileExists(t, filepath.Join(filepath.Dir(bin), "debris"))
	for _, dir := range []string{cache, bin} {
		info, err := os.Stat(dir)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o755), info.Mode().Perm(), "other accounts can read %s", dir)
	}
}

func TestMicromambaIsKeptOnlyIfItsChecksumMatches(t *testing.T) {
	const program = "#!/bin/sh\n"
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(program)))
	t.Setenv("PATH", t.TempDir())

	for name, test := range map[string]struct{ checksum, expectedError string }{
		"a bare digest":            {checksum: digest + "\n"},
		"a digest and a file name": {checksum: digest + "  micromamba\n"},
		"another file's digest":    {checksum: strings.Repeat("0", 64), expectedError: "has the checksum"},
		"no checksum":              {expectedError: "404"},
	} {
		t.Run(name, func(t *testing.T) {
			releases := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Contains(t, r.URL.Path, "/"+micromambaTag+"/micromamba-")
				switch {
				case !strings.HasSuffix(r.URL.Path, ".sha256"):
					fmt.Fprint(w, program)
				case test.checksum == "":
					http.NotFound(w, r)
				default:
					fmt.Fprint(w, test.checksum)
				}
			}))
			defer releases.Close()
			cache := t.TempDir()

			path, err := findMicromamba(t.Context(), cache, releases.URL, io.Discard)
			if test.expectedError != "" {
				require.ErrorContains(t, err, test.expectedError)
				entries, err := os.ReadDir(cache)
				require.NoError(t, err)
				assert.Empty(t, entries)
				return
			}
			require.NoError(t, err)
			releases.Close()
			secondResult, err := findMicromamba(t.Context(), cache, releases.URL, io.Discard)
			require.NoError(t, err, "it is downloaded once")
			assert.Equal(t, path, secondResult)
		})
	}
}
