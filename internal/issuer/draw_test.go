package issuer_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func newFutureDrawSpec(capacity, waitlist int) campaign.Spec {
	return campaign.Spec{Capacity: capacity, WaitlistSize: waitlist, DrawAt: time.Now().Add(time.Hour).UTC()}
}

func setDrawTimeToNow(spec *campaign.Spec) { spec.DrawAt = time.Now().UTC() }

// verifyDraw checks the export against the published seed, without the product's own code for the draw.
func (f *fixture) verifyDraw(seedHash string, entrants int) {
	f.Helper()
	seed := f.readCampaign().Draw.Seed
	require.Equal(f, seedHash, fmt.Sprintf("%x", sha256.Sum256([]byte(seed))))
	drawn := slices.DeleteFunc(f.exportClaims(), func(c httpapi.ExportedClaim) bool { return !c.Drawn })
	require.Len(f, drawn, entrants)
	hashes := map[string][]byte{}
	for _, c := range drawn {
		mac := hmac.New(sha256.New, []byte(seed))
		mac.Write([]byte(c.Student))
		hashes[c.Student] = mac.Sum(nil)
	}
	slices.SortFunc(drawn, func(a, b httpapi.ExportedClaim) int { return bytes.Compare(hashes[a.Student], hashes[b.Student]) })
	for n, c := range drawn {
		switch rank := n + 1; {
		case rank <= f.spec.Capacity:
			require.EqualValues(f, rank, c.Number)
		case rank <= f.spec.Capacity+f.spec.WaitlistSize:
			require.Equal(f, rank-f.spec.Capacity, c.Position)
		default:
			require.Equal(f, "refused SoldOut", formatClaimStatus(*c.Claim))
		}
	}
}

func TestADrawReplaysFromItsExportAndItsSeed(t *testing.T) {
	runInBothModes(t, newFutureDrawSpec(10, 5), func(f *fixture) {
		assert.Equal(f, map[int]int{202: 40}, f.sendAndCountStatuses(testenv.NewClaimRequests(lecture, testenv.GenerateStudents("학생", 40))))
		assert.Equal(f, "entered", formatClaimStatus(decodeJSON[httpapi.Claim](f, f.send("PUT", load.ClaimPath(lecture), testenv.SignToken("leaver"), 202))))
		f.cancelClaim("leaver")
		before := f.readCampaign().Draw
		assert.Empty(f, before.Seed)
		f.editSpec(setDrawTimeToNow)
		f.verifyDraw(before.SeedHash, 40)
	})
}

func TestAfterTheDrawItIsFirstComeFirstServed(t *testing.T) {
	runInBothModes(t, newFutureDrawSpec(2, 0), func(f *fixture) {
		f.requireClaimOutcome("entered", "a")
		f.editSpec(setDrawTimeToNow)
		f.requireClaimOutcome("granted", "b")
		f.requireClaimOutcome("SoldOut", "c")
		f.requireClaimStatuses(map[string]string{"a": "granted"})
	})
}

func TestClaimsThatArriveDuringALargeDrawComeAfterEveryEntrant(t *testing.T) {
	const entrants, late = 12_000, 300
	runInBothModes(t, newFutureDrawSpec(7000, 6000), func(f *fixture) {
		t := f.T
		require.Equal(t, map[int]int{202: entrants}, f.sendAndCountStatuses(testenv.NewClaimRequests(lecture, testenv.GenerateStudents("entrant", entrants))))
		seedHash, lateRequests := f.readCampaign().Draw.SeedHash, testenv.NewClaimRequests(lecture, testenv.GenerateStudents("late", late))
		setDrawTimeToNow(&f.spec)
		// The edit's own transaction draws only the first entrants, and does not update the gate.
		current, _, err := f.Ledger.Load(t.Context(), lecture)
		require.NoError(t, err)
		current, err = f.Ledger.Edit(t.Context(), current, "drawn", func(tx *campaign.Transaction) { require.NoError(t, tx.Configure(current.OwnerUID, f.spec)) })
		require.NoError(t, err)
		require.True(t, current.HasBacklog)
		// A claim that exceeds the queue timeout on a slow machine is sent again.
		testenv.WaitUntil(t, func(c *assert.CollectT) {
			assert.Equal(c, map[int]int{202: late}, f.sendAndCountStatuses(lateRequests))
		})
		testenv.WaitUntil(t, func(c *assert.CollectT) {
			view := f.issuer.Do(load.Request{Method: "GET", Path: load.CampaignPath(lecture), Token: staffToken}).Campaign()
			assert.Equal(c, entrants-7000+late, view.Waitlisted)
		})
		f.verifyDraw(seedHash, entrants)
	})
}
