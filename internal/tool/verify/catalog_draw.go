package verify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
)

// catalogDraw is what a catalogReplayer knows of the draw.
type catalogDraw struct {
	seedHash string
	// drawSnapshot and expectedDraw are nil if the ledger has no snapshot.
	drawSnapshot *campaign.DrawSnapshot
	expectedDraw *drawAllocation
	// drawSeq is the entry that started the draw.
	drawSeq        int64
	allocatedCount int
}

func (r *catalogReplayer) commitToSeed(hash string) {
	if r.seedHash != "" && hash != r.seedHash {
		r.addEntryProblem(&r.problems, "changes the seed after its hash was published: rigged draw")
	}
	r.seedHash = hash
}

func (r *catalogReplayer) isDrawDue() bool {
	return !r.isDrawStarted && isReached(r.spec.DrawAt, r.now) && !r.spec.Paused && !r.isSuspended && (r.spec.Roster == nil || r.spec.Roster.Digest != "")
}

func (r *catalogReplayer) checkDrawNotDue() {
	if r.isDrawing || (r.isDrawDue() && r.hasActiveMember()) {
		r.addEntryProblem(&r.problems, "leaves the draw incomplete after its time")
	}
}

// hasActiveMember is false for a deleted catalog, which holds no draw.
func (r *catalogReplayer) hasActiveMember() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.members)), func(member *modelMember) bool { return !member.isRetired })
}

func (r *catalogReplayer) startDraw(seed string) {
	switch {
	case hashSeed(seed) != r.seedHash:
		r.addEntryProblem(&r.problems, "draws with a seed whose hash was not published: rigged draw")
	case !r.isDrawDue():
		r.addEntryProblem(&r.problems, "holds a draw that was not due")
	}
	r.isDrawStarted, r.isDrawing, r.drawSeq = true, true, r.revision.Seq
	if input := r.drawSnapshot; input != nil {
		if input.Seed != seed || input.SeedHash != r.seedHash || !input.At.Equal(r.now) || !isSameSpec(input.Catalog, *r.spec) {
			r.problems.add("draw: the snapshot's seed, time or catalog is not that of entry %d: rigged draw", r.revision.Seq)
		}
		r.compareSnapshotMembers()
		r.compareSnapshotStudents()
		r.expectedDraw = allocateCarts(input)
	}
}

// isSameSpec ignores the rosters, which a snapshot omits.
func isSameSpec(a, b campaign.Spec) bool {
	a.Roster, b.Roster = nil, nil
	encodedA, errA := json.Marshal(a)
	encodedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(encodedA, encodedB)
}

func (r *catalogReplayer) compareSnapshotMembers() {
	if len(r.drawSnapshot.Campaigns) != len(r.members) {
		r.reportRule("has %d campaigns, but the draw's snapshot has %d: rigged draw", len(r.members), len(r.drawSnapshot.Campaigns))
	}
	for _, stored := range r.drawSnapshot.Campaigns {
		member := r.members[stored.Name]
		if member == nil {
			r.reportRule("has no campaign %s, but the draw's snapshot does: rigged draw", stored.Name)
			continue
		}
		expected := *member.spec
		if expected.Paused = member.isPaused(); member.isRetired || r.isCancelled(member) == (stored.Spec.Cancellation != nil) {
			expected.Cancellation = stored.Spec.Cancellation
		} else if stored.Spec.Cancellation == nil {
			expected.Cancellation = &campaign.Cancellation{}
		}
		if !isSameSpec(stored.Spec, expected) || stored.Taken != member.issuedCount || stored.Waitlisted != member.waiterCount ||
			!maps.Equal(stored.ReservedHeld, member.reserved) || stored.Closed != (member.stage == campaign.StageClosed) || stored.Retired != member.isRetired {
			r.reportRule("gives %s another spec, stage or counters than the draw's snapshot: rigged draw", stored.Name)
		}
	}
}

