package issuer_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// openStreamAfterPoll returns the stream of a student whose seat the campaign cache has just reported,
// which leaves the test most of ledger.PollInterval before the next poll.
func (f *fixture) openStreamAfterPoll() *streamClient {
	stream := openStream(f.T, f.issuer, lecture, "a")
	f.requireClaimOutcome("granted", "a")
	stream.waitForClaim(f.T, campaign.Granted, 0)
	return stream
}

func TestAStreamDetectsAReusedNameThatARequestFoundFirst(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1})
	c := f.Configure(t, lecture, f.spec)
	stream := f.openStreamAfterPoll()

	_, err := f.Ledger.Edit(t.Context(), c, "deleted", (*campaign.Transaction).Erase)
	require.NoError(t, err)
	f.Configure(t, lecture, campaign.Spec{Capacity: 7})
	require.Equal(t, campaign.NoClaim, f.issuer.SendClaimRequest(http.MethodGet, lecture, "a").Reason())

	stream.waitUntil(t, func(c *assert.CollectT) {
		select {
		case <-stream.ended: // The campaign cache read the tombstone.
		default:
			assert.Nil(c, stream.claim)
			assert.Equal(c, 7, stream.campaign.Remaining)
		}
	})
}

func TestAStreamEndsWithACampaignThatARequestFoundMissingFirst(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1})
	stream := f.openStreamAfterPoll()

	// As after the restore of a backup that is older than the campaign.
	_, err := f.SQL.Exec(t.Context(), `DELETE FROM firstcome.campaigns`)
	require.NoError(t, err)
	require.Equal(t, campaign.NotFound, f.issuer.SendClaimRequest(http.MethodGet, lecture, "a").Reason())

	select {
	case <-stream.ended:
	case <-time.After(50 * ledger.PollInterval):
		t.Fatal("the stream still shows the seat")
	}
}

func TestAStreamStopsShowingALostClaimAsPendingAtTheClose(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1, Queued: true})
	// The page learns of the pending claim only from the response to its own request.
	earlier := openStream(t, f.issuer, lecture, "a")
	earlier.waitUntil(t, func(c *assert.CollectT) { assert.Equal(c, 2, earlier.eventCount) })
	earlier.mu.Lock()
	earlier.claim = &httpapi.Claim{State: campaign.Pending}
	earlier.mu.Unlock()
	// Kafka has lost the record, so no event will ever name the student.
	f.editSpec(func(spec *campaign.Spec) { spec.ClosesAt = time.Now().UTC() })
	earlier.waitUntil(t, func(c *assert.CollectT) { assert.Equal(c, campaign.Phase("Closed"), earlier.campaign.Phase) })
	require.Equal(t, campaign.NoClaim, f.issuer.SendClaimRequest(http.MethodGet, lecture, "a").Reason())
	earlier.waitUntil(t, func(c *assert.CollectT) { assert.Nil(c, earlier.claim) })
}
