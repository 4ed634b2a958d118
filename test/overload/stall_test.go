//go:build all

package overload

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// readPeakMemory returns Linux's high-water mark of the resident set, which no sampling can miss.
func (p *process) readPeakMemory(t *testing.T) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.child.Pid()))
	require.NoError(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, err = fmt.Sscan(peak, &kibibytes)
	require.NoError(t, err)
	return kibibytes << 10
}

// This test asserts latencies, so it must run alone.
func TestTenThousandConnectionsOnAStalledPostgreSQL(t *testing.T) {
	const connectionCount = 10_000
	postgres, stack := startDedicatedPostgres(t)
	issuer := startReadyIssuer(t, stack.URLs)
	require.Equal(t, http.StatusCreated, issuer.SendClaimRequest(http.MethodPut, lecture, "before").Status)

	postgres.Pause()
	generator := startLoad(t, connectionCount, func(n int64) load.Response {
		request := newClaimRequest(lecture, formatStudentID(n))
		// Each of these waits in another queue than a claim does.
		switch n % 20 {
		case 0:
			request.Method = http.MethodGet
		case 1:
			request.Method, request.Path = http.MethodGet, load.CampaignPath(lecture)
		case 2:
			request.Method, request.Path = http.MethodGet, "/v1/campaigns"
		}
		return issuer.Do(request)
	})
	generator.waitForResponses(t, 4*connectionCount)
	assert.GreaterOrEqual(t, issuer.ReadMetric(t, "process_open_fds"), connectionCount)
	assert.True(t, issuer.isReady())

	postgres.Resume()
	resumed := time.Now()
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.NotEmpty(c, issuer.SendClaimRequest(http.MethodPut, lecture, "after").Claim().Code)
	})
	recovery := time.Since(resumed)
	generator.waitForResponses(t, 4*connectionCount)
	result := generator.stop()

	var slowest time.Duration
	for _, response := range result.Responses {
		require.NoError(t, response.Err)
		slowest = max(slowest, response.Duration)
	}
	statuses, peak := result.CountStatuses(), issuer.readPeakMemory(t)
	t.Logf("peak %d MiB, slowest response %s, a seat %s after the stall, statuses %v", peak/mebibyte, slowest, recovery, statuses)
	assert.Less(t, peak, 512*mebibyte)
	assert.Less(t, slowest, 5*time.Second)
	assert.Greater(t, statuses[http.StatusCreated], connectionCount)
	for status := range statuses {
		assert.Contains(t, []int{http.StatusOK, http.StatusCreated, http.StatusNotFound, http.StatusServiceUnavailable}, status)
	}
}
