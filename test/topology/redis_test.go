package topology

import (
	"crypto/tls"
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
)

// Both have characters that a URL must encode.
const (
	dataPassword     = "data/p@ss+w#rd&?"
	sentinelPassword = "sentinel/p@ss+w#rd&?"
)

// node is a server that firstcome reaches by TLS. The test controls it through its plain port.
type node struct {
	*localstack.Redis
	tlsPort string
	admin   *redis.Client
}

func findFreePort(t *testing.T) string {
	t.Helper()
	port, err := localstack.FindFreePort()
	require.NoError(t, err)
	return strconv.Itoa(port)
}

func startNode(t *testing.T, cert certificate, o localstack.RedisOptions) *node {
	t.Helper()
	n := &node{tlsPort: findFreePort(t)}
	if o.Bin == "" {
		o.Bin = testenv.Install(t, localstack.Stores)
	}
	o.Dir, o.Password = t.TempDir(), dataPassword
	o.Args = append(o.Args, "--tls-port", n.tlsPort, "--tls-cert-file", cert.file, "--tls-key-file", cert.keyFile,
		"--tls-ca-cert-file", cert.file, "--tls-auth-clients", "no", "--tls-replication", "yes", "--repl-diskless-sync-delay", "0")
	var err error
	n.Redis, err = localstack.StartRedis(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(n.Kill)
	n.admin = redis.NewClient(&redis.Options{Addr: n.Addr(), Password: dataPassword})
	t.Cleanup(func() { _ = n.admin.Close() })
	return n
}

func formatTLSURL(password, port string, cert certificate, query url.Values) string {
	query.Set("ca_file", cert.file)
	u := url.URL{Scheme: "rediss", User: url.UserPassword("", password), Host: "127.0.0.1:" + port, RawQuery: query.Encode()}
	return u.String()
}

// requireUntrustedCertificateRejected checks that the certificate is verified, against ca_file or else the system roots.
func requireUntrustedCertificateRejected(t *testing.T, address string) {
	t.Helper()
	for _, caFile := range []string{newCertificate(t, t.TempDir()).file, ""} {
		u, err := url.Parse(address)
		require.NoError(t, err)
		query := u.Query()
		query.Set("ca_file", caFile)
		u.RawQuery = query.Encode()
		client, err := gate.NewClient(u.String())
		require.NoError(t, err)
		var verificationError *tls.CertificateVerificationError
		assert.ErrorAs(t, client.Get(t.Context(), "key").Err(), &verificationError)
		require.NoError(t, client.Close())
	}
}

func TestASingleRedis(t *testing.T) {
	cert := newCertificate(t, t.TempDir())
	address := formatTLSURL(dataPassword, startNode(t, cert, localstack.RedisOptions{}).tlsPort, cert, url.Values{})
	requireUntrustedCertificateRejected(t, address)
	newFixture(t, store.URLs{Redis: address}).runScenario(newKey("lecture"))
}

func TestValkey(t *testing.T) {
	cert := newCertificate(t, t.TempDir())
	server := startNode(t, cert, localstack.RedisOptions{Bin: testenv.Install(t, localstack.Valkey), Program: "valkey-server"})
	require.Contains(t, server.admin.Info(t.Context(), "server").Val(), "server_name:valkey")
	newFixture(t, store.URLs{Redis: formatTLSURL(dataPassword, server.tlsPort, cert, url.Values{})}).runScenario(newKey("lecture"))
}

const sentinelConfig = `port 0
tls-port %s
tls-cert-file %[2]q
tls-ca-cert-file %[2]q
tls-key-file %q
tls-auth-clients no
tls-replication yes
requirepass %q
sentinel monitor gates 127.0.0.1 %s 1
sentinel auth-pass gates %q
sentinel down-after-milliseconds gates 1000
sentinel failover-timeout gates 3000
`

func TestSentinelBeforeAndAfterAFailover(t *testing.T) {
	cert := newCertificate(t, t.TempDir())
	master := startNode(t, cert, localstack.RedisOptions{})
	replica := startNode(t, cert, localstack.RedisOptions{Args: []string{"--replicaof", "127.0.0.1", master.tlsPort}})
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Contains(c, master.admin.Info(t.Context(), "replication").Val(), "state=online")
	})
	query := url.Values{"master_name": {"gates"}, "password": {dataPassword}}
	port := findFreePort(t)
	testenv.StartSentinel(t, fmt.Sprintf(sentinelConfig, port, cert.file, cert.keyFile, sentinelPassword, master.tlsPort, dataPassword))
	client, err := gate.NewClient(formatTLSURL(sentinelPassword, port, cert, query))
	require.NoError(t, err)
	defer client.Close()
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.NoError(c, client.Ping(t.Context()).Err()) })
	requireUntrustedCertificateRejected(t, formatTLSURL(sentinelPassword, port, cert, query))

	// The first Sentinel in the URL is down.
	query.Set("addr", "127.0.0.1:"+port)
	s := newFixture(t, store.URLs{Redis: formatTLSURL(sentinelPassword, findFreePort(t), cert, query)})
	s.runScenario(newKey("before"))
	master.Kill()
	s.runScenario(newKey("after"))
	assert.EqualValues(t, 1, replica.admin.Exists(t.Context(), gate.FormatKey(newKey("after"))).Val())
}
