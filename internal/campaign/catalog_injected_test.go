package campaign_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

// newSwapHistory has a swap by request, a promoted swap with a delayed seat, a promotion by lot, and a refusal.
func newSwapHistory(t *testing.T) *verify.CatalogHistory {
	s := newCatalogOfSingleSeats(t, campaign.Spec{Rules: new(*delayedCatalogSpec.Rules)}, "v w x y z")
	s.change("a", "+v +w")
	s.change("a", "+x -w")
	s.change("b", "+y")
	s.change("b", "+x -y")
	s.change("c", "+x")
	s.now = s.now.Add(time.Hour)
	s.drainBacklog()
	s.change("a", "-x")
	s.change("c", "+y")
	s.now = s.now.Add(time.Hour)
	s.drainBacklog()
	refused := newChangeRequest("d", "+v")
	refused.Change.Waitlist = false
	s.decide(refused)
	return s.collectHistory()
}

// findEvent returns the first event that matches the type, student and campaign, and its entry.
func findEvent(h *verify.CatalogHistory, eventType campaign.EventType, student, name string) (*campaign.Event, *campaign.LogEntry) {
	for _, entry := range h.Entries {
		for i := range entry.Events {
			if event := &entry.Events[i]; event.Type == eventType && event.Student == student && event.Campaign == name {
				return event, entry
			}
		}
	}
	panic("the log has no event " + string(eventType) + " for student " + student + " in " + name)
}

func removeEvent(h *verify.CatalogHistory, eventType campaign.EventType, student, name string) {
	event, entry := findEvent(h, eventType, student, name)
	event.Type = ""
	entry.Events = slices.DeleteFunc(entry.Events, func(event campaign.Event) bool { return event.Type == "" })
}

// getLoggedSpec returns the spec in the log, so that a rule can be injected which the decisions did not obey.
func getLoggedSpec(h *verify.CatalogHistory, name string) *campaign.Spec {
	event, _ := findEvent(h, campaign.EventConfigured, "", name)
	return event.Spec
}

func injectSection(section campaign.Section, names ...string) func(*verify.CatalogHistory) {
	return func(h *verify.CatalogHistory) {
		for _, name := range names {
			getLoggedSpec(h, name).Section = section
		}
	}
}

func injectLimit(limit campaign.Limit) func(*verify.CatalogHistory) {
	return func(h *verify.CatalogHistory) {
		getLoggedSpec(h, "").Rules.Limits, getLoggedSpec(h, "v").Section.Credits = []campaign.Limit{limit}, 3000
	}
}

func assertInjectionsAreCaught(t *testing.T, newHistory func(*testing.T) *verify.CatalogHistory, injections map[string]func(*verify.CatalogHistory)) {
	require.Empty(t, newHistory(t).Check())
	for expected, inject := range injections {
		t.Run(expected, func(t *testing.T) {
			history := newHistory(t)
			inject(history)
			assert.Contains(t, strings.Join(history.Check(), "\n"), expected)
		})
	}
}

