package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

var catalogKey = campaign.CatalogKey("default", "term")

// newCatalogStack has a catalog in which student a holds the lecture and its lab, and student b waits for both.
func newCatalogStack(t *testing.T) *testenv.Stack {
	stack := testenv.New(t)
	catalog := stack.Configure(t, catalogKey, campaign.Spec{Rules: &campaign.CatalogRules{}})
	stack.Configure(t, campaignKey, campaign.Spec{Catalog: "term", Capacity: 1, WaitlistSize: 5})
	stack.Configure(t, campaign.Key{Namespace: "default", Name: "lab"}, campaign.Spec{Catalog: "term", Capacity: 1, WaitlistSize: 5, Section: campaign.Section{Parent: "lecture"}})
	for _, student := range []string{"a", "b"} {
		request := campaign.Request{
			Action: campaign.ActionChange, Student: student, Groups: []string{"year-4"}, HasGroups: true, Change: &campaign.Change{Add: []string{"lecture", "lab"}, Waitlist: true},
		}
		require.NoError(t, stack.Ledger.Commit(t.Context(), []ledger.UnitWork{{Campaign: catalog, Requests: []campaign.Request{request}}})[0].Err)
	}
	return stack
}

func TestCheckCampaignChecksTheCatalogOfAMember(t *testing.T) {
	stack := newCatalogStack(t)
	report, err := verify.CheckCampaign(t.Context(), stack.Ledger, stack.Gate, campaignKey)
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
	assert.Equal(t, []any{"default/term", 2, 2, 4}, []any{report.Campaign, report.Catalog.Campaigns, report.Issued, report.Claims})
}

func TestCheckCatalogReportsCorruptedRecords(t *testing.T) {
	for expected, corruption := range map[string]string{
		"issued of lab is 0":                `UPDATE firstcome.campaigns SET issued = 0 WHERE name = 'lab'`,
		"claim rows of lab is 1":            `DELETE FROM firstcome.claims WHERE student = 'a'`,
		`the wait of student "b"`:           `UPDATE firstcome.claims SET details = NULL WHERE student = 'b'`,
		`groups, hold or maxCredits of "a"`: `DELETE FROM firstcome.catalog_students WHERE student = 'a'`,
		"does not follow":                   `DELETE FROM firstcome.events WHERE seq = 2`,
		"cannot be decoded":                 `UPDATE firstcome.events SET events = '[7]' WHERE seq = 2`,
	} {
		t.Run(expected, func(t *testing.T) {
			stack := newCatalogStack(t)
			testenv.Must(stack.SQL.Exec(t.Context(), corruption))
			report, err := verify.CheckCatalog(t.Context(), stack.Ledger, stack.Gate, catalogKey)
			require.NoError(t, err)
			assert.Contains(t, strings.Join(report.Problems, "\n"), expected)
		})
	}
}

func TestCheckCatalogAcceptsAScrubbedLog(t *testing.T) {
	stack := newCatalogStack(t)
	lecture, _, err := stack.Ledger.Load(t.Context(), campaignKey)
	require.NoError(t, err)
	testenv.Must(stack.Ledger.EditInCatalog(t.Context(), lecture, "term", lecture.ObjectVersion, (*campaign.Transaction).Erase))
	assert.Empty(t, testenv.Must(verify.CheckCatalog(t.Context(), stack.Ledger, stack.Gate, catalogKey)).Problems)

	catalog, _, err := stack.Ledger.Load(t.Context(), catalogKey)
	require.NoError(t, err)
	require.NotEmpty(t, catalog.ErasedMembers)
	require.NoError(t, stack.Ledger.ScrubLog(t.Context(), catalog))
	assert.Empty(t, testenv.Must(verify.CheckCatalog(t.Context(), stack.Ledger, stack.Gate, catalogKey)).Problems)
}
