package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestLeaseMessagesFailsIfTheStandbyWaitIsCancelled(t *testing.T) {
	f := fixture{testenv.NewWithOwnPostgres(t), t}
	c := f.createCampaign("lecture", 1)
	require.NoError(t, f.Ledger.FillOutbox(t.Context(), "webhook", c.ID, false, func(*ledger.EventPage) ([]ledger.Notification, error) {
		return []ledger.Notification{{ID: "1", Student: "a", At: time.Now()}}, nil
	}))
	f.RequireAbsentStandby(t)

	done := make(chan error, 1)
	go func() {
		_, err := f.Ledger.LeaseMessages(t.Context(), "webhook", 1, time.Minute)
		done <- err
	}()
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		f.execSQL(`SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		assert.Len(c, done, 1)
	})
	assert.ErrorContains(t, <-done, "standby")
}

func TestAbortedTransactionFailsEveryUnit(t *testing.T) {
	f := newFixture(t)
	plain := f.createCampaign("plain", 1)
	rostered := f.Configure(t, newKey("rostered"), campaign.Spec{Capacity: 1, Roster: campaign.NewRoster([]string{"a"})})
	f.commitRequests(plain, newClaimRequest("a"))
	f.execSQL(`ALTER TABLE firstcome.rosters RENAME TO away`)

	uncached := &campaign.Campaign{ID: rostered.ID}
	for _, result := range f.reopenLedger("").Ledger.Commit(t.Context(), []ledger.UnitWork{newUnitWork(plain, newClaimRequest("a")), newUnitWork(uncached, newClaimRequest("a"))}) {
		assert.ErrorContains(t, result.Err, "rosters")
	}
}
