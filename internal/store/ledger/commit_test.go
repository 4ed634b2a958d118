package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestCancelAndReclaimIsIndependentOfBatchSize(t *testing.T) {
	shared := newFixture(t)
	requests := []campaign.Request{newClaimRequest("a"), newCancelRequest("a"), newClaimRequest("a"), newCancelRequest("a"), newClaimRequest("a"), newClaimRequest("a")}
	for _, mode := range []string{"cache_statement", "exec"} {
		f := shared.reopenLedger("&default_query_exec_mode=" + mode)
		for size := 1; size <= len(requests); size++ {
			c := f.createCampaign(fmt.Sprint(mode[:4], size), 1)
			var outcomes []campaign.Outcome
			for chunk := range slices.Chunk(requests, size) {
				outcomes = append(outcomes, f.commitRequests(c, chunk...).Outcomes...)
			}
			stored := f.commitRequests(c, campaign.Request{Action: campaign.ActionRead, Student: "a"})
			claim := stored.Outcomes[0].Claim
			claim.ClaimedAt = claim.ClaimedAt.UTC()
			assert.Equal(t, outcomes[4].Claim, claim)
			assert.EqualValues(t, 3, claim.Number)
			assert.Equal(t, claim.Code, outcomes[5].Claim.Code)
			assert.NotEqual(t, claim.Code, outcomes[0].Claim.Code)
			assert.Nil(t, stored.Entry)
			require.NoError(t, f.Ledger.WithReadTransaction(t.Context(), c.Key, func(s *ledger.ReadTransaction) error {
				counts, err := s.CountClaims(t.Context())
				assert.Equal(t, campaign.FinalCounts{Issued: 1, Cancelled: 2, IssuedCounter: 1}, counts)
				return err
			}))
		}
	}
}

func TestConcurrentBatchesFillCapacityExactlyWithAGaplessLog(t *testing.T) {
	f := newFixture(t)
	campaigns := []*campaign.Campaign{f.createCampaign("one", 25), f.createCampaign("two", 25)}
	var workers sync.WaitGroup
	for worker := range 6 {
		workers.Go(func() {
			for i := 0; i < 10; {
				uniqueRequest, sharedRequest := newClaimRequest(fmt.Sprint(worker, "-", i)), newClaimRequest(fmt.Sprint(i))
				results := f.Ledger.Commit(t.Context(), []ledger.UnitWork{
					newUnitWork(campaigns[worker%2], uniqueRequest, sharedRequest), newUnitWork(campaigns[1-worker%2], uniqueRequest, sharedRequest),
				})
				if err := errors.Join(results[0].Err, results[1].Err); !errors.Is(err, ledger.ErrBusy) {
					assert.NoError(t, err)
					i++
				}
			}
		})
	}
	workers.Wait()
	for _, c := range campaigns {
		assert.Equal(t, 25, f.countGranted(c))
		require.NoError(t, f.Ledger.WithReadTransaction(t.Context(), c.Key, func(s *ledger.ReadTransaction) error {
			var revision campaign.Revision
			err := s.ScanDecodedEntries(t.Context(), 0, func(entry *campaign.LogEntry) error {
				assert.Equal(t, revision, campaign.Revision{Seq: entry.Revision.Seq - 1, ID: entry.PreviousID})
				revision = entry.Revision
				return nil
			})
			assert.Equal(t, s.Campaign.Revision, revision)
			return err
		}))
	}
}

func TestLockedUnitIsSkippedWhileTheRestOfTheBatchCommits(t *testing.T) {
	f := newFixture(t)
	locked, unlocked := f.createCampaign("stuck", 1), f.createCampaign("free", 1)
	f.lockCampaign(locked)
	results := f.Ledger.Commit(t.Context(), []ledger.UnitWork{newUnitWork(locked, newClaimRequest("a")), newUnitWork(unlocked, newClaimRequest("a"))})
	require.ErrorIs(t, results[0].Err, ledger.ErrBusy)
	require.NoError(t, results[1].Err)
	assert.Equal(t, []int{0, 1}, []int{f.countGranted(locked), f.countGranted(unlocked)})
	_, _, err := f.Ledger.Load(t.Context(), locked.Key)
	assert.NoError(t, err, "reading needs no lock")
}

