package system

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func (cluster *testCluster) getCampaign() load.Response {
	return cluster.issuer.Do(load.Request{Method: http.MethodGet, Path: load.CampaignPath(cluster.key), Token: testenv.SignToken("reader")})
}

func TestAHundredClaimsLeaveNineHundredOfAThousand(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1000})
	assert.Equal(t, map[int]int{201: 100}, cluster.claimConcurrently(32, generateStudents(100)).CountStatuses())
	assert.Equal(t, 900, cluster.getCampaign().Campaign().Remaining)
	cluster.waitForStatus("Open", 100, 900)
}

func TestTwentyThousandStudentsGetExactlyAHundredSeats(t *testing.T) {
	cluster := newTestCluster(t)
	second := cluster.StartIssuer(t)
	cluster.createCampaign(spec{Capacity: 100})

	result := cluster.claimConcurrently(128, generateStudents(20_000), second)

	require.Equal(t, map[int]int{201: 100, 409: 19_900}, result.CountStatuses())
	numbers, codes := map[int64]bool{}, map[string]bool{}
	for _, response := range result.Responses {
		if claim := response.Claim(); response.Status == http.StatusCreated {
			numbers[claim.Number], codes[claim.Code] = true, true
			assert.Equal(t, 1, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.claims WHERE student = $1 AND code = $2`, claim.Student, claim.Code))
		} else {
			require.Equal(t, campaign.SoldOut, response.Reason())
		}
	}
	assert.Len(t, numbers, 100)
	assert.Len(t, codes, 100)
	assert.Equal(t, 100, cluster.countGrantedClaims())
	cluster.waitForGate(100)
	cluster.waitForStatus("SoldOut", 100, 0)
	const ledgerRequestsMetric = "firstcome_ledger_requests_total"
	assert.Less(t, cluster.issuer.ReadMetric(t, ledgerRequestsMetric)+second.ReadMetric(t, ledgerRequestsMetric), 4000)
}

func TestConcurrentClaimsOfOneStudentGrantOneSeat(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 3})

	result := cluster.claimConcurrently(50, slices.Repeat([]string{"repeater"}, 50), cluster.StartIssuer(t))

	require.Equal(t, map[int]int{201: 1, 200: 49}, result.CountStatuses())
	claim := result.Responses[0].Claim()
	assert.Regexp(t, `^[0-9A-HJKMNP-TV-Z]{12}$`, claim.Code)
	for _, response := range result.Responses {
		assert.Equal(t, claim, response.Claim())
	}
	assert.Equal(t, map[int]int{201: 2, 409: 8}, cluster.claimConcurrently(4, generateStudents(10)).CountStatuses())
	assert.Equal(t, claim, cluster.requireResponse(http.MethodPut, "repeater", http.StatusOK, "").Claim())
}

func TestCancellingTwiceFreesOneSeatAndInvalidatesTheCode(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 2})
	cluster.requireResponse(http.MethodGet, "a", http.StatusNotFound, campaign.NoClaim)
	cluster.requireResponse(http.MethodDelete, "a", http.StatusNoContent, "")
	old := cluster.requireGrant("a")
	cluster.requireGrant("b")

	cluster.requireResponse(http.MethodDelete, "a", http.StatusNoContent, "")
	cluster.requireResponse(http.MethodDelete, "a", http.StatusNoContent, "")

	ended := cluster.requireResponse(http.MethodGet, "a", http.StatusOK, "").Claim()
	assert.Equal(t, campaign.Cancelled, ended.State)
	assert.Empty(t, ended.Code)
	cluster.requireGrant("c")
	cluster.requireRefusal("d", campaign.SoldOut)
	cluster.requireRefusal("a", campaign.SoldOut)

	cluster.requireResponse(http.MethodDelete, "b", http.StatusNoContent, "")
	assert.NotEqual(t, old, cluster.requireGrant("a"))
	assert.EqualValues(t, 4, cluster.requireResponse(http.MethodGet, "a", http.StatusOK, "").Claim().Number)
	assert.Equal(t, 1, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.claims WHERE code = $1 AND state = 'cancelled'`, old))
	cluster.waitForGate(2)
}

func TestFlushingRedisLosesNoSeat(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 100})
	require.Equal(t, map[int]int{201: 60}, cluster.claimConcurrently(16, generateStudents(60)).CountStatuses())
	cluster.waitForGate(60)

	require.NoError(t, cluster.Redis.FlushAll(t.Context()).Err())

	assert.Equal(t, map[int]int{200: 60, 201: 40, 409: 400}, cluster.claimConcurrently(32, generateStudents(500)).CountStatuses())
	cluster.waitForGate(100)
}

func TestAStaleGateCausesNoWrongRefusal(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 2})
	cluster.requireGrant("a")
	cluster.requireGrant("b")
	cluster.waitForGate(2)
	soldOutDump, err := cluster.Redis.Dump(t.Context(), gate.FormatKey(cluster.key)).Result()
	require.NoError(t, err)
	restoreGate := func(issued int) {
		cluster.waitForGate(issued)
		require.NoError(t, cluster.Redis.RestoreReplace(t.Context(), gate.FormatKey(cluster.key), time.Hour, soldOutDump).Err())
	}

	cluster.requireResponse(http.MethodDelete, "a", http.StatusNoContent, "")
	restoreGate(1)
	code := cluster.requireGrant("c")

	restoreGate(2)
	assert.Equal(t, code, cluster.requireResponse(http.MethodPut, "c", http.StatusOK, "").Claim().Code)

	restoreGate(2)
	cluster.requireRefusal("a", campaign.SoldOut)
	cluster.waitForGate(2)
}

func TestClaimsSucceedWhileRedisIsDown(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.RedisServer.Kill()
	cluster.createCampaign(spec{Capacity: 10})
	cluster.waitForCondition("Ready", true, "Applied")
	assert.Equal(t, map[int]int{201: 10, 409: 90}, cluster.claimConcurrently(8, generateStudents(100)).CountStatuses())

	require.NoError(t, cluster.RedisServer.Restart(t.Context()))
	cluster.waitForGate(10)
}

func TestALockedCampaignBlocksNoOther(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 10})
	lockedKey := cluster.key
	cluster.key.Name = "other"
	cluster.createCampaign(spec{Capacity: 1000})
	tx, err := cluster.SQL.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	_, err = tx.Exec(t.Context(), `SELECT FROM firstcome.campaigns WHERE name = $1 FOR UPDATE`, lockedKey.Name)
	require.NoError(t, err)

	blocked := make(chan load.Response, 1)
	go func() { blocked <- cluster.issuer.SendClaimRequest(http.MethodPut, lockedKey, "blocked") }()
	assert.Equal(t, map[int]int{201: 300}, cluster.claimConcurrently(4, generateStudents(300)).CountStatuses())
	assert.Equal(t, http.StatusServiceUnavailable, (<-blocked).Status)

	require.NoError(t, tx.Rollback(t.Context()))
	assert.Equal(t, http.StatusCreated, cluster.issuer.SendClaimRequest(http.MethodPut, lockedKey, "blocked").Status)
}
