package ledger_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

const longWaitlistSize = 20_000

// commitForEach commits action for each student, in transactions that stay short.
func (f fixture) commitForEach(c *campaign.Campaign, action campaign.Action, students []string) (outcomes []campaign.Outcome) {
	for chunk := range slices.Chunk(students, 500) {
		var requests []campaign.Request
		for _, student := range chunk {
			requests = append(requests, campaign.Request{Action: action, Student: student, Staff: &campaign.StaffRequest{CallerID: "dean", Note: "asked"}})
		}
		outcomes = append(outcomes, f.commitRequests(c, requests...).Outcomes...)
	}
	return outcomes
}

func TestWaitlistPositionsFromBlocksMatchALinearCount(t *testing.T) {
	f := newFixture(t)
	c := f.Configure(t, newKey("lecture"), campaign.Spec{Capacity: 1, WaitlistSize: longWaitlistSize})
	f.commitRequests(c, newClaimRequest("seated"))
	// The waitlist spans blocks of 256 sort keys and of 16,384.
	waiters, enrolled := testenv.GenerateStudents("w", 16_000), testenv.GenerateStudents("e", 600)
	f.commitForEach(c, campaign.ActionClaim, waiters)
	f.commitForEach(c, campaign.ActionEnroll, enrolled)
	late := testenv.GenerateStudents("l", 300)
	f.commitForEach(c, campaign.ActionClaim, late)

	var waitlist, cancelling []string
	for i, student := range slices.Concat(enrolled, waiters, late) {
		if i%37 == 5 {
			cancelling = append(cancelling, student)
		} else {
			waitlist = append(waitlist, student)
		}
	}
	f.commitForEach(c, campaign.ActionCancel, append(cancelling, "seated"))
	waitlist = waitlist[1:]
	for _, startIndex := range []int{0, len(waitlist) - 900} {
		for i, outcome := range f.commitForEach(c, campaign.ActionRead, waitlist[startIndex:startIndex+900]) {
			require.Equal(t, startIndex+i+1, outcome.Claim.WaitlistPosition, outcome.Claim.Student)
		}
	}
	require.NoError(t, f.Ledger.WithReadTransaction(t.Context(), c.Key, func(s *ledger.ReadTransaction) error {
		blockCount, err := s.CountWrongBlocks(t.Context())
		assert.Zero(t, blockCount)
		return err
	}))
}

func TestPlansCachedForAnEmptyWaitlistReadFewRowsOfALongWaitlist(t *testing.T) {
	for name, shouldAnalyze := range map[string]bool{"never analysed": false, "analysed while empty": true} {
		t.Run(name, func(t *testing.T) {
			shared := newFixture(t)
			// A new ANALYZE would replace the plans under test.
			for _, table := range []string{"claims", "waitlist_blocks"} {
				shared.execSQL(`ALTER TABLE firstcome.` + table + ` SET (autovacuum_enabled = off)`)
			}
			if shouldAnalyze {
				shared.execSQL(`VACUUM ANALYZE`)
			}
			f := shared.reopenLedger("&application_name=measured")
			c := f.Configure(t, newKey("lecture"), campaign.Spec{Capacity: 1, WaitlistSize: 2 * longWaitlistSize})
			f.commitRequests(c, newClaimRequest("a"), newClaimRequest("b"), newClaimRequest("c"))
			f.commitRequests(c, newCancelRequest("a"), newClaimRequest("c"))

			waiters := testenv.GenerateStudents("w", longWaitlistSize)
			f.commitForEach(c, campaign.ActionClaim, waiters)
			outcomes := f.commitRequests(c, newCancelRequest("b"), newCancelRequest(waiters[longWaitlistSize/2]), newClaimRequest(waiters[longWaitlistSize-1])).Outcomes
			assert.Equal(t, longWaitlistSize-1, outcomes[2].Claim.WaitlistPosition)

			// A backend flushes its statistics when it exits.
			f.Ledger.Close()
			testenv.WaitUntil(t, func(c *assert.CollectT) {
				assert.Zero(c, f.QueryInt(t, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'measured'`))
			})
			rowsRead := f.QueryInt(t, `SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`)
			assert.Positive(t, rowsRead)
			assert.Less(t, rowsRead, longWaitlistSize/10)
		})
	}
}
