package ledger_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m.Run) }

type fixture struct {
	*testenv.Stack
	t *testing.T
}

func newFixture(t *testing.T) fixture { return fixture{testenv.New(t), t} }

func newKey(name string) campaign.Key { return campaign.Key{Namespace: "default", Name: name} }

func newClaimRequest(student string) campaign.Request {
	return campaign.Request{Action: campaign.ActionClaim, Student: student}
}

func newCancelRequest(student string) campaign.Request {
	return campaign.Request{Action: campaign.ActionCancel, Student: student}
}

func newUnitWork(c *campaign.Campaign, requests ...campaign.Request) ledger.UnitWork {
	return ledger.UnitWork{Campaign: c, Requests: requests}
}

func (f fixture) createCampaign(name string, capacity int) *campaign.Campaign {
	return f.Configure(f.t, newKey(name), campaign.Spec{Capacity: capacity})
}

func (f fixture) commitRequests(c *campaign.Campaign, requests ...campaign.Request) ledger.Result {
	f.t.Helper()
	result := f.Ledger.Commit(f.t.Context(), []ledger.UnitWork{newUnitWork(c, requests...)})[0]
	require.NoError(f.t, result.Err)
	return result
}

func (f fixture) execSQL(sql string, args ...any) {
	f.t.Helper()
	_, err := f.SQL.Exec(f.t.Context(), sql, args...)
	require.NoError(f.t, err)
}

func (f fixture) countGranted(c *campaign.Campaign) int {
	return f.QueryInt(f.t, `SELECT count(*) FROM firstcome.claims WHERE campaign_id = $1 AND state = 'granted'`, c.ID)
}

// lockCampaign locks a campaign's row until the transaction, or the test, ends.
func (f fixture) lockCampaign(c *campaign.Campaign) pgx.Tx {
	f.t.Helper()
	tx, err := f.SQL.Begin(f.t.Context())
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(f.t.Context(), `SELECT FROM firstcome.campaigns WHERE id = $1 FOR UPDATE`, c.ID)
	require.NoError(f.t, err)
	return tx
}

// reopenLedger returns the fixture with a ledger that has one new connection.
func (f fixture) reopenLedger(options string) fixture {
	f.t.Helper()
	urls := f.URLs
	urls.Postgres += "&pool_max_conns=1" + options
	stores, err := urls.Open()
	require.NoError(f.t, err)
	f.t.Cleanup(stores.Close)
	stack := *f.Stack
	stack.Stores = stores
	return fixture{&stack, f.t}
}
