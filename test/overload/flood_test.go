package overload

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestRateLimitIsPerStudentNotPerAddress(t *testing.T) {
	const otherStudentCount = 1000
	p := startReadyIssuer(t, newLectureStack(t, otherStudentCount+1).URLs)
	startTime, request := time.Now(), newClaimRequest(lecture, "repeater")
	generator := startLoad(t, 16, func(int64) load.Response { return p.Do(request) })
	generator.waitForResponses(t, 1000)

	requests := testenv.NewClaimRequests(lecture, testenv.GenerateStudents("student-", otherStudentCount))
	assert.Equal(t, map[int]int{http.StatusCreated: otherStudentCount}, testenv.SendConcurrently(t.Context(), 32, requests, p.Issuer).CountStatuses())

	result := generator.stop()
	served := len(result.Responses) - result.CountStatuses()[http.StatusTooManyRequests]
	// Another student that hashes to the same limiter slot resets the limited student's burst.
	const burst, bursts = 10 * issuer.DefaultRateLimit, 3
	assert.LessOrEqual(t, served, bursts*burst+int(time.Since(startTime).Seconds()+1)*issuer.DefaultRateLimit)
	// The others are not slowed, because rate-limited requests enter no queue.
	assert.LessOrEqual(t, p.ReadMetric(t, "firstcome_ledger_requests_total"), otherStudentCount+served)
}

func (p *process) countSeries(t *testing.T) (n int) {
	t.Helper()
	for _, family := range testenv.ScrapeMetrics(t, p.MetricsURL) {
		n += len(family.GetMetric())
	}
	return n
}

func (p *process) countBatches(t *testing.T) (n int) {
	t.Helper()
	for _, metric := range testenv.ScrapeMetrics(t, p.MetricsURL)["firstcome_batch_size"].GetMetric() {
		if metric.GetLabel()[0].GetValue() != "admit" {
			n += int(metric.GetHistogram().GetSampleCount())
		}
	}
	return n
}

// measureLiveHeap has the issuer collect its garbage first.
func (p *process) measureLiveHeap(t *testing.T) int {
	t.Helper()
	monitoring, err := load.NewClient(p.MetricsURL)
	require.NoError(t, err)
	defer monitoring.Close()
	for range 2 { // Pools are emptied by the second collection.
		require.Equal(t, http.StatusOK, monitoring.Do(load.Request{Method: http.MethodGet, Path: "/debug/pprof/heap?gc=1"}).Status)
	}
	return p.ReadMetric(t, "go_memstats_heap_alloc_bytes")
}

func TestUnknownCampaignNamesLeakNoResources(t *testing.T) {
	const nameCount = 20_000
	stack := newLectureStack(t, 1)
	p := startReadyIssuer(t, stack.URLs, "FIRSTCOME_RATE_LIMIT=0", "FIRSTCOME_PPROF=true")
	token, padding := testenv.SignToken("curious"), strings.Repeat("x", 50)
	sendUnknownNames := func(from, to int) {
		var requests []load.Request
		for n := from; n < to; n++ {
			key := campaign.Key{Namespace: fmt.Sprint(padding, n), Name: fmt.Sprint(padding, n)}
			variants := []load.Request{
				{Method: http.MethodPut, Path: load.ClaimPath(key), Token: token},
				{Method: http.MethodGet, Path: load.ClaimPath(key), Token: token},
				{Method: http.MethodDelete, Path: load.ClaimPath(key), Token: token},
				{Method: http.MethodGet, Path: load.CampaignPath(key), Token: token},
				{Method: http.MethodPut, Path: fmt.Sprintf("/v1/campaigns/default/%%00%%ff%d/claim", n), Token: token},
				{Method: fmt.Sprint("METHOD", n), Path: "/" + key.String()},
			}
			requests = append(requests, variants[n%len(variants)])
		}
		require.Equal(t, map[int]int{http.StatusNotFound: to - from}, testenv.SendConcurrently(t.Context(), 128, requests, p.Issuer).CountStatuses())
	}
	sendUnknownNames(0, 2000)
	series, heap, batches := p.countSeries(t), p.measureLiveHeap(t), p.countBatches(t)

	sendUnknownNames(2000, 2000+nameCount)

	heapGrowth, reads := p.measureLiveHeap(t)-heap, p.countBatches(t)-batches
	t.Logf("%d names: the heap grew by %d KiB, in %d batches", nameCount, heapGrowth>>10, reads)
	assert.Equal(t, series, p.countSeries(t))
	assert.Less(t, heapGrowth, 2*mebibyte)
	assert.Less(t, reads, nameCount*4/6, "four of six request variants need a lookup, and lookups are batched")
	assert.Zero(t, p.ReadMetric(t, "firstcome_ledger_requests_total"))
	assert.Equal(t, 1, stack.QueryInt(t, `SELECT count(*) FROM firstcome.campaigns`))
	// At most one batch of lookups is in flight, regardless of the request count.
	assert.LessOrEqual(t, stack.QueryInt(t, `SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'firstcome'`), 6)
	assert.Empty(t, stack.Redis.Keys(t.Context(), "*"+padding+"*").Val())
	assert.NotContains(t, p.readLog(t), padding)
	assert.Equal(t, http.StatusCreated, p.SendClaimRequest(http.MethodPut, lecture, "a").Status)
}
