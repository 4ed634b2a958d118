package system

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
)

// sleepUntil sleeps until PostgreSQL's clock reaches wakeTime.
func (cluster *testCluster) sleepUntil(wakeTime v1alpha1.Time) {
	_, err := cluster.SQL.Exec(cluster.Context(), `SELECT pg_sleep_until($1)`, testenv.Must(wakeTime.Parse()))
	require.NoError(cluster, err)
}

func (cluster *testCluster) readGateTTL() time.Duration {
	return cluster.Redis.TTL(cluster.Context(), gate.FormatKey(cluster.key)).Val()
}

func (cluster *testCluster) closeCampaign() {
	cluster.editSpec(func(s *spec) { s.ClosesAt = timeFromNow(-time.Millisecond) })
}

func TestACampaignOpensAndClosesOnTimeWithoutTheOperator(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5, OpensAt: timeFromNow(4 * time.Minute), ClosesAt: timeFromNow(2 * time.Hour)})
	cluster.waitForStatus("Scheduled", 0, 5)
	cluster.waitForGate(0)
	assert.InDelta(t, 3*time.Hour, cluster.readGateTTL(), float64(2*time.Minute))
	cluster.requireRefusal("early", campaign.NotOpen)

	opens, closes := timeFromNow(3*time.Second), timeFromNow(9*time.Second)
	cluster.editSpec(func(s *spec) { s.OpensAt, s.ClosesAt = opens, closes })
	cluster.stopOperator()
	cluster.sleepUntil(opens)
	claim := cluster.requireResponse(http.MethodPut, "first", http.StatusCreated, "").Claim()
	assert.False(t, claim.ClaimedAt.Before(testenv.Must(opens.Parse())))

	cluster.sleepUntil(closes)
	cluster.requireRefusal("late", campaign.Closed)
	cluster.requireResponse(http.MethodDelete, "first", http.StatusConflict, campaign.Closed)
	assert.Equal(t, claim, cluster.requireResponse(http.MethodPut, "first", http.StatusOK, "").Claim())

	cluster.startOperator()
	cluster.waitForStatus("Closed", 1, 4)
}

func TestAnOffsetIsHonouredAndADistantOpeningIsNotPreloaded(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5, OpensAt: "2999-03-02T10:00:00+09:00"})
	assert.Zero(t, cluster.Redis.Exists(t.Context(), gate.FormatKey(cluster.key)).Val())
	assert.Equal(t, 1, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.campaigns WHERE due_at = '2999-03-02 01:00:00Z'`))
	assert.Contains(t, cluster.getCampaign().Body, `"opensAt":"2999-03-02T01:00:00Z"`)
	assert.EqualValues(t, "2999-03-02T10:00:00+09:00", cluster.getObject().Spec.OpensAt)
}

func TestTheGateIsPreloadedFiveMinutesBeforeTheOpening(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 5, OpensAt: timeFromNow(5*time.Minute + 2*time.Second)})
	cluster.waitForGate(0)
	assert.InDelta(t, 24*time.Hour, cluster.readGateTTL(), float64(2*time.Minute))
}

func TestTheFinalCountsAreStoredAtTheClose(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 10})
	cluster.claimConcurrently(4, generateStudents(7))
	cluster.requireResponse(http.MethodDelete, generateStudents(1)[0], http.StatusNoContent, "")
	cluster.waitForCondition(v1alpha1.Reconciled, false, "NotClosed")

	cluster.editSpec(func(s *spec) { s.ClosesAt = timeFromNow(time.Second) })

	assert.Equal(t, "Final counts: 6 issued, 1 cancelled, 0 left waiting", cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree"))
	cluster.waitForStatus("Closed", 6, 4)
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	cluster.waitForEvent("Reconciled", "6 issued")
	assert.Equal(t, 6, cluster.QueryInt(t, `SELECT (state->'final'->>'issued')::int FROM firstcome.campaigns`))
}

func TestATamperedCounterIsReported(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 10})
	cluster.claimConcurrently(4, generateStudents(7))
	cluster.QueryInt(t, `UPDATE firstcome.campaigns SET issued = 5 RETURNING issued`)

	cluster.closeCampaign()

	assert.Contains(t, cluster.waitForCondition(v1alpha1.Reconciled, false, "CounterMismatch"), "hold 7 seats, but the counter says 5")
	cluster.waitForStatus("Closed", 7, 3)
	cluster.waitForEvent("CounterMismatch", "the counter says 5")

	cluster.QueryInt(t, `UPDATE firstcome.campaigns SET issued = 7 RETURNING issued`)
	cluster.editSpec(func(s *spec) { s.Title = "repaired" })
	cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree")
}

func TestATamperedGateIsReportedAndRebuilt(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 10})
	cluster.claimConcurrently(4, generateStudents(7))
	cluster.waitForGate(7)
	cluster.waitForStatus("Open", 7, 3)
	cluster.issuer.Stop()
	require.NoError(t, cluster.Redis.HSet(t.Context(), gate.FormatKey(cluster.key), "issued", 8).Err())

	cluster.closeCampaign()

	cluster.waitForEvent("GateMismatch", "Redis had 8 seats issued, but PostgreSQL has 7")
	cluster.waitForCondition(v1alpha1.Reconciled, true, "CountsAgree")
	cluster.waitForGate(7)
}

func TestARestartedOperatorMakesNoRedundantWrites(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 10})
	cluster.requireGrant("a")
	cluster.waitForStatus("Open", 1, 9)
	cluster.stopOperator()
	const rowVersion = `SELECT xmin::text::bigint + xmax::text::bigint FROM firstcome.campaigns`
	object, row := cluster.getObject().ResourceVersion, cluster.QueryInt(t, rowVersion)
	cluster.issuer.Stop()
	require.NoError(t, cluster.Redis.FlushAll(t.Context()).Err())

	stop := cluster.startOperator()
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Positive(c, cluster.readGateTTL()) })
	stop()

	assert.Equal(t, object, cluster.getObject().ResourceVersion)
	assert.Equal(t, row, cluster.QueryInt(t, rowVersion))
}
