package verify_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

func TestMain(m *testing.M) { testenv.Main(m.Run) }

var campaignKey = campaign.Key{Namespace: "default", Name: "lecture"}

func TestCheckCampaignReportsCorruptedRecords(t *testing.T) {
	for expected, corruption := range map[string]string{
		"1 leaked":                       `UPDATE firstcome.campaigns SET issued = 3`,
		"issued is 1, but":               `UPDATE firstcome.campaigns SET issued = 1`,
		"the number of rows is 1":        `DELETE FROM firstcome.claims WHERE student = 'a'`,
		`ticket 1 is student "z"`:        `UPDATE firstcome.claims SET student = 'z' WHERE student = 'a'`,
		"the counts that give positions": `INSERT INTO firstcome.waitlist_blocks SELECT id, 8, 0, 1 FROM firstcome.campaigns`,
		"does not follow":                `DELETE FROM firstcome.events WHERE seq = 2`,
		"gate: 9 of 5":                   "HSET issued 9",
	} {
		t.Run(expected, func(t *testing.T) {
			stack := testenv.New(t)
			c := stack.Configure(t, campaignKey, campaign.Spec{Capacity: 5})
			for _, student := range []string{"a", "b"} {
				var err error
				c, err = stack.Ledger.Edit(t.Context(), c, c.ObjectVersion, func(tx *campaign.Transaction) {
					tx.Decide(campaign.Request{Action: campaign.ActionClaim, Student: student})
				})
				require.NoError(t, err)
			}
			_, err := stack.Gate.Publish(t.Context(), time.Now(), gate.Update{Campaign: c})
			require.NoError(t, err)

			if fields := strings.Fields(corruption); strings.HasPrefix(corruption, "H") {
				command := []any{fields[0], gate.FormatKey(campaignKey)}
				for _, field := range fields[1:] {
					command = append(command, field)
				}
				err = stack.Redis.Do(t.Context(), command...).Err()
			} else {
				_, err = stack.SQL.Exec(t.Context(), corruption)
			}
			require.NoError(t, err)

			report, err := verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
			require.NoError(t, err)
			assert.Contains(t, strings.Join(report.Problems, "\n"), expected)
		})
	}
}

func TestCheckCampaignFindsNoProblemsUnderLoad(t *testing.T) {
	stack := testenv.New(t)
	stack.Configure(t, campaignKey, campaign.Spec{Capacity: 10_000})
	requests := testenv.NewClaimRequests(campaignKey, testenv.GenerateStudents("", 4000))
	generator := load.Generator{Clients: []*load.Client{stack.StartIssuer(t).Client}, Connections: 16, Requests: requests}
	go generator.Run(t.Context())
	for isDone := false; !isDone; {
		isDone = generator.Done.Load() == 4000
		report, err := verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
		require.NoError(t, err)
		require.Empty(t, report.Problems)
		assert.Equal(t, report.Claims, report.Issued)
	}
}
