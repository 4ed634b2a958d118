package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// CatalogHistory is all client operations on one catalog, and its final records.
type CatalogHistory struct {
	// Operations must have every change that a student made: ActionChange, or ActionSubmitCart with the student's Cart.
	// One that was not refused has Outcome.Catalog, with State or Results. Staff's changes are optional.
	Operations   []Operation
	Observations []Observation
	Rosters      Rosters

	Catalog *campaign.Campaign
	Entries []*campaign.LogEntry
	// Claims is by member name.
	Claims       map[string][]campaign.Claim
	Students     []campaign.StudentRecord
	DrawSnapshot *campaign.DrawSnapshot
}

// ReadRecords fills in the catalog's records. Call it once the clients have stopped.
func (h *CatalogHistory) ReadRecords(ctx context.Context, l *ledger.Ledger, key campaign.Key) error {
	return l.WithReadTransaction(ctx, key, func(tx *ledger.ReadTransaction) (err error) {
		h.Catalog, h.Entries, h.Claims, h.Students = tx.Campaign, nil, map[string][]campaign.Claim{}, nil
		h.DrawSnapshot, err = readDrawSnapshot(ctx, l, tx.Campaign)
		return errors.Join(err,
			tx.ScanDecodedEntries(ctx, 0, func(entry *campaign.LogEntry) error { h.Entries = append(h.Entries, entry); return nil }),
			tx.ScanMemberClaims(ctx, func(member *campaign.Campaign, claim campaign.Claim) error {
				h.Claims[member.Key.Name] = append(h.Claims[member.Key.Name], claim)
				return nil
			}),
			tx.ScanStudents(ctx, func(record *campaign.StudentRecord, _ []campaign.MemberClaim) error {
				h.Students = append(h.Students, *record)
				return nil
			}))
	})
}

// CheckRecords is the part of Check that needs no Operations.
func (h *CatalogHistory) CheckRecords() Problems {
	log := newCatalogReplayer(h.Rosters, h.DrawSnapshot)
	for _, entry := range h.Entries {
		log.applyEntry(entry)
	}
	return h.compareRecords(log)
}

func (h *CatalogHistory) compareRecords(log *catalogReplayer) Problems {
	comparison := newCatalogComparison(log)
	for name, claims := range h.Claims {
		for i := range claims {
			comparison.compareClaim(name, &claims[i])
		}
	}
	for i := range h.Students {
		comparison.compareStudent(&h.Students[i])
	}
	comparison.compareCatalog(h.Catalog)
	return log.listProblems()
}

// Check checks the records, that each student's change in the log is the whole of a request which was not
// refused, and that each response was true at some moment of its request.
func (h *CatalogHistory) Check() Problems {
	log := newCatalogReplayer(h.Rosters, h.DrawSnapshot)
	byStudent := map[string][]*Operation{}
	// pending holds the operations that start later, and active those whose response has not been true yet.
	var pending, active []*Operation
	for i := range h.Operations {
		op := &h.Operations[i]
		if byStudent[op.Student] = append(byStudent[op.Student], op); !op.Unknown {
			pending = append(pending, op)
		}
	}
	slices.SortFunc(pending, func(a, b *Operation) int { return a.Start.Compare(b.Start) })
	log.beforeChange = func(change *loggedChange) {
		if change.actor == campaign.ByStudent && !slices.ContainsFunc(byStudent[change.student.id], func(op *Operation) bool { return log.isRequested(change, op) }) {
			log.reportRule("lets student %q add %v, drop %v and change %d waits, which no accepted request asked for: half a change",
				change.student.id, listNames(change.adds), listClaimNames(change.drops), len(change.leftWaits)+len(change.joinedWaits))
		}
	}
	log.afterStep = func() {
		active = slices.DeleteFunc(active, func(op *Operation) bool { return !op.End.Before(log.now) && log.justifiesResponse(op) })
	}
	commitBounds := h.computeCommitBounds()
	for i, entry := range h.Entries {
		// The entry's state is current until the next entry has committed.
		for len(pending) > 0 && (i+1 == len(h.Entries) || commitBounds[i+1].IsZero() || !pending[0].Start.After(commitBounds[i+1])) {
			active, pending = append(active, pending[0]), pending[1:]
		}
		log.applyEntry(entry)
		active = slices.DeleteFunc(active, func(op *Operation) bool {
			if op.End.Before(entry.Time) {
				log.reportResponse(op)
				return true
			}
			return log.justifiesResponseAt(op, maxTime(op.Start, entry.Time)) || log.justifiesResponseAt(op, op.End)
		})
	}
	for _, op := range active {
		log.reportResponse(op)
	}
	return h.compareRecords(log)
}

// computeCommitBounds returns, for each entry, a time by which it had committed, or zero.
func (h *CatalogHistory) computeCommitBounds() []time.Time {
	bounds := make([]time.Time, len(h.Entries))
	lowerBound := func(index int, t time.Time) {
		if index >= 0 && index < len(bounds) && (bounds[index].IsZero() || t.Before(bounds[index])) {
			bounds[index] = t
		}
	}
	for _, observation := range h.Observations {
		lowerBound(int(observation.Revision.Seq)-1, observation.At)
	}
	for i, entry := range h.Entries {
		lowerBound(i-1, entry.Time)
	}
	return bounds
}