func TestCheckerCatchesBrokenCatalogRules(t *testing.T) {
	assertInjectionsAreCaught(t, newSwapHistory, map[string]func(*verify.CatalogHistory){
		"the rule TimeConflict":     injectSection(campaign.Section{Meetings: []campaign.Meeting{{Days: 2, Start: 540, End: 600}}}, "v", "x"),
		"the rule SameCourse":       injectSection(campaign.Section{Course: "A"}, "v", "w"),
		"the rule ComponentMissing": injectSection(campaign.Section{Parent: "w"}, "v"),
		"the rule CreditLimit":      injectLimit(campaign.Limit{MaxCredits: new(campaign.Credits(2999))}),
		"the rule ClaimLimit":       injectLimit(campaign.Limit{MaxClaims: new(1), Period: campaign.Day}),
		"the rule WaitlistLimit":    injectLimit(campaign.Limit{MaxWaitlists: new(0)}),
		"the rule NotOpen": func(h *verify.CatalogHistory) {
			getLoggedSpec(h, "").Rules.Windows = []campaign.Window{{OpensAt: addHours(1)}}
		},
		"the rule Cancelled":   func(h *verify.CatalogHistory) { getLoggedSpec(h, "y").Cancellation = &campaign.Cancellation{} },
		"the rule NotEligible": func(h *verify.CatalogHistory) { getLoggedSpec(h, "").Groups = []string{"year-4"} },
		"oversold":             func(h *verify.CatalogHistory) { getLoggedSpec(h, "v").Capacity = 0 },
		"an extra seat": func(h *verify.CatalogHistory) {
			event, _ := findEvent(h, campaign.EventGranted, "a", "v")
			event.Extra = true
		},
		`add [x] and drop [y], which breaks the rule OnHold`: func(h *verify.CatalogHistory) {
			_, entry := findEvent(h, campaign.EventWaitlisted, "c", "x")
			entry.Events = append(entry.Events, campaign.Event{Type: campaign.EventRestricted, Actor: "staff:dean", Student: "b", Hold: true})
		},
		"before its delay has passed": func(h *verify.CatalogHistory) {
			getLoggedSpec(h, "").Rules.ReleaseDelay = &campaign.ReleaseDelay{MinSeconds: 9000, MaxSeconds: 9000}
		},
		"against the release delay": func(h *verify.CatalogHistory) { getLoggedSpec(h, "").Rules.ReleaseDelay = nil },
		`ahead of waiter "b": queue jump`: func(h *verify.CatalogHistory) {
			removeEvent(h, campaign.EventCancelled, "b", "y")
			waitlisted, _ := findEvent(h, campaign.EventWaitlisted, "c", "x")
			event, _ := findEvent(h, campaign.EventPromoted, "b", "x")
			event.Student, event.Ticket, event.Wait = "c", waitlisted.Ticket, waitlisted.Wait
		},
		`leaves a seat free in y that waiter "c" may take`: func(h *verify.CatalogHistory) { removeEvent(h, campaign.EventPromoted, "c", "y") },
		"false TimeConflict": func(h *verify.CatalogHistory) {
			h.Operations[len(h.Operations)-1].Outcome.Refusal = campaign.TimeConflict
		},
		"false SoldOut":    func(h *verify.CatalogHistory) { h.Operations[len(h.Operations)-1].Change.Add = []string{"z"} },
		"issued of v is 2": func(h *verify.CatalogHistory) { h.Catalog.Members.Find("v").Issued++ },
		"students: the groups, hold": func(h *verify.CatalogHistory) {
			h.Students = append(h.Students, campaign.StudentRecord{Student: "a", Hold: true})
		},
	})
}

func TestCheckerCatchesHalfAChange(t *testing.T) {
	assertInjectionsAreCaught(t, newSwapHistory, map[string]func(*verify.CatalogHistory){
		`"a" add [x], drop [] and`:                      func(h *verify.CatalogHistory) { removeEvent(h, campaign.EventCancelled, "a", "w") },
		`"a" add [], drop [w] and`:                      func(h *verify.CatalogHistory) { removeEvent(h, campaign.EventGranted, "a", "x") },
		`"a" add [v], drop [] and`:                      func(h *verify.CatalogHistory) { removeEvent(h, campaign.EventGranted, "a", "w") },
		"drops [], expected [x] and [y]: half a change": func(h *verify.CatalogHistory) { removeEvent(h, campaign.EventCancelled, "b", "y") },
		"without a request or a wait: half a change":    func(h *verify.CatalogHistory) { removeEvent(h, campaign.EventPromoted, "b", "x") },
		`"b" add [], drop [y] and change 1 waits`: func(h *verify.CatalogHistory) {
			event, entry := findEvent(h, campaign.EventWaitlisted, "b", "x")
			entry.Events = append(entry.Events, campaign.Event{Type: campaign.EventCancelled, Actor: event.Actor, Student: "b", Campaign: "y", Ticket: 1, Change: event.Change})
		},
		`"a" add [x], drop [w] and`: func(h *verify.CatalogHistory) { h.Operations[1].Outcome.Refusal = campaign.SoldOut },
		"lost yes": func(h *verify.CatalogHistory) {
			h.Operations[len(h.Operations)-1].Outcome = campaign.Outcome{Catalog: &campaign.CatalogOutcome{State: campaign.Granted}}
		},
	})
}

