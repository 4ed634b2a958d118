package localstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	binDirVariable   = "FIRSTCOME_BIN_DIR"
	cacheDirVariable = "FIRSTCOME_CACHE_DIR"

	// rootCacheDir is outside root's home, which PostgreSQL's account cannot enter.
	rootCacheDir    = "/var/cache/firstcome"
	installedMarker = ".installed"
	lockInterval    = 100 * time.Millisecond
)

// Package is a set of programs that are installed together.
type Package struct {
	specs    []string // pinned conda-forge builds
	programs []string
}

var (
	// Stores is PostgreSQL and Redis, with their clients.
	Stores = Package{
		specs:    []string{"postgresql=18.6", "redis-server=8.8.0"},
		programs: []string{"postgres", "initdb", "pg_basebackup", "psql", "redis-server", "redis-cli"},
	}
	// Kubernetes is what the kube package runs, and kubectl.
	Kubernetes = Package{
		specs:    []string{"etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3"},
		programs: []string{"etcd", "kube-apiserver", "kubectl"},
	}
	// Valkey is a replacement for Redis.
	Valkey = Package{
		specs:    []string{"valkey-server=9.1.0"},
		programs: []string{"valkey-server"},
	}
)

// Install makes the package's programs available and returns the directory that
// holds them: FIRSTCOME_BIN_DIR if that is set, or else one in the cache. It is
// safe to call from several processes at once. progress may be nil, and gets
// nothing if the package is installed already.
func Install(ctx context.Context, p Package, progress io.Writer) (bin string, err error) {
	if customDir := os.Getenv(binDirVariable); customDir != "" {
		if bin, err = filepath.Abs(customDir); err != nil {
			return "", err
		}
		if err := p.checkPrograms(bin); err != nil {
			return "", fmt.Errorf("%s: %w", binDirVariable, err)
		}
		return bin, nil
	}

	cache, err := cacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache directory (set %s): %w", cacheDirVariable, err)
	}
	prefix := filepath.Join(cache, strings.ReplaceAll(strings.Join(p.specs, "_"), "=", "-"))
	if !isInstalled(prefix) {
		if progress == nil {
			progress = io.Discard
		}
		if err := p.install(ctx, cache, prefix, progress); err != nil {
			return "", fmt.Errorf("install %s (or set %s to a directory that contains the programs): %w",
				strings.Join(p.specs, " "), binDirVariable, err)
		}
	}
	return filepath.Join(prefix, "bin"), nil
}

func (p Package) install(ctx context.Context, cache, prefix string, progress io.Writer) error {
	if err := makePublicDir(cache); err != nil {
		return err
	}
	// One lock for all packages, since they share micromamba and its downloads.
	lock := flock.New(filepath.Join(cache, "install.lock"))
	defer lock.Close()
	isLocked, err := lock.TryLock()
	if err == nil && !isLocked {
		fmt.Fprintf(progress, "Waiting for another installation into %s\n", cache)
		_, err = lock.TryLockContext(ctx, lockInterval)
	}
	if err != nil || isInstalled(prefix) {
		return err
	}

	fmt.Fprintf(progress, "Installing %s from conda-forge into %s\n", strings.Join(p.specs, " "), cache)
	// The programs embed their prefix, so it cannot be built elsewhere and renamed.
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	if err := createPrefix(ctx, cache, prefix, p.specs, progress); err != nil {
		return err
	}
	if err := p.checkPrograms(filepath.Join(prefix, "bin")); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(prefix, installedMarker), nil, 0o644)
}

func (p Package) checkPrograms(bin string) error {
	var missing []string
	for _, program := range p.programs {
		if _, err := exec.LookPath(filepath.Join(bin, program)); err != nil {
			missing = append(missing, program)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s lacks %s", bin, strings.Join(missing, ", "))
	}
	return nil
}

func isInstalled(prefix string) bool {
	_, err := os.Stat(filepath.Join(prefix, installedMarker))
	return err == nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv(cacheDirVariable); dir != "" {
		return filepath.Abs(dir)
	}
	if os.Geteuid() == 0 {
		return rootCacheDir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "firstcome"), err
}

// makePublicDir creates dir and its missing parents readable by all, whatever
// the umask. Directories that exist keep their permissions.
func makePublicDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePublicDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(dir, 0o755)
}
