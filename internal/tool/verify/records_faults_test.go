package verify_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

// startStackWithThreeGrants commits one grant in each of the entries 2, 3 and 4.
func startStackWithThreeGrants(t *testing.T) *testenv.Stack {
	t.Helper()
	stack := testenv.New(t)
	c := stack.Configure(t, campaignKey, campaign.Spec{Capacity: 5})
	for _, student := range []string{"a", "b", "c"} {
		work := ledger.UnitWork{Campaign: c, Requests: []campaign.Request{{Action: campaign.ActionClaim, Student: student}}}
		require.NoError(t, stack.Ledger.Commit(t.Context(), []ledger.UnitWork{work})[0].Err)
	}
	c, now, err := stack.Ledger.Load(t.Context(), campaignKey)
	require.NoError(t, err)
	testenv.Must(stack.Gate.Publish(t.Context(), now, gate.Update{Campaign: c}))
	return stack
}

func TestAnUndecodableEventRowIsExactlyOneProblem(t *testing.T) {
	stack := startStackWithThreeGrants(t)
	for _, encoded := range []string{`[1]`, `{}`, `null`, `[]`, `[null]`, `[{"kind": "configured"}]`, `[{"kind": "granted", "ticket": "1"}]`} {
		testenv.Must(stack.SQL.Exec(t.Context(), `UPDATE firstcome.events SET events = $1::text::json WHERE seq = 2`, encoded))
		report, err := verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
		require.NoError(t, err, encoded)
		require.Len(t, report.Problems, 1, encoded)
		assert.Contains(t, report.Problems[0], "campaign default/lecture with seq 2 cannot be decoded")
		assert.Equal(t, 3, report.Issued)
	}

	testenv.Must(stack.SQL.Exec(t.Context(), `UPDATE firstcome.events SET events = '[1]' WHERE seq = 4; UPDATE firstcome.campaigns SET issued = 4`))
	report, err := verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
	require.NoError(t, err)
	assert.Equal(t, []int64{2, 4}, report.UndecodableSeqs)
	assert.Contains(t, report.Problems, "counters: issued is 4, but 3 claim rows are granted")
}

func TestAnUnreachableRedisIsNotAProblemOfTheRecords(t *testing.T) {
	stack := startStackWithThreeGrants(t)
	stack.RedisServer.Kill()
	report, err := verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
	assert.Equal(t, verify.GateNotChecked, report.Gate)
	assert.NotEmpty(t, report.GateError)

	testenv.Must(stack.SQL.Exec(t.Context(), `UPDATE firstcome.campaigns SET issued = 4`))
	report, err = verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
	require.NoError(t, err)
	assert.NotEmpty(t, report.Problems)
}
