package issuer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestAnIssuerThatRefusesWithoutALockStillSeesEverySeat(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 2})
	other := f.StartIssuer(t)
	f.requireClaimOutcome("granted", "a")
	f.requireClaimOutcome("granted", "b")
	refuseWithoutALock := func() {
		testenv.WaitUntil(t, func(c *assert.CollectT) {
			before := f.countStoreRequests()
			assert.Equal(c, map[int]int{http.StatusConflict: 300}, f.sendAndCountStatuses(testenv.NewClaimRequests(lecture, testenv.GenerateStudents("late", 300))))
			assert.Equal(c, before, f.countStoreRequests())
		})
	}

	refuseWithoutALock()
	assert.Equal(t, http.StatusOK, f.issuer.SendClaimRequest(http.MethodPut, lecture, "a").Status)
	require.Equal(t, http.StatusNoContent, other.SendClaimRequest(http.MethodDelete, lecture, "a").Status)
	f.requireClaimOutcome("granted", "c")

	// The campaign is full before and after, but of other students.
	refuseWithoutALock()
	require.Equal(t, http.StatusNoContent, other.SendClaimRequest(http.MethodDelete, lecture, "b").Status)
	require.Equal(t, http.StatusCreated, other.SendClaimRequest(http.MethodPut, lecture, "d").Status)
	assert.Equal(t, http.StatusOK, f.issuer.SendClaimRequest(http.MethodPut, lecture, "d").Status)
	f.requireClaimOutcome("SoldOut", "b")
}

func TestTheGateLetsAnotherIssuerRefuseWithoutATransaction(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1})
	f.requireClaimOutcome("granted", "a")
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		contents, _ := f.Gate.ReadOne(t.Context(), lecture)
		assert.NotZero(c, contents.DurableID)
	})

	f.issuer = f.StartIssuer(t)

	assert.Equal(t, map[int]int{http.StatusConflict: 50}, f.sendAndCountStatuses(testenv.NewClaimRequests(lecture, testenv.GenerateStudents("late", 50))))
	assert.Zero(t, f.countStoreRequests())
}
