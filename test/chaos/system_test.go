package chaos

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/kube"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// system is an installation that lasts through all rounds. PostgreSQL is behind
// a proxy and Redis behind a Sentinel, so that either can be replaced.
type system struct {
	dir, binDirectory, binary string
	env                       []string

	postgres *localstack.Postgres
	// postgresDirs has the primary's directory, and then any successor's.
	postgresDirs []string
	proxy        *toxiproxy.Proxy
	redis        *localstack.Redis
	sentinel     *redis.SentinelClient
	kafka        *kfake.Cluster
	kafkaOptions []kfake.Opt
	cluster      client.Client

	operator, notifier *process
	issuers            []*process
	receiver           *receiver
	// codes are those of all rounds.
	codes map[string]bool
	// logs names, by the path of its log, each process that has run.
	logs map[string]string

	// These clients use the same proxy and Sentinel as the roles.
	stores *store.Stores
	sql    *pgxpool.Pool
}

func startSystem(t *testing.T) *system {
	t.Helper()
	operator.UseSlog()
	s := &system{dir: t.TempDir(), binary: testenv.BuildBinary(t), binDirectory: testenv.Install(t, localstack.Stores)}
	s.codes, s.logs = map[string]bool{}, map[string]string{}
	cluster := testenv.Must(kube.Start(kube.Options{
		Bin: testenv.Install(t, localstack.Kubernetes), Dir: s.newDir(), CRDs: [][]byte{config.CRD},
	}))
	t.Cleanup(func() { _ = cluster.Stop() })
	s.cluster = testenv.Must(client.New(cluster.Config(), client.Options{Scheme: testenv.Must(operator.NewScheme())}))
	kubeconfig := filepath.Join(s.dir, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, cluster.Kubeconfig(), 0o600))

	urls := store.URLs{Postgres: s.startPostgres(t), Redis: s.startRedis(t), Kafka: s.startKafka(t)}
	s.stores, s.sql = testenv.Must(urls.Open()), testenv.Must(pgxpool.New(context.Background(), urls.Postgres))
	t.Cleanup(s.stores.Close)
	t.Cleanup(s.sql.Close)
	s.env = []string{
		"KUBECONFIG=" + kubeconfig, "FIRSTCOME_POSTGRES=" + urls.Postgres, "FIRSTCOME_REDIS=" + urls.Redis,
		"FIRSTCOME_TOKEN_SECRET=" + testenv.Auth.Secret, "FIRSTCOME_RATE_LIMIT=0", "FIRSTCOME_KAFKA=" + urls.Kafka,
		"FIRSTCOME_WEBHOOK=" + s.startReceiver(t), "FIRSTCOME_WEBHOOK_SECRET=" + testenv.WebhookSecret,
		// Leader election would hide stale leaders, and add its lease duration to each recovery.
		"FIRSTCOME_LEADER_ELECT=false",
	}
	s.operator = s.startProcess(t, "operator", "operator")
	s.notifier = s.startProcess(t, "notifier", "notifier")
	for n := range 3 {
		s.issuers = append(s.issuers, s.startProcess(t, fmt.Sprint("issuer-", n), "issuer"))
	}
	return s
}

func (s *system) newDir() string { return testenv.Must(os.MkdirTemp(s.dir, "")) }

// process is a role that can be started again at the same address.
type process struct {
	*localstack.Process
	name, url string
	command   localstack.Command
	client    *load.Client
}

func (s *system) startProcess(t *testing.T, name, role string) *process {
	t.Helper()
	address := testenv.FindFreeAddress(t)
	args := []string{role, "--metrics-listen", address}
	if role == "issuer" {
		args = []string{role, "--listen", address, "--metrics-listen="}
	}
	p := &process{name: name, url: "http://" + address, client: testenv.Must(load.NewClient("http://" + address)), command: localstack.Command{
		Path: s.binary, Args: args, Env: append([]string{"PGAPPNAME=" + name}, s.env...), Log: filepath.Join(s.newDir(), "log"),
	}}
	s.logs[p.command.Log] = name
	p.start(t)
	t.Cleanup(func() {
		p.Kill()
		if lines := strings.Split(string(testenv.Must(os.ReadFile(p.command.Log))), "\n"); t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, strings.Join(lines[max(0, len(lines)-10):], "\n"))
		}
	})
	p.waitUntilReady(t)
	return p
}

func (p *process) start(t *testing.T) {
	t.Helper()
	var err error
	p.Process, err = localstack.Start(p.command)
	require.NoError(t, err)
}

func (p *process) waitUntilReady(t *testing.T) {
	t.Helper()
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, http.StatusOK, p.client.Do(load.Request{Method: http.MethodGet, Path: "/readyz"}).Status)
	})
}
