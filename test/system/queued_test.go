package system

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/kafka"
	"github.com/firstcome/firstcome/internal/testenv"
)

// newQueuedCluster creates a Queued campaign, and waits until its first claim has been consumed and granted.
func newQueuedCluster(t *testing.T, s spec) *testCluster {
	t.Helper()
	cluster := newTestCluster(t, func(stack *testenv.Stack) { stack.URLs.Kafka = testenv.NewKafkaTopic(t) })
	s.Mode = v1alpha1.Queued
	cluster.createCampaign(s)
	// Until the issuer has read PostgreSQL's clock and found its topic, claims bypass the queue or get a 503.
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		cluster.issuer.SendClaimRequest(http.MethodDelete, cluster.key, "first")
		assert.Equal(c, http.StatusAccepted, cluster.issuer.SendClaimRequest(http.MethodPut, cluster.key, "first").Status)
	})
	cluster.waitForClaimState("first", campaign.Granted)
	return cluster
}

// waitForClaimState waits until the student's claim has state, and returns its reason.
func (cluster *testCluster) waitForClaimState(student string, state campaign.ClaimState) (reason campaign.Reason) {
	cluster.Helper()
	testenv.WaitUntil(cluster, func(c *assert.CollectT) {
		claim := cluster.issuer.SendClaimRequest(http.MethodGet, cluster.key, student).Claim()
		assert.Equal(c, state, claim.State)
		reason = claim.Reason
	})
	return reason
}

// lockCampaignRow locks the campaign's row, to simulate a slow database.
func (cluster *testCluster) lockCampaignRow() (unlock func()) {
	tx := testenv.Must(cluster.SQL.Begin(cluster.Context()))
	testenv.Must(tx.Exec(cluster.Context(), `SELECT FROM firstcome.campaigns FOR UPDATE`))
	unlock = func() { _ = tx.Rollback(cluster.Context()) }
	cluster.Cleanup(unlock)
	return unlock
}

func TestAQueuedCampaignIsNotReadyWithoutKafka(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.createCampaign(spec{Capacity: 1, Mode: v1alpha1.Queued})
	assert.Contains(t, cluster.waitForCondition(v1alpha1.Ready, false, "KafkaNotConfigured"), "FIRSTCOME_KAFKA")
	cluster.requireResponse(http.MethodPut, "a", http.StatusNotFound, campaign.NotFound)
	cluster.deleteCampaign()
}

func TestFewClaimsBeyondTheCapacityAreEnqueued(t *testing.T) {
	cluster := newQueuedCluster(t, spec{Capacity: 100})

	statuses := cluster.claimConcurrently(64, generateStudents(3000)).CountStatuses()

	assert.Equal(t, 3000, statuses[202]+statuses[409]+statuses[201], statuses)
	assert.Less(t, statuses[202], 500)
	cluster.waitForStatus("SoldOut", 100, 0)
	assert.Equal(t, 100, cluster.countGrantedClaims())
	cluster.waitForGate(100)
	cluster.requireResponse(http.MethodPut, "first", http.StatusOK, "")
}

func TestQueuedClaimsSurviveAStalledLedgerAndTheClose(t *testing.T) {
	cluster := newQueuedCluster(t, spec{Capacity: 2})
	cluster.waitForGate(1)
	closes := timeFromNow(12 * time.Second)
	cluster.editSpec(func(s *spec) { s.ClosesAt = closes })
	cluster.getCampaign()
	unlock := cluster.lockCampaignRow()

	for _, student := range []string{"second", "third"} {
		assert.Equal(t, campaign.Pending, cluster.requireResponse(http.MethodPut, student, http.StatusAccepted, "").Claim().State)
	}
	assert.Equal(t, campaign.Pending, cluster.requireResponse(http.MethodGet, "second", http.StatusOK, "").Claim().State)
	assert.Equal(t, campaign.Pending, cluster.requireResponse(http.MethodPut, "second", http.StatusAccepted, "").Claim().State)
	cluster.requireResponse(http.MethodDelete, "second", http.StatusServiceUnavailable, "Unavailable")
	cluster.sleepUntil(closes)
	unlock()

	cluster.waitForClaimState("second", campaign.Granted)
	assert.Equal(t, campaign.SoldOut, cluster.waitForClaimState("third", campaign.Refused))
	cluster.requireRefusal("fourth", campaign.Closed)
	cluster.waitForStatus("Closed", 2, 0)
	assert.Equal(t, 1, cluster.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE events::text LIKE '%"closing"%'`))
}

func TestDeletionWaitsForTheQueue(t *testing.T) {
	cluster := newQueuedCluster(t, spec{Capacity: 2})
	cluster.issuer.Stop()
	require.NoError(t, admin.Delete(t.Context(), cluster.newObject()))
	cluster.waitForStatus("Closing", 1, 1)
	cluster.StartIssuer(t)
	cluster.waitForDeletion()
}

func TestALateRecordIsNotAppliedToARecreatedCampaign(t *testing.T) {
	cluster := newQueuedCluster(t, spec{Capacity: 5, DeletionPolicy: v1alpha1.Delete})
	old, _, err := cluster.Ledger.Load(t.Context(), cluster.key)
	require.NoError(t, err)
	cluster.deleteCampaign()
	cluster.createCampaign(spec{Capacity: 5, Mode: v1alpha1.Queued})
	producer := testenv.Must(kafka.Open(cluster.URLs.Kafka))
	defer producer.Close()

	testenv.Must(producer.Produce([]kafka.Record{{Key: cluster.key, CampaignID: old.ID, Student: "stale", AdmittedAt: time.Now(), Seq: 1}}, testenv.DefaultTimeout))

	cluster.getCampaign()
	cluster.requireResponse(http.MethodPut, "behind", http.StatusAccepted, "")
	cluster.waitForClaimState("behind", campaign.Granted)
	cluster.requireResponse(http.MethodGet, "stale", http.StatusNotFound, campaign.NoClaim)
}