// newDrawHistory draws two seats among three equal carts. rigSnapshot and rigPlan, if set, run before the plan is computed and applied.
func newDrawHistory(t *testing.T, rigSnapshot func(*campaign.DrawSnapshot), rigPlan func(*campaign.DrawPlan)) *verify.CatalogHistory {
	s := newCatalogOfSingleSeats(t, campaign.Spec{Rules: &campaign.CatalogRules{}, DrawAt: addHours(1)}, "x y")
	for _, student := range []string{"a", "b", "c"} {
		s.decide(campaign.Request{Action: campaign.ActionPutCart, Student: student, Cart: []campaign.CartItem{{Choices: [][]string{{"x"}}}, {Choices: [][]string{{"y"}}}}})
	}
	s.now = addHours(1)
	s.decide()
	s.prepareDraw()
	if rigSnapshot != nil {
		rigSnapshot(s.history.DrawSnapshot)
		s.drawPlan = campaign.PlanDraw(s.history.DrawSnapshot)
	}
	if rigPlan != nil {
		rigPlan(s.drawPlan)
	}
	s.drainBacklog()
	return s.collectHistory()
}

func TestCheckerCatchesARiggedDraw(t *testing.T) {
	require.Empty(t, newDrawHistory(t, nil, nil).Check())
	for expected, rig := range map[string]func(*campaign.DrawSnapshot){
		"the snapshot's seed":                 func(s *campaign.DrawSnapshot) { s.Seed = "chosen" },
		`cart of student "a" is not the one`:  func(s *campaign.DrawSnapshot) { s.Students = s.Students[1:] },
		`cart of student "b" is not the one`:  func(s *campaign.DrawSnapshot) { s.Students[1].Cart = s.Students[1].Cart[:1] },
		"other groups or settings":            func(s *campaign.DrawSnapshot) { s.Students[0].Hold = true },
		"has no roster for x":                 func(s *campaign.DrawSnapshot) { s.Students[0].OffRoster = []string{"x"} },
		"gives x another spec, stage or coun": func(s *campaign.DrawSnapshot) { s.Campaigns[0].Taken = 1 },
	} {
		assert.Contains(t, strings.Join(newDrawHistory(t, rig, nil).Check(), "\n"), expected)
	}
	for expected, rig := range map[string]func(*campaign.DrawPlan){
		"out of the seed's order": func(p *campaign.DrawPlan) { slices.Reverse(p.Steps) },
		"the results": func(p *campaign.DrawPlan) {
			p.Steps[0].Results, p.Steps[2].Results = p.Steps[2].Results, p.Steps[0].Results
		},
		"after 2 carts": func(p *campaign.DrawPlan) { p.Steps = p.Steps[:2] },
		"after the draw, expected": func(p *campaign.DrawPlan) {
			p.Steps = append(p.Steps, campaign.DrawStep{Student: p.Steps[2].Student, Wait: []string{"x"}})
		},
	} {
		assert.Contains(t, strings.Join(newDrawHistory(t, nil, rig).Check(), "\n"), expected)
	}
	history := newDrawHistory(t, nil, nil)
	event, _ := findEvent(history, campaign.EventDrawn, "", "")
	event.Seed = "chosen"
	assert.Contains(t, strings.Join(history.Check(), "\n"), "whose hash was not published")
}

func TestCheckerCatchesAWrongCancellation(t *testing.T) {
	for expected, inject := range map[string]func(*campaign.LogEntry){
		"though the campaign is not cancelled": func(entry *campaign.LogEntry) { entry.Events[0].Spec.Cancellation = nil },
		"leaves 1 live claims":                 func(entry *campaign.LogEntry) { entry.Events = slices.Delete(entry.Events, 1, 2) },
	} {
		f := newFixture(t, campaign.Spec{Capacity: 2})
		f.claim("a")
		f.updateSpec(func(spec *campaign.Spec) { spec.Cancellation = &campaign.Cancellation{} })
		inject(f.log[len(f.log)-1])
		history := verify.History{Campaign: f.campaign, Entries: f.log, Claims: f.listClaims()}
		assert.Contains(t, strings.Join(history.CheckRecords(), "\n"), expected)
	}
}
