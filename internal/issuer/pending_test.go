package issuer_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

// executeSQL runs a statement that bypasses the ledger.
func (f *fixture) executeSQL(sql string) {
	f.Helper()
	_, err := f.SQL.Exec(f.Context(), sql)
	require.NoError(f, err)
}

// stallConsumer fails every commit that applies a Kafka record, and no other.
func (f *fixture) stallConsumer() (resume func()) {
	f.executeSQL(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''stalled''; END';
		CREATE TRIGGER stall BEFORE UPDATE ON firstcome.campaigns FOR EACH ROW
		WHEN (NEW.state->>'applied' IS DISTINCT FROM OLD.state->>'applied') EXECUTE FUNCTION fail()`)
	return func() { f.executeSQL(`DROP FUNCTION fail CASCADE`) }
}

func TestTheQueueKeepsItsOrderAndItsPendingClaimsWithoutRedis(t *testing.T) {
	for name, loseRedis := range map[string]func(*fixture){
		"flushed": func(f *fixture) { require.NoError(f, f.Redis.FlushAll(f.Context()).Err()) },
		"killed":  func(f *fixture) { f.RedisServer.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, campaign.Spec{Capacity: 4, Queued: true})
			other := f.startIssuer()
			f.requireClaimOutcome("granted", "holder")
			resume := f.stallConsumer()
			for _, student := range []string{"a", "b", "c"} {
				require.Equal(t, campaign.Pending, f.issuer.SendClaimRequest(http.MethodPut, lecture, student).Claim().State)
			}

			loseRedis(f)

			for _, student := range []string{"d", "e"} {
				assert.Equal(t, campaign.Pending, other.SendClaimRequest(http.MethodPut, lecture, student).Claim().State)
			}
			assert.Equal(t, campaign.Pending, other.SendClaimRequest(http.MethodGet, lecture, "a").Claim().State)
			assert.Equal(t, campaign.IsPending, other.SendClaimRequest(http.MethodDelete, lecture, "a").Reason())
			assert.Equal(t, campaign.NoClaim, other.SendClaimRequest(http.MethodGet, lecture, "nobody").Reason())
			assert.Equal(t, campaign.Granted, other.SendClaimRequest(http.MethodPut, lecture, "holder").Claim().State)
			resume()
			testenv.WaitUntil(t, func(c *assert.CollectT) {
				assert.Equal(c, campaign.Refused, other.SendClaimRequest(http.MethodGet, lecture, "e").Claim().State)
			})
			f.requireClaimStatuses(map[string]string{"a": "granted", "b": "granted", "c": "granted", "d": "refused SoldOut"})
		})
	}
}

func TestAClaimRightAfterACancellationThroughAnotherIssuerIsNotDropped(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 20, Queued: true})
	other := f.startIssuer()
	f.RedisServer.Kill()
	for n := range 10 {
		student := fmt.Sprint("s", n)
		f.requireClaimOutcome("granted", student)
		require.Equal(t, http.StatusNoContent, other.SendClaimRequest(http.MethodDelete, lecture, student).Status)
		f.requireClaimOutcome("granted", student)
	}
}

func TestAPendingClaimIsShownWhilePostgreSQLIsDown(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 2, Queued: true})
	f.requireClaimOutcome("granted", "holder")
	f.executeSQL(`ALTER TABLE firstcome.campaigns RENAME TO away`)
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, f.issuer.ReadMetric(t, "firstcome_ledger_up")) })

	assert.Equal(t, campaign.Pending, f.issuer.SendClaimRequest(http.MethodPut, lecture, "a").Claim().State)
	stream := openStream(t, f.issuer, lecture, "a")
	stream.waitForClaim(t, campaign.Pending, 0)
	assert.Equal(t, http.StatusServiceUnavailable, f.issuer.SendClaimRequest(http.MethodDelete, lecture, "a").Status)
	assert.Equal(t, http.StatusServiceUnavailable, f.issuer.SendClaimRequest(http.MethodGet, lecture, "holder").Status)

	f.executeSQL(`ALTER TABLE firstcome.away RENAME TO campaigns`)
	stream.waitForClaim(t, campaign.Granted, 0)
}
