package campaign_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
)

var catalogSeedCount = flag.Uint64("catalog.seeds", 100, "how many random catalogs to check")

func TestRandomCatalogsPassTheChecker(t *testing.T) {
	seen := map[string]bool{}
	for seed := range *catalogSeedCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &catalogGenerator{Rand: rand.New(rand.NewPCG(seed, 0))}
			history := g.run(t).collectHistory()
			problems := history.Check()
			for _, entry := range history.Entries {
				for _, event := range entry.Events {
					if seen[string(event.Type)] = true; len(problems) > 0 {
						encoded, _ := json.Marshal(event)
						t.Logf("%d %s %s", entry.Revision.Seq, entry.Time.Format(time.StampMilli), encoded)
					}
				}
			}
			for _, op := range history.Operations {
				seen[string(op.Outcome.Refusal)] = true
			}
			require.Empty(t, problems)
		})
	}
	if flag.Lookup("test.run").Value.String() == "" {
		for _, expected := range []string{
			"promoted", "replaced", "skipped", "seat_released", "allocated", "deferred", "released", "locked", "SoldOut", "TimeConflict", "SameCourse",
			"ComponentMissing", "CreditLimit", "ClaimLimit", "WaitlistLimit", "OnHold", "Locked", "Cancelled", "NotOpen", "Closed", "NotEligible",
		} {
			assert.True(t, seen[expected], "no seed produced %s", expected)
		}
	}
}

// catalogGenerator applies random edits and requests to a catalogStore.
type catalogGenerator struct {
	*rand.Rand
	store *catalogStore
}

// generatedSections has a course with a lecture and a lab, one with two sections, and campaigns without a course.
var generatedSections = map[string]campaign.Section{
	"a1": {Course: "A"}, "a2": {Course: "A"}, "al1": {Course: "A", Component: "lab", Parent: "a1"}, "al2": {Course: "A", Component: "lab"},
	"b1": {Course: "B"}, "b2": {Course: "B"}, "c": {Course: "C"}, "d": {}, "e": {},
}

var (
	generatedNames   = []string{"a1", "a2", "al1", "al2", "b1", "b2", "c", "d", "e"}
	generatedChoices = [][]string{{"a1", "al1"}, {"a1", "al2"}, {"a2", "al2"}, {"b1"}, {"b2"}, {"c"}, {"d"}, {"e"}, {"d"}, {"c", "d"}, {"e", "d"}, {"b1", "e"}, {"al1"}}
)

func pickOne[T any](g *catalogGenerator, values ...T) T { return values[g.IntN(len(values))] }

func (g *catalogGenerator) isOneIn(n int) bool { return g.IntN(n) == 0 }

func (g *catalogGenerator) run(t *testing.T) *catalogStore {
	spec := g.newCatalogSpec()
	if g.isOneIn(3) {
		spec.DrawAt = addHours(1)
	}
	s := newCatalogStore(t, spec)
	g.store = s
	for _, name := range generatedNames {
		require.NoError(t, s.configureMember(name, g.newMemberSpec(name)))
	}
	s.moveLimit = pickOne(g, 0, 0, 1, 3, 30)
	for step := range 70 {
		switch {
		case step == 15:
			s.now = s.now.Add(time.Hour)
		case g.isOneIn(8):
			s.now = s.now.Add(pickOne(g, 20*time.Second, 45*time.Second, 2*time.Minute, 2*time.Minute, 20*time.Minute, 5*time.Hour, 50*time.Hour))
		case g.isOneIn(7):
			g.editSpec()
		}
		if !g.isOneIn(4) {
			s.drainBacklog()
		}
		requests := make([]campaign.Request, 1+g.IntN(4))
		for i := range requests {
			requests[i] = g.newRequest()
		}
		s.decide(requests...)
	}
	s.drainBacklog()
	return s
}

func (g *catalogGenerator) newCatalogSpec() campaign.Spec {
	rules := &campaign.CatalogRules{TimeZone: pickOne(g, "", "Asia/Seoul", "America/Santiago"), DrawPercent: pickOne(g, 0, 30, 50, 100)}
	if g.isOneIn(2) {
		rules.ClassDates = &campaign.DateRange{From: 21000, Until: 21020}
	}
	if g.isOneIn(3) {
		rules.Windows = []campaign.Window{{Groups: []string{"year-4"}, ClosesAt: addHours(3)}, {OpensAt: addHours(1), ClosesAt: addHours(8)}, {OpensAt: addHours(12), ClosesAt: addHours(100)}}
	}
	for _, groups := range [][]string{{"year-4"}, nil} {
		rules.Limits = append(rules.Limits, campaign.Limit{
			Groups: groups, MaxCredits: pickOne(g, nil, new(campaign.Credits(6000)), new(campaign.Credits(9000))), MaxClaims: pickOne(g, nil, nil, new(2), new(3)),
			MaxWaitlists: pickOne(g, nil, new(1), new(2)), Period: pickOne(g, "", campaign.Day, campaign.Week, campaign.Month),
		})
	}
	if g.isOneIn(3) {
		rules.ReleaseDelay = &campaign.ReleaseDelay{MinSeconds: 30, MaxSeconds: 60}
	}
	return campaign.Spec{Rules: rules}
}

