package issuer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestNoResponseDependsOnACommitThatTheStandbyLacks(t *testing.T) {
	stack := testenv.NewWithOwnPostgres(t)
	i := stack.StartIssuer(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 1})
	stack.RequireAbsentStandby(t)

	// The commit's wait is cancelled, which leaves its seat visible in the ledger and later in the gate.
	require.Equal(t, http.StatusServiceUnavailable, i.SendClaimRequest(http.MethodPut, lecture, "a").Status)
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		contents, _ := stack.Gate.ReadOne(t.Context(), lecture)
		assert.Equal(c, 1, contents.Issued)
	})

	assert.Equal(t, http.StatusServiceUnavailable, i.SendClaimRequest(http.MethodPut, lecture, "b").Status)
	assert.Equal(t, http.StatusServiceUnavailable, i.SendClaimRequest(http.MethodGet, lecture, "a").Status)
	assert.Equal(t, http.StatusServiceUnavailable, i.Do(load.Request{Method: http.MethodGet, Path: claimsPath, Token: staffToken}).Status, "the export")

	// A wait that someone else cancels ends in a COMMIT that succeeds, with only a warning.
	status := make(chan int, 1)
	go func() { status <- i.SendClaimRequest(http.MethodPut, lecture, "a").Status }()
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		_, err := stack.SQL.Exec(t.Context(), `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		assert.NoError(c, err)
		assert.Len(c, status, 1)
	})
	assert.Equal(t, http.StatusServiceUnavailable, <-status)
}
