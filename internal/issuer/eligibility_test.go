package issuer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestGroupsAndRosterMustBothHoldAndAnEditEvictsNobody(t *testing.T) {
	spec := campaign.Spec{Capacity: 5, Groups: []string{"students"}, Roster: campaign.NewRoster([]string{"00123", "kim"})}
	runInBothModes(t, spec, func(f *fixture) {
		f.requireClaimOutcome("NotEligible", "00123")
		f.requireClaimOutcome("NotEligible", "123", "students")
		f.requireClaimOutcome("NotEligible", "KIM", "students")
		f.requireClaimOutcome("granted", "00123", "/students")
		held := f.readClaim("00123")

		f.editSpec(func(spec *campaign.Spec) { spec.Roster = campaign.NewRoster([]string{"123"}) })
		f.requireClaimOutcome("granted", "123", "students")
		f.send("PUT", load.ClaimPath(lecture), testenv.SignToken("kim", "students"), 403)
		assert.Equal(f, held, decodeJSON[httpapi.Claim](f, f.send("PUT", load.ClaimPath(lecture), testenv.SignToken("00123"), 200)))
	})
}

func TestIneligibleClaimsReachNoTransactionWhileOthersAreGranted(t *testing.T) {
	runInBothModes(t, campaign.Spec{Capacity: 1000, Groups: []string{"students"}}, func(f *fixture) {
		f.requireClaimOutcome("granted", "first", "students")
		var requests []load.Request
		ineligibleRequests := testenv.NewClaimRequests(lecture, testenv.GenerateStudents("outsider", 2000))
		for n, eligibleRequest := range testenv.NewClaimRequests(lecture, testenv.GenerateStudents("student", 200), "students") {
			requests = append(append(requests, eligibleRequest), ineligibleRequests[10*n:10*n+10]...)
		}
		before := f.countStoreRequests()
		statuses := f.sendAndCountStatuses(requests)
		assert.Equal(f, 2000, statuses[403])
		assert.Equal(f, 200, statuses[201]+statuses[202])
		// On an overloaded machine Redis may time out, and then the ledger decides.
		assert.LessOrEqual(f, f.countStoreRequests()-before, 200+f.issuer.ReadMetric(f.T, "firstcome_gate_bypassed_total"))
	})
}

func TestARosterIsComparedWithoutCaseWhenTheStudentClaimIs(t *testing.T) {
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 5, Roster: campaign.NewRoster([]string{"Zoe@Example.edu", "ann@example.edu"})})
	byEmail := auth.Config{Secret: testenv.Auth.Secret, StudentClaim: "email"}
	send := newValidatingSender(t, stack.StartIssuer(t, func(c *issuer.Config) { c.Auth = byEmail }))
	signToken := func(student string, groups ...string) string {
		signed, err := auth.Sign(byEmail, auth.Identity{Student: student, Groups: groups}, time.Hour)
		require.NoError(t, err)
		return signed
	}
	send("PUT", load.ClaimPath(lecture), signToken("zoe@example.edu"), 201)
	send("PUT", load.ClaimPath(lecture), signToken("ANN@example.edu"), 201)
	send("PUT", load.ClaimPath(lecture), signToken("bob@example.edu"), 403)
	history := decodeJSON[httpapi.History](t, send("GET", claimsPath+"/ZOE@example.edu", signToken("dean@example.edu", "firstcome:staff:default"), 200))
	assert.Equal(t, new(true), history.Eligibility.OnRoster)
	assert.Len(t, history.Events, 1)
}

func TestTheListShowsOnlyWhatTheCallerIsEligibleFor(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 1, Listed: true})
	f.Configure(t, campaign.Key{Namespace: "default", Name: "by-group"}, campaign.Spec{Capacity: 1, Listed: true, Groups: []string{"cs"}})
	f.Configure(t, campaign.Key{Namespace: "default", Name: "by-roster"}, campaign.Spec{Capacity: 1, Listed: true, Roster: campaign.NewRoster([]string{"a"})})
	listNames := func(token string) (names []string) {
		for _, c := range decodeJSON[httpapi.CampaignList](t, f.send("GET", "/v1/campaigns", token, 200)).Campaigns {
			names = append(names, c.Name)
		}
		return names
	}
	assert.Equal(t, []string{"by-roster", "lecture"}, listNames(testenv.SignToken("a")))
	assert.Equal(t, []string{"by-group", "lecture"}, listNames(testenv.SignToken("b", "cs")))
}
