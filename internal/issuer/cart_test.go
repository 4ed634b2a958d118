package issuer_test

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
)

func formatResults(results []campaign.ItemResult) (formatted []string) {
	for _, result := range results {
		formatted = append(formatted, strings.TrimSpace(fmt.Sprint(result.State, " ", strings.Join(result.Campaigns, "+"), " ", result.Reason)))
	}
	return formatted
}

func (f *termFixture) putCart(student, items string) httpapi.Cart {
	f.Helper()
	return decodeJSON[httpapi.Cart](f, f.send("PUT", termPath+"/cart", f.signToken(student), 200, withBody(`{"items": `+items+`}`)))
}

func TestACartIsFilledBeforeTheWindowAndSubmittedItemByItem(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{Windows: []campaign.Window{{OpensAt: time.Now().Add(time.Hour).UTC()}}}, map[string]campaign.Spec{
		"a1": newSection("A", 0, 9), "a2": newSection("A", 1, 10), "b": newSection("B", 1, 10), "c": newSection("C", 0, 0), "d": newSection("D", 1, 0),
	})
	f.putCart("other", `[{"choices": [["a2"]]}, {"choices": [["d"]]}]`)
	f.putCart("other", `[{"choices": [["a2"]]}]`)
	cart := f.putCart("s", `[{"choices": [["a1"], ["a2"]]}, {"choices": [["b"]]}, {"choices": [["c"]], "waitlist": true}, {"choices": [["d"]]}]`)
	assert.Equal(t, []string{"refused a1 SoldOut", "granted a2"}, formatResults(cart.Items[0].Prospects))
	assert.Equal(t, map[string]int{"a1": 1, "a2": 2, "b": 1, "c": 1, "d": 1}, cart.Carts)
	assert.Equal(t, httpapi.Demand{Name: "a2", Capacity: 1, Carts: 2}, decodeJSON[httpapi.DemandList](t, f.send("GET", termPath+"/demand", staffToken, 200)).Campaigns[1])
	for items, status := range map[string]int{`[{"choices": [["typo"]]}]`: 404, `[{"choices": []}]`: 400, `[{"choices": [[]]}]`: 400, `null`: 400} {
		f.send("PUT", termPath+"/cart", f.signToken("s"), status, withBody(`{"items": `+items+`}`))
	}
	// What GET returns can be saved again.
	f.send("PUT", termPath+"/cart", f.signToken("s"), 200, withBody(string(f.send("GET", termPath+"/cart", f.signToken("s"), 200))))
	assert.Equal(t, "NotOpen", decodeReason(t, f.send("POST", termPath+"/cart/submit", f.signToken("s"), 409)))

	f.editCatalog(func(s *campaign.Spec) { s.Rules.Windows = nil })
	for range 2 {
		submission := decodeJSON[httpapi.Submission](t, f.send("POST", termPath+"/cart/submit", f.signToken("s"), 200))
		assert.Equal(t, []string{"granted a2", "refused b TimeConflict", "waitlisted c", "granted d"}, formatResults(submission.Results))
		f.editMember("a1", func(s *campaign.Spec) { s.Capacity = 1 })
	}
	f.requireTimetables(map[string]string{"s": "a2 c#1 d"})
}

func TestTheDrawSharesSeatsInRoundsAndCanBeReplayed(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"a": newSection("A", 5, 0), "b": newSection("B", 5, 0)})
	f.editCatalog(func(s *campaign.Spec) { s.DrawAt = time.Now().Add(time.Hour).UTC() })
	students := testenv.GenerateStudents("s", 10)
	for _, student := range students {
		f.putCart(student, `[{"choices": [["a"]], "waitlist": true}, {"choices": [["b"]]}]`)
	}
	f.requireChange("s0", "+a", "NotOpen a")
	f.send("GET", termPath+"/draw", staffToken, 404)
	assert.Empty(t, f.readCatalog("s0").Draw.Seed)

	f.editCatalog(func(s *campaign.Spec) { s.DrawAt = time.Now().UTC() })
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.True(c, f.readCatalog("s0").Draw.Complete) })
	var snapshot campaign.DrawSnapshot
	require.NoError(t, json.Unmarshal(f.send("GET", termPath+"/draw", staffToken, 200), &snapshot))
	for rank, step := range campaign.PlanDraw(&snapshot).Steps[:len(students)] {
		expected, catalog := "a", f.readCatalog(step.Student)
		if rank >= 5 {
			expected = fmt.Sprintf("a#%d b", rank-4)
		}
		assert.Equal(t, expected, formatTimetable(catalog.Claims))
		assert.Equal(t, step.Results, catalog.Draw.Results)
	}
}

func TestTheDrawHoldsBackSeatsOfAnOversubscribedSection(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{DrawPercent: 50}, map[string]campaign.Spec{"a": newSection("A", 3, 0), "b": newSection("B", 4, 0)})
	f.editCatalog(func(s *campaign.Spec) { s.DrawAt = time.Now().Add(time.Hour).UTC() })
	for _, student := range testenv.GenerateStudents("s", 4) {
		f.putCart(student, `[{"choices": [["a"]], "waitlist": true}, {"choices": [["b"]]}]`)
	}
	f.editCatalog(func(s *campaign.Spec) { s.DrawAt = time.Now().UTC() })
	f.waitForIssued("b", 4)
	assert.Equal(t, []int{1, 0}, []int{f.readMember("a").Remaining, f.readMember("a").Waitlisted})
	f.requireChange("newcomer", "+a", "granted")
}

func TestADrawThatAPausePostponedComesAfterTheWaiters(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"a": newSection("A", 0, 0)})
	f.requireChange("waiter", "+a wait", "waitlisted")
	f.putCart("entrant", `[{"choices": [["a"]]}]`)
	f.editCatalog(func(s *campaign.Spec) { s.Paused, s.DrawAt = true, time.Now().Add(time.Hour).UTC() })
	f.editMember("a", func(s *campaign.Spec) { s.Capacity = 1 })
	f.editCatalog(func(s *campaign.Spec) { s.Paused, s.DrawAt = false, time.Now().UTC() })
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.True(c, f.readCatalog("entrant").Draw.Complete) })
	f.requireTimetables(map[string]string{"waiter": "a", "entrant": ""})
}

func TestACartWithDeletedMembersCanBeEditedAndAnOversizedOneIsRefused(t *testing.T) {
	f := newTermFixture(t, campaign.CatalogRules{}, map[string]campaign.Spec{"a": newSection("A", 1, 0), "b": newSection("B", 1, 0)})
	f.putCart("s", `[{"choices": [["a"]]}, {"choices": [["b"]]}]`)
	for _, name := range []string{"a", "b"} {
		member, _, err := f.Ledger.Load(t.Context(), getMemberKey(name))
		require.NoError(t, err)
		testenv.Must(f.Ledger.Edit(t.Context(), member, "", (*campaign.Transaction).Retire))
	}
	assert.Len(t, f.putCart("s", `[{"choices": [["b"]]}]`).Items, 1)
	f.send("PUT", termPath+"/cart", f.signToken("s"), 404, withBody(`{"items": [{"choices": [["a"]]}]}`))

	items := slices.Repeat([]campaign.CartItem{{Choices: [][]string{testenv.GenerateStudents("n", 30)}}}, 21)
	body := testenv.Must(json.Marshal(map[string]any{"items": items}))
	assert.Contains(t, string(f.send("PUT", termPath+"/cart", f.signToken("s"), 400, withBody(string(body)))), "more than 600 names")
}
