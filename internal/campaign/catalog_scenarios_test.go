package campaign_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

// newCatalogOfSingleSeats has a member with one seat and a waitlist for each of the space-separated names.
func newCatalogOfSingleSeats(t *testing.T, spec campaign.Spec, names string) *catalogStore {
	s := newCatalogStore(t, spec)
	for name := range strings.FieldsSeq(names) {
		require.NoError(t, s.configureMember(name, campaign.Spec{Capacity: 1, WaitlistSize: 9}))
	}
	return s
}

// newChangeRequest reads words such as "+a -b". The change may wait.
func newChangeRequest(student, words string) campaign.Request {
	change := &campaign.Change{Waitlist: true}
	for word := range strings.FieldsSeq(words) {
		if word[0] == '+' {
			change.Add = append(change.Add, word[1:])
		} else {
			change.Drop = append(change.Drop, campaign.Drop{Campaign: word[1:]})
		}
	}
	return campaign.Request{Action: campaign.ActionChange, Student: student, Change: change}
}

func (s *catalogStore) change(student, words string) { s.decide(newChangeRequest(student, words)) }

func (s *catalogStore) changeAsStaff(student, words string) {
	r := newChangeRequest(student, words)
	r.Staff = &campaign.StaffRequest{CallerID: "dean", Note: "approved"}
	s.decide(r)
}

// getClaimState returns the state of the student's newest claim in the member x.
func (s *catalogStore) getClaimState(student string) campaign.ClaimState {
	return s.getClaimStore(s.catalog.Members.Find("x").ID).findNewestClaim(student).State
}

var delayedCatalogSpec = campaign.Spec{Rules: &campaign.CatalogRules{ReleaseDelay: &campaign.ReleaseDelay{MinSeconds: 30, MaxSeconds: 60}}}

func TestNewStaffWaitTakesADelayedSeat(t *testing.T) {
	s := newCatalogOfSingleSeats(t, delayedCatalogSpec, "x")
	s.change("holder", "+x")
	s.change("holder", "-x")
	s.changeAsStaff("enrolled", "+x")
	assert.Equal(t, campaign.Granted, s.getClaimState("enrolled"))
	assert.Empty(t, s.collectHistory().Check())
}

func TestReplacedWaitTakesADelayedSeat(t *testing.T) {
	s := newCatalogOfSingleSeats(t, delayedCatalogSpec, "x y")
	s.change("holder", "+x +y")
	s.change("waiter", "+x +y")
	s.now = s.now.Add(time.Hour)
	s.change("holder", "-x")
	s.change("waiter", "+x")
	assert.Equal(t, campaign.Granted, s.getClaimState("waiter"))
	assert.Empty(t, s.collectHistory().Check())
}

func TestStaffWaitTakesADelayedSeatOutsideItsLines(t *testing.T) {
	s := newCatalogOfSingleSeats(t, delayedCatalogSpec, "x y")
	s.change("holder", "+x")
	s.changeAsStaff("enrolled", "+x +y")
	s.change("later", "+x")
	s.change("other", "+y")
	s.change("other", "-y")
	s.changeAsStaff("holder", "-x")
	assert.Equal(t, campaign.Granted, s.getClaimState("enrolled"))
	assert.Empty(t, s.collectHistory().Check())
}

func TestUnfinishedScanRestartsAfterAnEdit(t *testing.T) {
	s := newCatalogOfSingleSeats(t, campaign.Spec{Rules: &campaign.CatalogRules{}}, "x y")
	s.change("holder", "+x")
	s.change("first", "+x +y")
	s.change("second", "+x +y")
	s.change("third", "+x")
	require.NoError(t, s.configureMember("y", campaign.Spec{Capacity: 1, Paused: true}))
	s.moveLimit = 1
	s.change("holder", "-x")
	require.True(t, s.catalog.HasBacklog)
	require.NoError(t, s.configureMember("y", campaign.Spec{Capacity: 1}))
	s.drainBacklog()
	assert.Equal(t, campaign.Granted, s.getClaimState("first"))
	assert.Empty(t, s.collectHistory().Check())
}

func TestCartItemKeepsTheWaitOfAnEarlierItem(t *testing.T) {
	cart := []campaign.CartItem{{Choices: [][]string{{"x"}}, Waitlist: true}, {Choices: [][]string{{"x", "y"}}, Waitlist: true}}
	for name, drawAt := range map[string]time.Time{"submit": {}, "draw": addHours(1)} {
		t.Run(name, func(t *testing.T) {
			s := newCatalogOfSingleSeats(t, campaign.Spec{Rules: &campaign.CatalogRules{}, DrawAt: drawAt}, "x y")
			s.changeAsStaff("holder", "+x")
			s.decide(campaign.Request{Action: campaign.ActionPutCart, Student: "a", Cart: cart})
			s.now = addHours(1)
			s.drainBacklog()
			results := s.students["a"].DrawResults
			if drawAt.IsZero() {
				results = s.decide(campaign.Request{Action: campaign.ActionSubmitCart, Student: "a"})[0].Catalog.Results
			}
			assert.Equal(t, []campaign.ClaimState{campaign.Waitlisted, campaign.Refused}, []campaign.ClaimState{results[0].State, results[1].State})
			assert.Equal(t, []string{"x"}, s.LoadStudents([]string{"a"}).Claims[0].Wait.Add)
			assert.Empty(t, s.collectHistory().Check())
		})
	}
}

func TestCheckerAcceptsACancellationOverSeveralEntries(t *testing.T) {
	for name, closesAt := range map[string]time.Time{"open": {}, "closed": addHours(1)} {
		t.Run(name, func(t *testing.T) {
			f := newVerifiedFixture(t, campaign.Spec{Capacity: 3, WaitlistSize: 3, ClosesAt: closesAt}, "a b c d e")
			f.advanceTo(addHours(2))
			f.moveLimit = 2
			f.updateSpec(func(spec *campaign.Spec) { spec.Cancellation = &campaign.Cancellation{} })
			require.True(t, f.campaign.HasBacklog)
			for range 5 {
				f.advanceTo(f.now)
			}
			f.assertClaimants("", "")
		})
	}
}
