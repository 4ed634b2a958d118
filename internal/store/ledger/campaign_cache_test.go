package ledger_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func (f fixture) startCache(onChange func(ledger.CampaignChange)) *ledger.CampaignCache {
	cache := ledger.NewCampaignCache(f.Ledger)
	testenv.RunInBackground(f.t, func(ctx context.Context) error { cache.Run(ctx, onChange); return nil })
	return cache
}

func TestCampaignCacheOpensAndClosesUncachedCampaigns(t *testing.T) {
	f := newFixture(t)
	soon := time.Now().UTC().Add(time.Second)
	f.lockCampaign(f.Configure(t, newKey("stuck"), campaign.Spec{Capacity: 1, OpensAt: soon}))
	f.Configure(t, newKey("opens"), campaign.Spec{Capacity: 1, OpensAt: soon})
	f.Configure(t, newKey("closes"), campaign.Spec{Capacity: 1, ClosesAt: soon})
	f.Configure(t, newKey("waits"), campaign.Spec{Capacity: 1, OpensAt: soon.Add(time.Hour)})
	f.startCache(func(ledger.CampaignChange) {})

	testenv.WaitUntil(t, func(c *assert.CollectT) {
		for name, expected := range map[string]campaign.Stage{"opens": campaign.StageOpen, "closes": campaign.StageClosed, "waits": campaign.StageScheduled} {
			stored, _, err := f.Ledger.Load(t.Context(), newKey(name))
			require.NoError(c, err)
			assert.Equal(c, expected, stored.Stage, name)
		}
	})
	assert.Zero(t, f.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE seq > 1 AND at < $1`, soon.Truncate(time.Microsecond)), "nothing was done early")
}

func TestCampaignCacheReportsExternalCommitsAndDeletions(t *testing.T) {
	f := newFixture(t)
	c, changes := f.createCampaign("lecture", 1), make(chan ledger.CampaignChange, 16)
	cache := f.startCache(func(change ledger.CampaignChange) { changes <- change })
	receiveChange := func() ledger.CampaignChange {
		testenv.WaitUntil(t, func(c *assert.CollectT) { assert.NotEmpty(c, changes) })
		return <-changes
	}
	cache.Put(c.Key, c)

	after := f.commitRequests(c, newClaimRequest("a")).Campaign
	change := receiveChange()
	assert.Equal(t, c, change.Before)
	assert.Equal(t, after, change.After)
	assert.Equal(t, after, cache.Get(c.Key))

	f.execSQL(`DELETE FROM firstcome.campaigns`)
	assert.Nil(t, receiveChange().After)
	assert.Nil(t, cache.Get(c.Key))
}

func TestCampaignCacheReportsLocalCommitsAndUsage(t *testing.T) {
	f := newFixture(t)
	c, reports := f.createCampaign("lecture", 1), make(chan string, 16)
	cache := ledger.NewCampaignCache(f.Ledger)
	cache.OnUse = func(c *campaign.Campaign) { reports <- fmt.Sprint("in use at ", c.Issued) }
	cache.Put(c.Key, c)
	cache.PutCommitted(f.commitRequests(c, newClaimRequest("a")).Campaign)
	testenv.RunInBackground(t, func(ctx context.Context) error {
		cache.Run(ctx, func(change ledger.CampaignChange) {
			reports <- fmt.Sprint(change.Before.Issued, " to ", change.After.Issued)
		})
		return nil
	})
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Len(c, reports, 2) })
	assert.Equal(t, []string{"0 to 1", "in use at 1"}, []string{<-reports, <-reports})
}

func TestListCampaignsPaginatesListedActiveCampaigns(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"d", "c", "a"} {
		f.Configure(t, newKey(name), campaign.Spec{Capacity: 1, Listed: true})
	}
	f.createCampaign("a-hidden", 1)
	_, err := f.Ledger.Edit(t.Context(), f.Configure(t, newKey("b"), campaign.Spec{Capacity: 1, Listed: true}), "deleted", (*campaign.Transaction).Retire)
	require.NoError(t, err)
	listNames := func(after campaign.Key) (names []string) {
		page, err := f.Ledger.ListCampaigns(t.Context(), ledger.ListQuery{After: after})
		require.NoError(t, err)
		for _, c := range page.Campaigns {
			names = append(names, c.Key.Name)
		}
		return names
	}
	assert.Equal(t, []string{"a", "c", "d"}, listNames(campaign.Key{}))
	assert.Equal(t, []string{"d"}, listNames(newKey("c")))

	_, err = f.SQL.Exec(t.Context(), `UPDATE firstcome.campaigns SET spec = '{"listed": true, "newer": 1}' WHERE name = 'c'`)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "d"}, listNames(campaign.Key{}), "a campaign that cannot be decoded hides no other")
}