func TestCorruptUnitDoesNotFailTheBatch(t *testing.T) {
	f := newFixture(t)
	for name, corruption := range map[string]string{
		"log":           `seq = 0`,
		"unknown-rule":  `position_id = 7, spec = '{"capacity": 1, "ruleFromTheFuture": true}'`,
		"unknown-state": `position_id = 7, state = '{"stage": "open", "countFromTheFuture": 1}'`,
	} {
		before, corrupt, after := f.createCampaign(name+"-before", 1), f.createCampaign(name, 1), f.createCampaign(name+"-after", 1)
		f.execSQL(`UPDATE firstcome.campaigns SET `+corruption+` WHERE id = $1`, corrupt.ID)
		results := f.Ledger.Commit(t.Context(), []ledger.UnitWork{newUnitWork(before, newClaimRequest("a")), newUnitWork(corrupt, newClaimRequest("a")), newUnitWork(after, newClaimRequest("a"))})
		require.Error(t, results[1].Err, name)
		require.NoError(t, errors.Join(results[0].Err, results[2].Err), name)
		assert.Equal(t, []int{1, 0, 1}, []int{f.countGranted(before), f.countGranted(corrupt), f.countGranted(after)}, name)
	}
	snapshotResult, err := f.Ledger.ReadSnapshots(t.Context(), ledger.CampaignSnapshots{newKey("unknown-rule"): nil, newKey("log"): nil})
	require.NoError(t, err)
	assert.ErrorContains(t, snapshotResult.Unreadable[newKey("unknown-rule")], "ruleFromTheFuture")
	assert.NotNil(t, snapshotResult.Changed[newKey("log")])
}

func TestClockIsReadAfterTheLockWait(t *testing.T) {
	f := newFixture(t)
	c := f.createCampaign("lecture", 1)
	// The wait is short, so a slow machine may need several attempts to observe it.
	for range 100 {
		tx, done := f.lockCampaign(c), make(chan ledger.Result, 1)
		go func() { done <- f.Ledger.Commit(t.Context(), []ledger.UnitWork{newUnitWork(c)})[0] }()
		for len(done) == 0 {
			if f.QueryInt(t, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) > 0 {
				break
			}
		}
		var lockHeldAt time.Time
		require.NoError(t, tx.QueryRow(t.Context(), `SELECT clock_timestamp()`).Scan(&lockHeldAt))
		require.NoError(t, tx.Rollback(t.Context()))
		if result := <-done; result.Err == nil {
			assert.False(t, result.Now.Before(lockHeldAt))
			return
		}
	}
	t.Fatal("no transaction succeeded after waiting for the lock")
}

func TestCommitIgnoresContextCancellation(t *testing.T) {
	f := newFixture(t)
	c := f.createCampaign("lecture", 1)
	ctx, cancelContext := context.WithCancel(t.Context())
	cancelContext()
	require.NoError(t, f.Ledger.Commit(ctx, []ledger.UnitWork{newUnitWork(c, newClaimRequest("a"))})[0].Err)
	assert.Equal(t, 1, f.countGranted(c))
}

