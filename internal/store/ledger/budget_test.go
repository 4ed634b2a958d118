package ledger_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

func TestDrawsDueTogetherShareOneMoveBudget(t *testing.T) {
	f := newFixture(t)
	entries := make([]campaign.Request, 1000)
	for i := range entries {
		entries[i] = newClaimRequest(fmt.Sprint("s", i))
	}
	var batch []ledger.UnitWork
	for n := range 8 {
		c := f.Configure(t, newKey(fmt.Sprint("draw-", n)), campaign.Spec{Capacity: 10, DrawAt: time.Now().Add(time.Hour).UTC()})
		f.commitRequests(c, entries...)
		batch = append(batch, newUnitWork(&campaign.Campaign{Key: c.Key, ID: c.ID}))
	}
	// An edit would run each draw in a separate transaction.
	f.execSQL(`UPDATE firstcome.events SET events = regexp_replace(events::text, '"drawAt":"[^"]*"', '"drawAt":' || to_json(now())::text)::json WHERE seq = 1;
		UPDATE firstcome.campaigns SET spec = jsonb_set(spec::jsonb, '{drawAt}', to_jsonb(now()))::json, due_at = now()`)
	const countEntrants = `SELECT count(*) FROM firstcome.claims WHERE state = 'entered'`

	for _, result := range f.Ledger.Commit(t.Context(), batch) {
		require.NoError(t, result.Err)
	}
	require.Equal(t, 8000-campaign.MaxMoves, f.QueryInt(t, countEntrants))

	f.startCache(func(ledger.CampaignChange) {})
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, f.QueryInt(t, countEntrants)) })
	for _, w := range batch {
		assert.Empty(t, testenv.Must(verify.CheckCampaign(t.Context(), f.Ledger, f.Gate, w.Campaign.Key)).Problems)
	}
}

func TestCampaignCacheMeasuresOverdueDuration(t *testing.T) {
	f := newFixture(t)
	f.createCampaign("unreadable", 1)
	f.execSQL(`UPDATE firstcome.campaigns SET spec = '{"newer": 1}', due_at = now() - interval '1 hour'`)
	cache := f.startCache(func(ledger.CampaignChange) {})
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.GreaterOrEqual(c, cache.Overdue(), time.Hour) })
}
