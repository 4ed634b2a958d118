// Package overload tests issuers under excess load, invalid requests and restarts under load.
package overload

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const mebibyte = 1 << 20

var (
	binary  string
	lecture = campaign.Key{Namespace: "default", Name: "lecture"}
)

func TestMain(m *testing.M) {
	testenv.Main(func() int {
		dir, err := os.MkdirTemp("", "firstcome-test-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		if binary, err = testenv.BuildBinaryInto(context.Background(), dir); err != nil {
			panic(err)
		}
		return m.Run()
	})
}

// process is an issuer run by the real command.
type process struct {
	*testenv.Issuer
	child        *localstack.Process
	address, log string
}

// startIssuerProcess starts an issuer with the default settings, overridden by env.
func startIssuerProcess(t *testing.T, urls store.URLs, env ...string) *process {
	t.Helper()
	p := &process{address: testenv.FindFreeAddress(t), log: filepath.Join(t.TempDir(), "issuer.log")}
	metrics := testenv.FindFreeAddress(t)
	client, err := load.NewClient("http://" + p.address)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	p.Issuer = &testenv.Issuer{Client: client, URL: "http://" + p.address, MetricsURL: "http://" + metrics}
	p.child, err = localstack.Start(localstack.Command{Path: binary, Args: []string{"issuer"}, Log: p.log, Env: append([]string{
		"FIRSTCOME_POSTGRES=" + urls.Postgres, "FIRSTCOME_REDIS=" + urls.Redis, "FIRSTCOME_TOKEN_SECRET=" + testenv.Auth.Secret,
		"FIRSTCOME_LISTEN=" + p.address, "FIRSTCOME_METRICS_LISTEN=" + metrics,
	}, env...)})
	require.NoError(t, err)
	t.Cleanup(p.child.Kill)
	return p
}

// startReadyIssuer starts an issuer process and waits until it is ready.
func startReadyIssuer(t *testing.T, urls store.URLs, env ...string) *process {
	t.Helper()
	p := startIssuerProcess(t, urls, env...)
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.True(c, p.isReady()) })
	return p
}

func (p *process) isReady() bool {
	return p.Do(load.Request{Method: http.MethodGet, Path: "/readyz"}).Status == http.StatusOK
}

func (p *process) readLog(t require.TestingT) string {
	output, err := os.ReadFile(p.log)
	require.NoError(t, err)
	return string(output)
}

func newLectureStack(t *testing.T, capacity int) *testenv.Stack {
	t.Helper()
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: capacity})
	return stack
}

// startDedicatedPostgres returns a dedicated server that has the lecture campaign.
func startDedicatedPostgres(t *testing.T) (*localstack.Postgres, *testenv.Stack) {
	t.Helper()
	postgres, stack := testenv.StartPostgres(t), testenv.NewWithoutSchema(t)
	stack.URLs.Postgres = postgres.URL()
	stores, err := stack.URLs.Open()
	require.NoError(t, err)
	defer stores.Close()
	require.NoError(t, stores.Ledger.Migrate(t.Context()))
	_, err = stores.ApplySpec(t.Context(), lecture, campaign.Spec{Capacity: 1_000_000})
	require.NoError(t, err)
	return postgres, &testenv.Stack{URLs: stack.URLs, RedisServer: stack.RedisServer}
}

func newClaimRequest(key campaign.Key, student string) load.Request {
	return testenv.NewClaimRequests(key, []string{student})[0]
}

// loadGenerator sends requests without pause until it is stopped.
type loadGenerator struct {
	responseCount atomic.Int64
	// stop returns every response, without its body.
	stop func() load.Result
}

// startLoad calls send from connectionCount goroutines, with n counting from 1.
func startLoad(t *testing.T, connectionCount int, send func(n int64) load.Response) *loadGenerator {
	ctx, cancel := context.WithTimeout(t.Context(), 2*testenv.DefaultTimeout)
	c, responses := &loadGenerator{}, make([][]load.Response, connectionCount)
	var sent atomic.Int64
	var senders sync.WaitGroup
	for i := range connectionCount {
		senders.Go(func() {
			for ctx.Err() == nil {
				response := send(sent.Add(1))
				response.Body = ""
				responses[i] = append(responses[i], response)
				c.responseCount.Add(1)
			}
		})
	}
	c.stop = sync.OnceValue(func() (result load.Result) {
		cancel()
		senders.Wait()
		for _, batch := range responses {
			result.Responses = append(result.Responses, batch...)
		}
		return result
	})
	t.Cleanup(func() { c.stop() })
	return c
}

// waitForResponses waits for count more responses.
func (c *loadGenerator) waitForResponses(t *testing.T, count int64) {
	t.Helper()
	expectedCount := c.responseCount.Load() + count
	testenv.WaitUntil(t, func(collect *assert.CollectT) { assert.GreaterOrEqual(collect, c.responseCount.Load(), expectedCount) })
}

func formatStudentID(n int64) string { return fmt.Sprint("student-", n) }