func TestFailedCommitReturnsNoOutcomes(t *testing.T) {
	f := newFixture(t)
	c := f.createCampaign("lecture", 1)
	f.execSQL(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'at commit'; END $$;
		CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON firstcome.claims INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()`)
	result := f.Ledger.Commit(t.Context(), []ledger.UnitWork{newUnitWork(c, newClaimRequest("a"), newClaimRequest("b"))})[0]
	require.ErrorContains(t, result.Err, "at commit")
	assert.Empty(t, result.Outcomes)
}

func TestSynchronousCommitIsForcedOnButNeverWeakened(t *testing.T) {
	f := newFixture(t)
	c := f.createCampaign("lecture", 2)
	f.execSQL(`ALTER TABLE firstcome.claims ADD durability text DEFAULT current_setting('synchronous_commit')`)
	for setting, expected := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		f.execSQL(fmt.Sprintf(`ALTER DATABASE %s SET synchronous_commit = %s`, f.SQL.Config().ConnConfig.Database, setting))
		f.reopenLedger("").commitRequests(c, newClaimRequest(setting))
		assert.Equal(t, 1, f.QueryInt(t, `SELECT count(*) FROM firstcome.claims WHERE student = $1 AND durability = $2`, setting, expected))
	}
}

func TestEditIsStaleAfterAnotherEditButNotAfterAClaim(t *testing.T) {
	f := newFixture(t)
	snapshot := f.createCampaign("lecture", 1)
	newResizeEdit := func(capacity int) func(*campaign.Transaction) {
		return func(transaction *campaign.Transaction) {
			assert.NoError(t, transaction.Configure("local", campaign.Spec{Capacity: capacity}))
		}
	}
	f.commitRequests(snapshot, newClaimRequest("a"))
	_, err := f.Ledger.Edit(t.Context(), snapshot, "newer", newResizeEdit(1))
	require.NoError(t, err)
	_, err = f.Ledger.Edit(t.Context(), snapshot, "older", newResizeEdit(9))
	require.ErrorIs(t, err, ledger.ErrStale)
	assert.Equal(t, 1, f.commitRequests(snapshot).Campaign.Spec.Capacity)
}

func TestPurgeDeletesRowsAndAllowsKeyReuse(t *testing.T) {
	f := newFixture(t)
	old, other := f.createCampaign("lecture", 1), f.createCampaign("other", 1)
	f.commitRequests(old, newClaimRequest("a"))
	f.commitRequests(other, newClaimRequest("a"))
	require.Error(t, f.Ledger.Purge(t.Context(), old))
	erased, err := f.Ledger.Edit(t.Context(), old, "deleted", (*campaign.Transaction).Erase)
	require.NoError(t, err)
	require.NoError(t, f.Ledger.Purge(t.Context(), erased))
	assert.Equal(t, []int{0, 1}, []int{f.countGranted(old), f.countGranted(other)})
	assert.Zero(t, f.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE campaign_id = $1`, old.ID))
	assert.Equal(t, campaign.NotFound, f.commitRequests(old, newClaimRequest("b")).Outcomes[0].Refusal)

	assert.True(t, f.commitRequests(f.createCampaign("lecture", 1), newClaimRequest("a")).Outcomes[0].IsNew)
	assert.ErrorIs(t, f.Ledger.Commit(t.Context(), []ledger.UnitWork{newUnitWork(old, newClaimRequest("b"))})[0].Err, ledger.ErrGone)
}

func TestPlansCachedForEmptyTablesReadFewRowsOfLargeTables(t *testing.T) {
	const neverAnalyzed, analyzedEmpty, analyzedSmall = "never analyzed", "analyzed while empty", "analyzed with a few rows"
	for _, analyzeTime := range []string{neverAnalyzed, analyzedEmpty, analyzedSmall} {
		t.Run(analyzeTime, func(t *testing.T) {
			shared := newFixture(t)
			// A new ANALYZE would replace the plans under test.
			for _, table := range []string{"campaigns", "claims", "events"} {
				shared.execSQL(`ALTER TABLE firstcome.` + table + ` SET (autovacuum_enabled = off)`)
			}
			if analyzeTime == analyzedEmpty {
				shared.execSQL(`VACUUM ANALYZE`)
			}
			f := shared.reopenLedger("&application_name=measured")
			c := f.createCampaign("lecture", 100)
			commitRound := func(student string) {
				f.commitRequests(c, newClaimRequest(student))
				f.commitRequests(c, newCancelRequest(student), newClaimRequest(student), newClaimRequest(student+"-friend"))
				_, err := f.Ledger.ReadSnapshots(t.Context(), ledger.CampaignSnapshots{c.Key: c})
				require.NoError(t, err)
			}
			for i := range 6 {
				commitRound(fmt.Sprint("early-", i))
				if analyzeTime == analyzedSmall && i == 0 {
					shared.execSQL(`VACUUM ANALYZE`)
				}
			}
			const rowCount = 5000
			f.execSQL(`INSERT INTO firstcome.claims (campaign_id, replaced_by, ticket, number, claimed_at, student, state, code, seqs)
				SELECT $1, 0, n, n, now(), n, 'cancelled', n, '{}' FROM generate_series(1, $2::int) n`, c.ID, rowCount)
			f.execSQL(`INSERT INTO firstcome.campaigns (namespace, name, id, seq, position_id, spec_version, source, spec, state, capacity, issued)
				SELECT 'default', n, n, 0, n, n, '', '{}', '{}', 0, 0 FROM generate_series(1, $1::int) n`, rowCount)
			commitRound("late")

			// A backend flushes its statistics when it exits.
			f.Ledger.Close()
			testenv.WaitUntil(t, func(c *assert.CollectT) {
				assert.Zero(c, f.QueryInt(t, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'measured'`))
			})
			rowsRead := f.QueryInt(t, `SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`)
			assert.Positive(t, rowsRead)
			assert.Less(t, rowsRead, rowCount/5)
		})
	}
}
