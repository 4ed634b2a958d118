package dev

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"
)

const envFile = "env"

// loadSecret returns the directory's token secret, so that tokens stay valid across restarts.
func loadSecret(dir string) (string, error) {
	file := filepath.Join(dir, "token-secret")
	secret, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		secret = []byte(rand.Text() + rand.Text())
		err = renameio.WriteFile(file, secret, 0o600)
	}
	return string(secret), err
}

// writeEnvAndUsage writes the env file and prints the commands to try.
func writeEnvAndUsage(out io.Writer, dir, url, secret string, s *servers) error {
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := renameio.WriteFile(kubeconfig, s.cluster.Kubeconfig(), 0o600); err != nil {
		return err
	}
	bin, err := linkPrograms(dir, s.binDirectories)
	if err != nil {
		return err
	}
	var env strings.Builder
	// The shell that reads the file keeps its own PATH, which may differ from this process's.
	fmt.Fprintf(&env, "export PATH=%s:\"$PATH\"\n", shellescape.Quote(bin))
	for _, variable := range [][2]string{
		{"KUBECONFIG", kubeconfig},
		{"FIRSTCOME_URL", url},
		{"FIRSTCOME_POSTGRES", s.urls.Postgres},
		{"FIRSTCOME_REDIS", s.urls.Redis},
		{"FIRSTCOME_TOKEN_SECRET", secret},
	} {
		fmt.Fprintf(&env, "export %s=%s\n", variable[0], shellescape.Quote(variable[1]))
	}
	file := filepath.Join(dir, envFile)
	if err := renameio.WriteFile(file, []byte(env.String()), 0o600); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, `
firstcome is serving at %s. Sign in as any student on the sample's page:

  %[1]s/c/default/ai-lecture

Or, in another terminal:

  . %[2]s
  curl -X PUT -H "Authorization: Bearer $(firstcome token 20270001)" $FIRSTCOME_URL/v1/campaigns/default/ai-lecture/claim
  kubectl get couponcampaigns
  kubectl patch couponcampaign ai-lecture --type merge -p "{\"spec\":{\"closesAt\":\"$(date -u +%%FT%%TZ)\"}}"
  kubectl describe couponcampaign ai-lecture

The sample term has a credit limit, time conflicts and labs. Register for a lecture with its lab:

  curl -X PATCH -H "Authorization: Bearer $(firstcome token 20270001)" $FIRSTCOME_URL/v1/catalogs/default/sample-term/claims -d '{"add":["sample-cs101-01","sample-cs101-l1"]}'
  kubectl get campaigncatalogs

Ctrl-C stops everything. The data stays for the next start.
`, url, shellescape.Quote(file))
	return err
}

// linkPrograms creates a directory of symlinks to the client programs. Adding the servers' directories to PATH would shadow
// the user's openssl, tput and other programs.
func linkPrograms(dir string, binDirectories []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	links := map[string]string{"firstcome": self, "kubectl-firstcome": self, "kubectl_complete-firstcome": self}
	for _, name := range []string{"kubectl", "psql", "pg_dump", "pg_restore", "redis-cli"} {
		for _, bin := range binDirectories {
			if _, err := os.Stat(filepath.Join(bin, name)); err == nil {
				links[name] = filepath.Join(bin, name)
			}
		}
	}
	linkDirectory := filepath.Join(dir, "clients")
	err = os.MkdirAll(linkDirectory, 0o700)
	for name, target := range links {
		err = errors.Join(err, renameio.Symlink(target, filepath.Join(linkDirectory, name)))
	}
	return linkDirectory, err
}