func (r *catalogReplayer) reportResponse(op *Operation) {
	response := "lost yes"
	if op.Outcome.Refusal != "" {
		response = "false " + string(op.Outcome.Refusal)
	}
	r.problems.add("%s: the response was not true at any moment of student %q's request %+v at %s, before entry %d",
		response, op.Student, op.Change, op.Start.Format(time.StampMicro), r.revision.Seq)
}

// isRequested reports whether op could have caused change, which is about to be applied.
func (r *catalogReplayer) isRequested(change *loggedChange, op *Operation) bool {
	if op.Staff != nil || r.now.Before(op.Start) || (!op.Unknown && (op.End.Before(r.now) || op.Outcome.Refusal != "")) {
		return false
	}
	if op.Action == campaign.ActionSubmitCart {
		return len(change.drops) == 0 && isMadeOfChoices(change, op.Cart)
	}
	if op.Change == nil || op.Change.DryRun {
		return false
	}
	expected := r.resolveChange(change.student, op.Change, routeStudent)
	if len(change.joinedWaits) == 0 && (len(change.adds) > 0 || len(expected.adds) == 0) {
		return change.isWhole(expected)
	}
	// A change that waits keeps every seat, and carries its drops.
	return op.Change.Waitlist && len(change.adds)+len(change.drops) == 0 && !slices.ContainsFunc(change.joinedWaits, func(wait *campaign.Wait) bool {
		return !slices.Equal(wait.Add, op.Change.Add) || !slices.Equal(r.resolveWait(change.student, wait).drops, expected.drops)
	})
}

// isMadeOfChoices reports whether each member that change adds is in a choice of cart that the student then holds whole.
func isMadeOfChoices(change *loggedChange, cart []campaign.CartItem) bool {
	held, chosen := listNames(change.adds), []string{}
	for _, claim := range change.student.claims {
		if claim.state == campaign.Granted {
			held = append(held, claim.member.name)
		}
	}
	for _, item := range cart {
		for _, choice := range item.Choices {
			if isSubset(choice, held) {
				chosen = append(chosen, choice...)
			}
		}
	}
	return isSubset(listNames(change.adds), chosen)
}

func (r *catalogReplayer) justifiesResponseAt(op *Operation, now time.Time) bool {
	defer func(entryTime time.Time) { r.now = entryTime }(r.now)
	r.now = now
	return r.justifiesResponse(op)
}

// justifiesResponse reports whether op's response is true in the current state.
func (m *catalogModel) justifiesResponse(op *Operation) bool {
	student := new(*m.getOrAddStudent(op.Student))
	if op.HasGroups {
		student.groups = op.Groups
	}
	if op.Action == campaign.ActionSubmitCart {
		return m.justifiesSubmission(student, op)
	}
	change := m.resolveChange(student, op.Change, routeStudent)
	if op.Staff != nil {
		change.route = routeStaff
	}
	switch reason := op.Outcome.Refusal; {
	case reason == campaign.NotFound:
		return change.hasUnknownName || slices.ContainsFunc(op.Change.Drop, func(drop campaign.Drop) bool { return m.members[drop.Campaign] == nil })
	case reason == campaign.TooManyClaims:
		return slices.ContainsFunc(change.adds, func(member *modelMember) bool { return student.findClaim(member).state == campaign.Cancelled })
	case reason != "":
		return slices.Contains(m.listRequestRefusals(change, op.Change.Waitlist), reason)
	case op.Change.DryRun:
		return len(m.listRequestRefusals(change, op.Change.Waitlist)) == 0 && (op.Outcome.Catalog.State == campaign.Granted) == (len(m.listRefusals(change)) == 0)
	case op.Outcome.Catalog.State == campaign.Waitlisted:
		return student.isWaitingFor(op.Change.Add)
	}
	return !change.hasUnknownName && len(change.adds)+len(change.drops) == 0
}

// listRequestRefusals is listRefusals for a request, which may wait.
func (m *catalogModel) listRequestRefusals(change *modelChange, mayWait bool) []campaign.Reason {
	reasons := m.listRefusals(change)
	if !mayWait || !isOnlySoldOut(reasons) {
		return reasons
	}
	reason := m.findWaitRefusal(change)
	return appendIf(nil, reason, reason != "")
}

func (s *modelStudent) isWaitingFor(names []string) bool {
	return slices.ContainsFunc(s.claims, func(claim *memberClaim) bool { return claim.wait != nil && slices.Equal(claim.wait.Add, names) })
}

// justifiesSubmission does not check the refusals of single items, which depend on states within one change.
func (m *catalogModel) justifiesSubmission(student *modelStudent, op *Operation) bool {
	if reason := op.Outcome.Refusal; reason != "" {
		return slices.Contains(m.listAddRefusals(&modelChange{student: student}, &modelMember{spec: &campaign.Spec{}}), reason)
	}
	return !slices.ContainsFunc(op.Outcome.Catalog.Results, func(result campaign.ItemResult) bool {
		switch result.State {
		case campaign.Granted:
			return len(m.resolveChange(student, &campaign.Change{Add: result.Campaigns}, routeStudent).adds) > 0
		case campaign.Waitlisted:
			return !student.isWaitingFor(result.Campaigns)
		default:
			return false
		}
	})
}