func (r *catalogReplayer) compareSnapshotStudents() {
	storedModel := newDrawAllocation(r.drawSnapshot)
	for _, stored := range storedModel.order {
		student := r.getOrAddStudent(stored.id)
		if student.cartSeq == 0 || !slices.Equal(stored.groups, student.groups) || !isSameCredits(stored.maxCredits, student.maxCredits) || stored.isOnHold != student.isOnHold {
			r.addEntryProblem(&r.problems, "gives student %q no cart, or other groups or settings than the draw's snapshot: rigged draw", stored.id)
		}
		if expected, actual := formatClaims(student, true), formatClaims(stored.modelStudent, true); !slices.Equal(expected, actual) {
			r.reportRule("gives student %q the claims %v, but the draw's snapshot has %v: rigged draw", stored.id, expected, actual)
		}
		for _, name := range stored.offRoster {
			if member := r.members[name]; member != nil && member.spec.Roster == nil && r.spec.Roster == nil {
				r.reportRule("has no roster for %s, but the draw's snapshot has student %q off it: rigged draw", name, stored.id)
			}
		}
	}
}

func isSameCredits(a, b *campaign.Credits) bool { return a == b || (a != nil && b != nil && *a == *b) }

// formatClaims describes the student's live and removed claims, in sorted order.
func formatClaims(student *modelStudent, includesGrantTime bool) (claims []string) {
	for _, claim := range student.claims {
		text := claim.member.name + " " + string(claim.state)
		switch {
		case claim.state == campaign.Cancelled:
			continue
		case claim.wait != nil:
			text += fmt.Sprint(" for ", claim.wait.Add)
		case claim.state == campaign.Granted && includesGrantTime:
			text += fmt.Sprint(" at ", claim.grantedAt.UnixMicro())
		}
		claims = append(claims, text)
	}
	slices.Sort(claims)
	return claims
}

// checkAllocation compares an EventAllocated with the second implementation.
func (r *catalogReplayer) checkAllocation(student *modelStudent, results []campaign.ItemResult) {
	student.drawResults = results
	index := r.allocatedCount
	r.allocatedCount++
	switch {
	case r.expectedDraw == nil:
		r.addEntryProblem(&r.problems, "allocates the cart of student %q without a snapshot", student.id)
	case index >= len(r.expectedDraw.order) || r.expectedDraw.order[index].id != student.id:
		r.addEntryProblem(&r.problems, "allocates the cart of student %q out of the seed's order: rigged draw", student.id)
	case !slices.EqualFunc(r.expectedDraw.order[index].results, results, expectedResult.matchesResult):
		r.addEntryProblem(&r.problems, "gives student %q the results %v, expected %v: rigged draw", student.id, results, r.expectedDraw.order[index].results)
	}
}

func (e expectedResult) matchesResult(result campaign.ItemResult) bool {
	return e.state == result.State && slices.Equal(e.campaigns, result.Campaigns) && (e.state != campaign.Refused || slices.Contains(e.reasons, result.Reason))
}

func (r *catalogReplayer) completeDraw() {
	if !r.isDrawing || r.expectedDraw == nil || r.allocatedCount != len(r.expectedDraw.order) {
		r.addEntryProblem(&r.problems, "completes the draw after %d carts, which are not those of its snapshot: rigged draw", r.allocatedCount)
	}
	if r.isDrawing = false; r.expectedDraw == nil {
		return
	}
	for _, entrant := range r.expectedDraw.order {
		if expected, actual := formatClaims(entrant.modelStudent, false), formatClaims(r.getOrAddStudent(entrant.id), false); !slices.Equal(expected, actual) {
			r.reportRule("leaves student %q with the claims %v after the draw, expected %v: rigged draw", entrant.id, actual, expected)
		}
	}
}

// compareDrawnCart checks that a cart which has not been saved since the draw is the one in its snapshot. The log has no cart's items.
func (r *catalogReplayer) compareDrawnCart(student *modelStudent, cart []campaign.CartItem) {
	if r.expectedDraw == nil || student.cartSeq > r.drawSeq {
		return
	}
	var drawn []campaign.CartItem
	if entrant := r.expectedDraw.entrants[student.id]; entrant != nil {
		drawn = entrant.cart
	}
	if !slices.EqualFunc(cart, drawn, func(a, b campaign.CartItem) bool {
		return a.Waitlist == b.Waitlist && slices.EqualFunc(a.Choices, b.Choices, slices.Equal)
	}) {
		r.problems.add("draw: the cart of student %q is not the one in the snapshot: rigged draw", student.id)
	}
}
