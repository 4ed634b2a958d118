package issuer_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestAStudentEnrolledAfterTheClaimantsWereCachedIsNotRefused(t *testing.T) {
	stack := testenv.New(t)
	c := stack.Configure(t, lecture, campaign.Spec{Capacity: 5, Paused: true})
	issuer := stack.StartIssuer(t)
	for _, student := range testenv.GenerateStudents("guest", 3) {
		// The read commits at the current revision, so that the refusals after it fill the cache.
		issuer.SendClaimRequest(http.MethodGet, lecture, student)
		testenv.SendConcurrently(t.Context(), 32, testenv.NewClaimRequests(lecture, testenv.GenerateStudents("student", 2000)), issuer)
		enrollment := campaign.Request{Action: campaign.ActionEnroll, Student: student, Staff: &campaign.StaffRequest{}}
		require.NoError(t, stack.Ledger.Commit(t.Context(), []ledger.UnitWork{{Campaign: c, Requests: []campaign.Request{enrollment}}})[0].Err)

		assert.Equal(t, http.StatusOK, issuer.SendClaimRequest(http.MethodPut, lecture, student).Status)
	}
}
