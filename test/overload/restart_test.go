package overload

import (
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/tool/load"
)

// balancer does what a Kubernetes Service does: it sends new connections to the
// issuers that were last seen ready, leaves open ones alone, and never retries.
type balancer struct {
	net.Listener
	mu        sync.Mutex
	backends  []*process
	pickCount int
}

func newBalancer(t *testing.T) *balancer {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	b := &balancer{Listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go b.forward(client)
		}
	}()
	return b
}

// addBackend routes connections to p until its readiness probe fails.
func (b *balancer) addBackend(p *process) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backends = append(b.backends, p)
	go func() {
		for p.isReady() {
			time.Sleep(100 * time.Millisecond)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.backends = slices.DeleteFunc(b.backends, func(other *process) bool { return other == p })
	}()
}

func (b *balancer) pickBackend() (address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.backends) == 0 {
		return ""
	}
	b.pickCount++
	return b.backends[b.pickCount%len(b.backends)].address
}

func (b *balancer) forward(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", b.pickBackend())
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func TestARollingRestartFailsNoRequest(t *testing.T) {
	const drain = "FIRSTCOME_DRAIN=2s"
	stack, b := newLectureStack(t, 1_000_000), newBalancer(t)
	old := []*process{startReadyIssuer(t, stack.URLs, drain), startReadyIssuer(t, stack.URLs, drain)}
	for _, p := range old {
		b.addBackend(p)
	}
	client, err := load.NewClient("http://" + b.Addr().String())
	require.NoError(t, err)
	defer client.Close()
	generator := startLoad(t, 32, func(n int64) load.Response { return client.Do(newClaimRequest(lecture, formatStudentID(n))) })

	for _, p := range old {
		generator.waitForResponses(t, 500)
		require.Positive(t, p.ReadMetric(t, "firstcome_requests_total"))
		b.addBackend(startReadyIssuer(t, stack.URLs, drain))
		require.NoError(t, p.child.Stop())
		require.NoError(t, p.child.Wait())
	}
	generator.waitForResponses(t, 500)

	result := generator.stop()
	for _, response := range result.Responses {
		require.NoError(t, response.Err)
	}
	t.Logf("%d requests", len(result.Responses))
	assert.Equal(t, map[int]int{http.StatusCreated: len(result.Responses)}, result.CountStatuses())
	assert.Equal(t, len(result.Responses), stack.QueryInt(t, `SELECT count(*) FROM firstcome.claims WHERE state = 'granted'`))
}
