package issuer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestAWaiterIsSkippedWithoutLossOfPositionAndCarriesASwap(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{Limits: []campaign.Limit{{MaxWaitlists: new(2)}}}, map[string]campaign.Spec{
		"a1": newSection("A", 1, 9), "a2": newSection("A", 1, 10), "a3": newSection("A", 0, 11), "b": newSection("B", 5, 9), "c": newSection("C", 0, 0),
	})
	f.requireChange("holder", "+a1", "granted")
	f.requireChange("skipped", "+a1 wait", "waitlisted")
	f.requireChange("skipped", "+b", "granted")
	f.requireChange("swapper", "+a2", "granted")
	f.requireChange("swapper", "+a1 -a2 wait", "waitlisted")
	f.requireChange("swapper", "+a3 -a2 wait", "waitlisted")
	f.requireChange("swapper", "+c wait", "WaitlistLimit c")
	f.requireChange("next", "+a2 wait", "waitlisted")
	f.send("PUT", load.ClaimPath(getMemberKey("a1")), f.signToken("swapper"), 202)
	f.requireTimetables(map[string]string{"swapper": "a1#2 a2 a3#1"})

	f.requireChange("holder", "-a1", "granted")
	f.requireTimetables(map[string]string{"skipped": "a1#1TimeConflict b", "swapper": "a1", "next": "a2"})
	f.requireChange("swapper", "-a1", "granted")
	f.requireChange("holder", "+a1", "granted")
	f.requireChange("skipped", "+a1 -b wait", "waitlisted")
	f.editStudent("skipped", `"hold": true`)
	f.requireChange("holder", "-a1", "granted")
	f.requireTimetables(map[string]string{"skipped": "a1#1OnHold b"})
	f.editStudent("skipped", `"hold": false`)
	f.requireTimetables(map[string]string{"skipped": "a1"})
}

func TestALectureAndItsLabArePromotedTogether(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"p": newSection("P", 2, 0), "lab1": newLab("P", "p", 1), "lab2": newLab("P", "p", 5)})
	f.requireChange("a", "+p +lab1", "granted")
	f.requireChange("w", "+p +lab1 wait", "waitlisted")
	f.requireChange("b", "+p +lab2", "granted")
	f.requireTimetables(map[string]string{"w": "lab1#1"})
	// The lecture has filled up since the wait began.
	f.requireChange("a", "+lab2 -lab1", "granted")
	f.requireTimetables(map[string]string{"w": "lab1#1SoldOut p#1"})
	f.requireChange("b", "-p -lab2", "granted")
	f.requireTimetables(map[string]string{"w": "lab1 p"})
}

func TestACascadeLongerThanTheBudgetIsCompleted(t *testing.T) {
	const length = 300
	members := map[string]campaign.Spec{}
	for i := range length + 1 {
		members[fmt.Sprint("s", i)] = newSection("", 1, 0)
	}
	f := newTermFixture(t, campaign.CatalogRules{}, members)
	for i := range length + 1 {
		f.requireChange(fmt.Sprint(i), fmt.Sprint("+s", i), "granted")
		if i > 0 {
			f.requireChange(fmt.Sprint(i), fmt.Sprintf("+s%d -s%d wait", i-1, i), "waitlisted")
		}
	}
	f.requireChange("0", "-s0", "granted")
	f.waitForIssued(fmt.Sprint("s", length), 0)
	f.requireTimetables(map[string]string{"1": "s0", fmt.Sprint(length): fmt.Sprint("s", length-1)})
	assert.Positive(t, f.QueryInt(t, `SELECT count(*) FROM firstcome.events WHERE events::text LIKE '%"deferred"%'`))
}

func TestADelayedSeatGoesAtOnceOnlyToALongWaiter(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{ReleaseDelay: &campaign.ReleaseDelay{MinSeconds: 3600, MaxSeconds: 3600}}, map[string]campaign.Spec{"a": newSection("A", 2, 0)})
	for _, student := range []string{"seller1", "seller2"} {
		f.requireChange(student, "+a", "granted")
	}
	f.requireChange("long", "+a wait", "waitlisted")
	_, err := f.SQL.Exec(t.Context(), `UPDATE firstcome.claims SET claimed_at = claimed_at - interval '1 hour'`)
	require.NoError(t, err)
	f.requireChange("friend", "+a wait", "waitlisted")
	f.requireChange("seller1", "-a", "granted")
	f.requireChange("seller2", "-a", "granted")
	f.requireChange("newcomer", "+a", "SoldOut a")
	f.requireTimetables(map[string]string{"long": "a", "friend": "a#1"})
	assert.Zero(t, f.readMember("a").Remaining)

	f.editCatalog(func(s *campaign.Spec) { s.Rules.Windows = []campaign.Window{{ClosesAt: f.readMember("a").ServerTime}} })
	f.requireTimetables(map[string]string{"friend": "a"})
}

func TestReleasedSeatsGoByLotAmongLaterWaiters(t *testing.T) {
	const seatCount = 20
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"a": newSection("A", seatCount, 0)})
	holders, waiters := testenv.GenerateStudents("holder", seatCount), testenv.GenerateStudents("waiter", 3*seatCount)
	for _, student := range holders {
		f.requireChange(student, "+a", "granted")
	}
	for _, student := range waiters {
		f.requireChange(student, "+a wait", "waitlisted")
	}
	_, err := f.SQL.Exec(t.Context(), `UPDATE firstcome.claims SET claimed_at = claimed_at + interval '1 hour'`)
	require.NoError(t, err)
	f.editCatalog(func(s *campaign.Spec) { s.Rules.ReleaseDelay = &campaign.ReleaseDelay{MaxSeconds: 1} })
	for _, student := range holders {
		f.requireChange(student, "-a", "granted")
	}
	f.waitForIssued("a", seatCount)
	assert.Greater(t, f.QueryInt(t, `SELECT max(place) FROM firstcome.claims WHERE state = 'granted'`), seatCount)
}

func TestACancellationEndsAWaitThatIsOnlyInAnotherLine(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"p": newSection("P", 0, 0), "lab1": newLab("P", "p", 5), "lab2": newLab("P", "p", 5)})
	f.requireChange("s", "+p +lab1 wait", "waitlisted")
	f.requireChange("t", "+p +lab2 wait", "waitlisted")
	f.editMember("lab1", func(s *campaign.Spec) { s.Cancellation = &campaign.Cancellation{Message: "No room"} })
	f.requireTimetables(map[string]string{"s": "", "t": "p#1"})
	assert.Equal(t, campaign.WasCancelled, f.readCatalog("s").Ended[0].Reason)

	// A closed member promotes nobody, so staff cannot make a student wait for it.
	f.editMember("p", func(s *campaign.Spec) { s.ClosesAt = f.readMember("p").ServerTime })
	f.requireStaffChange("u", "+p +lab2 wait", "", "SoldOut p")
}
