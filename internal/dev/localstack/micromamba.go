package localstack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	micromambaTag      = "2.9.0-0"
	micromambaReleases = "https://github.com/mamba-org/micromamba-releases/releases/download"

	downloadTimeout  = 10 * time.Minute
	maxDownloadBytes = 128 << 20
)

var condaPlatforms = map[string]string{
	"linux/amd64":  "linux-64",
	"linux/arm64":  "linux-aarch64",
	"darwin/amd64": "osx-64",
	"darwin/arm64": "osx-arm64",
}

// createPrefix has micromamba install specs into prefix.
func createPrefix(ctx context.Context, cache, prefix string, specs []string, progress io.Writer) error {
	micromamba, err := findMicromamba(ctx, cache, micromambaReleases, progress)
	if err != nil {
		return err
	}
	root := filepath.Join(cache, "mamba")
	err = runCommand(ctx, Command{
		// Its output is long, and ends in advice that does not apply here. A failure quotes the log.
		Log: filepath.Join(cache, "install.log"),
		// The umask lets PostgreSQL's account read what root installs.
		Path: "/bin/sh",
		Args: append([]string{
			"-c", `umask 022 && exec "$@"`, "sh",
			micromamba, "create", "--yes", "--no-rc", "--root-prefix", root, "--prefix", prefix,
			"--channel", "conda-forge", "--override-channels",
		}, specs...),
		// micromamba would otherwise list the prefix in the user's home, and
		// link to files in the user's own package cache.
		Env: []string{
			"HOME=" + root,
			"XDG_CACHE_HOME=" + filepath.Join(root, ".cache"),
			"CONDA_PKGS_DIRS=" + filepath.Join(root, "pkgs"),
		},
	})
	if err != nil {
		return fmt.Errorf("micromamba: %w", err)
	}
	return nil
}

// findMicromamba prefers the one on PATH, and otherwise keeps one in the cache.
func findMicromamba(ctx context.Context, cache, releases string, progress io.Writer) (string, error) {
	path := filepath.Join(cache, "micromamba-"+micromambaTag)
	for _, candidate := range []string{"micromamba", path} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	platform, ok := condaPlatforms[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok {
		return "", fmt.Errorf("no micromamba build is known for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	url := releases + "/" + micromambaTag + "/micromamba-" + platform
	fmt.Fprintf(progress, "Downloading %s\n", url)
	program, err := downloadVerified(ctx, url)
	if err != nil {
		return "", fmt.Errorf("cannot download micromamba; put one on your PATH: %w", err)
	}
	if err := os.WriteFile(path+".partial", program, 0o755); err != nil {
		return "", err
	}
	return path, os.Rename(path+".partial", path)
}

func downloadVerified(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	checksum, err := download(ctx, url+".sha256")
	if err != nil {
		return nil, err
	}
	content, err := download(ctx, url)
	if err != nil {
		return nil, err
	}
	// The digest may be followed by a file name.
	expected, _, _ := strings.Cut(strings.TrimSpace(string(checksum)), " ")
	if actual := fmt.Sprintf("%x", sha256.Sum256(content)); !strings.EqualFold(actual, expected) {
		return nil, fmt.Errorf("%s has the checksum %s, expected %.64q", url, actual, expected)
	}
	return content, nil
}

func download(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxDownloadBytes))
}