func (g *catalogGenerator) newMemberSpec(name string) campaign.Spec {
	spec := campaign.Spec{Capacity: pickOne(g, 0, 1, 1, 1, 2, 2, 3), WaitlistSize: pickOne(g, 0, 2, 9, 9, 9), Section: generatedSections[name]}
	spec.Section.Credits = pickOne[campaign.Credits](g, 0, 1500, 3000, 3000)
	for range g.IntN(3) {
		start, from := campaign.TimeOfDay(540+30*g.IntN(6)), campaign.Date(21000+g.IntN(25))
		spec.Section.Meetings = append(spec.Section.Meetings, campaign.Meeting{
			Days: pickOne[campaign.Weekdays](g, 2, 4, 10, 65), Start: start, End: start + 60,
			Dates: pickOne(g, nil, nil, []campaign.DateRange{{From: from, Until: from + campaign.Date(g.IntN(9))}}),
		})
	}
	switch g.IntN(20) {
	case 0, 1, 2:
		spec.Pools = []campaign.Pool{{Name: "seniors", Groups: []string{"year-4"}, Reserved: min(1, spec.Capacity), ReleaseAt: addHours(2)}}
	case 3:
		spec.Groups = []string{"year-4"}
	case 4:
		spec.Roster = testRoster
	case 5:
		spec.ClosesAt = addHours(7)
	case 6:
		spec.OpensAt = addHours(2)
	default:
	}
	return spec
}

// editSpec ignores the edits that are rejected.
func (g *catalogGenerator) editSpec() {
	s, name := g.store, pickOne(g, generatedNames...)
	spec, catalogSpec := s.catalog.Members.Find(name).Spec, s.catalog.Spec
	switch g.IntN(18) {
	case 0, 1:
		next := g.newCatalogSpec()
		next.DrawAt = catalogSpec.DrawAt
		_ = s.configureCatalog(next)
		return
	case 2:
		_ = s.edit("", func(tx *campaign.Transaction) error { tx.Suspend(); return nil })
		return
	case 3, 4, 10, 11:
		catalogSpec.Paused = !catalogSpec.Paused && g.isOneIn(2)
		_ = s.configureCatalog(catalogSpec)
		return
	case 5:
		change := pickOne(g, (*campaign.Transaction).Suspend, (*campaign.Transaction).Retire, (*campaign.Transaction).Pause)
		_ = s.edit(name, func(tx *campaign.Transaction) error { change(tx); return nil })
		return
	case 6:
		spec.Cancellation = &campaign.Cancellation{Message: "too few students"}
	case 7, 8, 9:
		spec = g.newMemberSpec(name)
	default:
		spec.Capacity, spec.Paused = max(1, spec.Capacity+pickOne(g, -1, 1, 1, 2)), false
	}
	_ = s.configureMember(name, spec)
}

func (g *catalogGenerator) newRequest() campaign.Request {
	s := g.store
	r := campaign.Request{Action: campaign.ActionChange, Student: pickOne(g, "a", "b", "c", "d", "e", "f"), HasGroups: true}
	if (r.Student < "c") != g.isOneIn(20) {
		r.Groups = []string{"year-4"}
	}
	staff := &campaign.StaffRequest{CallerID: "dean", Note: "approved"}
	switch kind := g.IntN(30); {
	case kind < 2 || (kind < 16 && s.catalog.AcceptsEntries()):
		r.Action, r.Cart = campaign.ActionPutCart, g.newCart()
	case kind < 4:
		r.Action = campaign.ActionSubmitCart
	case kind < 5:
		staff.Settings = &campaign.SettingsEdit{SetsMaxCredits: g.isOneIn(2), MaxCredits: pickOne(g, nil, new(campaign.Credits(3000))), Hold: new(g.isOneIn(3))}
		r.Action, r.Staff, r.HasGroups = campaign.ActionEditSettings, staff, false
	case kind < 6:
		r.Action, r.Staff, r.HasGroups = pickOne(g, campaign.ActionRemove, campaign.ActionEnroll, campaign.ActionEnroll, campaign.ActionRedeem), staff, false
		r.Member = pickOne(g, generatedNames...)
		staff.Code = s.getClaimStore(s.catalog.Members.Find(r.Member).ID).findNewestClaim(r.Student).Code
	case kind < 27:
		r.Change = g.newChange(r.Student)
	default:
		r.Change, r.Staff, r.HasGroups = g.newChange(r.Student), staff, false
		r.Change.Locked = pickOne(g, nil, nil, new(true), new(false))
		r.Change.Override = slices.DeleteFunc(slices.Clone(campaign.Overrides), func(campaign.Reason) bool { return !g.isOneIn(4) })
	}
	return r
}

func (g *catalogGenerator) newChange(student string) *campaign.Change {
	change := &campaign.Change{Waitlist: !g.isOneIn(4), DryRun: g.isOneIn(15)}
	if !g.isOneIn(4) {
		change.Add = pickOne(g, generatedChoices...)
	}
	for _, claim := range g.store.LoadStudents([]string{student}).Claims {
		if name := g.store.catalog.Members.FindID(claim.MemberID).Key.Name; claim.IsLive() && !slices.Contains(change.Add, name) && g.isOneIn(2+len(change.Add)) {
			change.Drop = append(change.Drop, campaign.Drop{Campaign: name, Ticket: pickOne(g, 0, claim.Ticket, 1)})
		}
	}
	return change
}

func (g *catalogGenerator) newCart() []campaign.CartItem {
	cart := make([]campaign.CartItem, g.IntN(5))
	for i := range cart {
		for range 1 + g.IntN(3) {
			cart[i].Choices = append(cart[i].Choices, pickOne(g, generatedChoices...))
		}
		cart[i].Waitlist = g.isOneIn(2)
	}
	return cart
}
