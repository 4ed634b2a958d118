package verify

import (
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
)

// loggedChange is one student's change, as its events show it. Its drops are the granted claims that it ends.
type loggedChange struct {
	modelChange
	actor string
	// wait is the one that a promotion applies.
	wait    *campaign.Wait
	isByLot bool
	// leftLines are the waitlisted claims that it ends, and leftWaits the waits of those and of the promoted ones.
	leftLines []*memberClaim
	leftWaits []*campaign.Wait
	// joinedWaits are the waits that it makes, replaces or extends.
	joinedWaits []*campaign.Wait
}

// parseChange reads events against the state before them.
func (r *catalogReplayer) parseChange(events []campaign.Event) *loggedChange {
	first := &events[max(0, slices.IndexFunc(events, func(event campaign.Event) bool { return event.Student != "" }))]
	change := &loggedChange{student: r.getOrAddStudent(first.Student), actor: first.Actor, route: routeAllocation}
	for i := range events {
		event := &events[i]
		if event.Campaign == "" || event.Student == "" {
			continue
		}
		if event.Student != first.Student {
			r.reportRule("has one change for the students %q and %q", first.Student, event.Student)
		}
		member := r.getOrAddMember(event.Campaign)
		claim := change.student.findClaim(member)
		switch event.Type {
		case campaign.EventGranted, campaign.EventPromoted:
			change.adds, change.override, change.isByLot = append(change.adds, member), event.Override, event.ByLot
			if event.Actor == campaign.ByClock {
				change.wait, change.isPromotion = event.Wait, true
			}
		case campaign.EventCancelled, campaign.EventRemoved:
			if claim.state == campaign.Waitlisted {
				change.leftLines = append(change.leftLines, claim)
			} else if claim.state == campaign.Granted && event.Reason != campaign.WasCancelled {
				change.drops, change.override = append(change.drops, claim), event.Override
			}
		case campaign.EventWaitlisted, campaign.EventReplaced:
			if event.Wait != nil {
				change.joinedWaits = append(change.joinedWaits, event.Wait)
			}
			continue
		default:
			continue
		}
		if claim.wait != nil {
			change.leftWaits = append(change.leftWaits, claim.wait)
		}
	}
	switch {
	case isByStaff(first) || (change.wait != nil && change.wait.Staff != ""):
		change.route = routeStaff
	case first.Actor == campaign.ByStudent:
		change.route, change.override = routeStudent, nil
	default:
		change.override = nil
	}
	return change
}

// applyChange validates and applies the events of one change. lotMember is the member whose seat the previous event released.
func (r *catalogReplayer) applyChange(events []campaign.Event, lotMember *modelMember) {
	change := r.parseChange(events)
	student := change.student
	if r.beforeChange != nil {
		r.beforeChange(change)
	}
	r.checkActor(change)
	if len(change.adds)+len(change.drops) > 0 {
		if reasons := r.listBrokenRules(&change.modelChange); len(reasons) > 0 {
			r.reportRule("lets student %q add %v and drop %v, which breaks the rule %s", student.id, listNames(change.adds), listClaimNames(change.drops), reasons[0])
		}
	}
	if change.isPromotion {
		r.checkWholeWait(change)
	}
	if change.isByLot && !slices.Contains(change.adds, lotMember) {
		r.reportRule("promotes student %q by lot without a released seat: queue jump", student.id)
	}
	rivals, waitCount := r.listRivals(change), len(student.listWaits(false))
	for i := range events {
		switch event := &events[i]; {
		case event.Type == campaign.EventSeatReleased:
			r.releaseSeat(r.getOrAddMember(event.Campaign), event.Pool, change)
		case event.Campaign != "" && event.Student != "":
			r.applyClaimEvent(event, change)
		default:
			r.applyEvent(event)
		}
	}
	r.checkRivals(change, rivals)
	r.checkWaitsAfter(change, waitCount)
}

func (r *catalogReplayer) checkActor(change *loggedChange) {
	id, isByDraw := change.student.id, change.actor == campaign.ByDraw
	switch {
	case isByDraw != r.isDrawing:
		r.reportRule("has a change of student %q by %s while drawing=%t: rigged draw", id, change.actor, r.isDrawing)
	case isByDraw && r.expectedDraw != nil && r.expectedDraw.entrants[id] == nil:
		r.reportRule("draws student %q, who has no cart: rigged draw", id)
	case change.route == routeAllocation && !change.isPromotion && (len(change.drops) > 0 || (len(change.adds) > 0 && !isByDraw)):
		r.reportRule("changes the seats of student %q without a request or a wait: half a change", id)
	}
}

// checkWholeWait checks that a promotion applies exactly what is left of a wait that the student has.
func (r *catalogReplayer) checkWholeWait(change *loggedChange) {
	student := change.student
	if change.wait == nil || !slices.ContainsFunc(student.claims, func(claim *memberClaim) bool { return isSameWait(claim.wait, change.wait) }) {
		r.reportRule("promotes student %q with a wait that they do not have", student.id)
		return
	}
	if expected := r.resolveWait(student, change.wait); !change.isWhole(expected) || (change.route == routeStaff && !slices.Equal(change.override, change.wait.Override)) {
		r.reportRule("promotes student %q with adds %v and drops %v, expected %v and %v: half a change",
			student.id, listNames(change.adds), listClaimNames(change.drops), listNames(expected.adds), listClaimNames(expected.drops))
	}
}

// isWhole reports whether c makes all adds and drops of expected, and changes no other seat.
func (c *loggedChange) isWhole(expected *modelChange) bool {
	return !expected.hasUnknownName && isSubset(c.adds, expected.adds) && isSubset(expected.adds, c.adds) &&
		isSubset(c.drops, expected.drops) && isSubset(expected.drops, slices.Concat(c.drops, c.leftLines))
}

func isSubset[T comparable](subset, set []T) bool {
	return !slices.ContainsFunc(subset, func(element T) bool { return !slices.Contains(set, element) })
}

func listNames(members []*modelMember) (names []string) {
	for _, member := range members {
		names = append(names, member.name)
	}
	return names
}

func listClaimNames(claims []*memberClaim) (names []string) {
	for _, claim := range claims {
		names = append(names, claim.member.name)
	}
	return names
}
