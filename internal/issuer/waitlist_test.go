package issuer_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestWaitersKeepTheirOrderAcrossIssuersAndArePromoted(t *testing.T) {
	runInBothModes(t, campaign.Spec{Capacity: 1, WaitlistSize: 3}, func(f *fixture) {
		other := f.startIssuer()
		f.requireClaimOutcome("granted", "a")
		assert.Equal(f, "waitlisted 1", f.claimAndWait(other, "b"))
		f.requireClaimOutcome("waitlisted 2", "c")
		assert.Equal(f, "waitlisted 3", f.claimAndWait(other, "d"))
		assert.Contains(f, f.claimAndWait(f.issuer, "e"), "SoldOut")
		again := decodeJSON[httpapi.Claim](f, f.send("PUT", load.ClaimPath(lecture), testenv.SignToken("d"), 202))
		assert.Equal(f, "waitlisted 3", formatClaimStatus(again))
		assert.Empty(f, again.Code)
		assert.Equal(f, 3, f.readCampaign().Waitlisted)

		f.cancelClaim("c")
		assert.Equal(f, 2, other.SendClaimRequest(http.MethodGet, lecture, "d").Claim().Position)
		f.cancelClaim("a")
		assert.Equal(f, "waitlisted 2", f.claimAndWait(other, "newcomer"))
		f.requireClaimStatuses(map[string]string{"a": "cancelled", "b": "granted", "d": "waitlisted 1"})
		f.cancelClaim("b")
		f.requireClaimStatuses(map[string]string{"d": "granted", "newcomer": "waitlisted 1"})
	})
}

func TestAddedSeatsGoToTheFirstWaiters(t *testing.T) {
	runInBothModes(t, campaign.Spec{Capacity: 2, WaitlistSize: 5}, func(f *fixture) {
		for _, student := range []string{"a", "b", "c", "d", "e"} {
			f.claimAndWait(f.issuer, student)
		}
		f.editSpec(func(spec *campaign.Spec) { spec.Capacity = 4 })
		f.requireClaimStatuses(map[string]string{"c": "granted", "d": "granted", "e": "waitlisted 1"})
		assert.EqualValues(f, 3, f.readClaim("c").Number)
	})
}

func TestNobodyIsPromotedWhileOverCapacityPausedOrClosed(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 5})
	for _, student := range []string{"a", "b", "c", "d"} {
		f.claimAndWait(f.issuer, student)
	}
	f.editSpec(func(spec *campaign.Spec) { spec.Capacity = 1 })
	f.cancelClaim("a")
	f.editSpec(func(spec *campaign.Spec) { spec.Paused = true })
	f.cancelClaim("b")
	f.requireClaimStatuses(map[string]string{"c": "waitlisted 1"})
	f.editSpec(func(spec *campaign.Spec) { spec.Paused = false })
	f.editSpec(func(spec *campaign.Spec) { spec.Capacity, spec.ClosesAt = 2, time.Now().Add(-time.Second).UTC() })
	f.requireClaimStatuses(map[string]string{"c": "granted", "d": "waitlisted 1"})
	f.editSpec(func(spec *campaign.Spec) { spec.ClosesAt = time.Time{} })
	f.requireClaimStatuses(map[string]string{"d": "granted"})
}

func newSeniorPools(reserved int) []campaign.Pool {
	return []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, Reserved: reserved}}
}

func TestStudentsOutsideAPoolAreRefusedAtTheGateWhenOnlyReservedSeatsAreLeft(t *testing.T) {
	runInBothModes(t, campaign.Spec{Capacity: 3, Pools: newSeniorPools(2)}, func(f *fixture) {
		f.requireClaimOutcome("granted", "senior", "year-4")
		f.requireClaimOutcome("granted", "junior")
		// The gate learns of a commit just after its response is sent.
		testenv.WaitUntil(f, func(c *assert.CollectT) {
			before := f.countStoreRequests()
			assert.Equal(c, map[int]int{409: 200}, f.sendAndCountStatuses(testenv.NewClaimRequests(lecture, testenv.GenerateStudents("outsider", 200))))
			assert.Equal(c, before, f.countStoreRequests())
		})
		f.requireClaimOutcome("granted", "another senior", "year-4")
		f.requireClaimOutcome("SoldOut", "late senior", "year-4")
	})
}

func TestReleasedSeatsGoToWaitersFirst(t *testing.T) {
	runInBothModes(t, campaign.Spec{Capacity: 3, WaitlistSize: 5, Pools: newSeniorPools(2)}, func(f *fixture) {
		f.requireClaimOutcome("granted", "a")
		f.requireClaimOutcome("waitlisted 1", "b")
		f.requireClaimOutcome("waitlisted 2", "c")
		f.requireClaimOutcome("granted", "senior", "year-4")
		f.editSpec(func(spec *campaign.Spec) {
			spec.Pools = newSeniorPools(2)
			spec.Pools[0].ReleaseAt = time.Now().Add(300 * time.Millisecond).UTC()
		})
		// Polling the table sends no request that could trigger the release.
		testenv.WaitUntil(f, func(c *assert.CollectT) {
			assert.Equal(c, 1, f.QueryInt(f.T, `SELECT count(*) FROM firstcome.claims WHERE student = 'b' AND state = 'granted'`))
		})
		f.requireClaimOutcome("waitlisted 2", "late senior", "year-4")
	})
}

func TestAPoolOpensAtItsOwnTime(t *testing.T) {
	early, late := time.Now().Add(-time.Hour).UTC().Truncate(time.Second), time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	pools := []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, OpensAt: early}}
	runInBothModes(t, campaign.Spec{Capacity: 3, OpensAt: late, Pools: pools}, func(f *fixture) {
		f.requireClaimOutcome("NotOpen", "junior")
		f.requireClaimOutcome("granted", "senior", "year-4")
		require.Equal(f, late, f.readCampaign().OpensAt)
		view := decodeJSON[httpapi.Campaign](f, f.send("GET", load.CampaignPath(lecture), testenv.SignToken("senior", "year-4"), 200))
		require.Equal(f, early, view.OpensAt)
	})
}
