package ledger_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestConcurrentMigrationsOfAnEmptyDatabaseSucceed(t *testing.T) {
	f := fixture{testenv.NewWithoutSchema(t), t}
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() { assert.NoError(t, f.Ledger.Migrate(t.Context())) })
	}
	workers.Wait()
	assert.True(t, f.commitRequests(f.createCampaign("lecture", 1), newClaimRequest("a")).Outcomes[0].IsNew)
}

func TestMigrateRejectsANewerSchema(t *testing.T) {
	f := newFixture(t)
	f.execSQL(`INSERT INTO firstcome.migrations SELECT max(version) + 1 FROM firstcome.migrations`)
	assert.ErrorIs(t, f.Ledger.Migrate(t.Context()), ledger.ErrIncompatible)
}

func TestEnsureSettingKeepsTheFirstValue(t *testing.T) {
	l := newFixture(t).Ledger
	require.NoError(t, l.EnsureSetting(t.Context(), "student claim", "sub"))
	require.ErrorIs(t, l.EnsureSetting(t.Context(), "student claim", "email"), ledger.ErrIncompatible)
	require.NoError(t, l.EnsureSetting(t.Context(), "student claim", "sub"))
}

func TestConstraintsEnforceInvariants(t *testing.T) {
	f := newFixture(t)
	f.commitRequests(f.createCampaign("lecture", 2), newClaimRequest("a"), newClaimRequest("b"))
	const copyOfA = `INSERT INTO firstcome.claims (campaign_id, ticket, number, claimed_at, state, seqs, student, replaced_by, code)
		SELECT campaign_id, 9, 9, claimed_at, state, seqs, `
	const fromA = ` FROM firstcome.claims WHERE student = 'a'`
	for constraint, sql := range map[string]string{
		"campaigns_issued_not_negative": `UPDATE firstcome.campaigns SET issued = -1`,
		"cannot issue 3 of 2 seats":     `UPDATE firstcome.campaigns SET issued = 3`,
		"claims_one_per_student":        copyOfA + `'a', 0, NULL` + fromA,
		"claims_only_newest_is_live":    copyOfA + `'a', 9, NULL` + fromA,
		"claims_code":                   copyOfA + `'c', 0, code` + fromA,
	} {
		_, err := f.SQL.Exec(t.Context(), sql)
		assert.ErrorContains(t, err, constraint)
	}
	f.execSQL(`UPDATE firstcome.campaigns SET capacity = 1`)
}

func TestInvalidURLErrorOmitsThePassword(t *testing.T) {
	for _, url := range []string{"", "postgres://u:hunter2%zz@localhost/db", "postgres://u:hunter2@localhost/db?sslmode=maybe"} {
		_, err := ledger.Open(url)
		require.ErrorContains(t, err, "FIRSTCOME_POSTGRES")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
