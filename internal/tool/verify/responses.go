package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

// checkSeats checks that every grant in a response has a matching claim row.
func (h *History) checkSeats(problems *Problems) {
	byCode := map[string]campaign.Claim{}
	for _, claim := range h.Claims {
		byCode[claim.Code] = claim
	}
	for _, op := range h.Operations {
		response := op.Outcome.Claim
		if row := byCode[response.Code]; response.State == campaign.Granted && (row.Student != op.Student || row.Number != response.Number) {
			problems.add("lost yes: student %q was given seat number %d, which the ledger does not have", op.Student, response.Number)
		}
	}
}

// checkResponses checks that each refusal, admission and waitlist position was true in some snapshot during its request.
func (h *History) checkResponses(snapshots []snapshot, problems *Problems) {
	commitBounds := h.computeCommitBounds()
	heldDuring := func(op Operation, predicate func(*snapshot) bool) bool {
		for i := 0; i < len(snapshots) && !snapshots[i].entryTime.After(op.End); i++ {
			if isSuperseded := i+1 < len(snapshots) && commitBounds[i+1].Before(op.Start); !isSuperseded && predicate(&snapshots[i]) {
				return true
			}
		}
		return false
	}
	for _, op := range h.Operations {
		switch reason := op.Outcome.Refusal; reason {
		case "":
			if op.Action == campaign.ActionClaim && op.Outcome.IsNew && !heldDuring(op, func(m *snapshot) bool { return m.admitsGroups(op.Groups) }) {
				problems.add("student %q was admitted without being eligible", op.Student)
			}
			if response := op.Outcome.Claim; response.State == campaign.Waitlisted && !heldDuring(op, func(m *snapshot) bool { return m.hadWaitlistPosition(op) }) {
				problems.add("false position %d: it was not true at any moment of student %q's request at %s%s",
					response.WaitlistPosition, op.Student, op.Start.Format(time.StampMicro), formatRecentSnapshots(snapshots, op))
			}
		case campaign.NoClaim, campaign.IsPending, campaign.WasRemoved, campaign.Redeemed, campaign.NoCoupon, campaign.NoRedemption,
			campaign.Undone, campaign.TooManyClaims:
			// These depend on the student's own claim, which checkLinearizability covers.
		default:
			if !heldDuring(op, func(m *snapshot) bool { return m.justifiesRefusal(op) }) {
				problems.add("false %s: it was not true at any moment of student %q's request at %s%s",
					reason, op.Student, op.Start.Format(time.StampMicro), formatRecentSnapshots(snapshots, op))
			}
		}
	}
}

// formatRecentSnapshots describes the last 4 snapshots before op.End, because a test run's records are deleted with it.
func formatRecentSnapshots(snapshots []snapshot, op Operation) string {
	var text strings.Builder
	end, _ := slices.BinarySearchFunc(snapshots, op.End, func(m snapshot, t time.Time) int { return m.entryTime.Compare(t) })
	for _, m := range snapshots[max(0, end-4):end] {
		fmt.Fprintf(&text, "; entry %d at %s: %d of %d issued, reserved %v, %d of %d waiting, %d entered", m.revision.Seq,
			m.entryTime.Format(time.StampMicro), m.issuedCount, m.spec.Capacity, m.reserved, m.waiterCount, m.spec.WaitlistSize, m.entrantCount)
	}
	return text.String()
}

func (m snapshot) justifiesRefusal(op Operation) bool {
	pool := m.findPool(op.Groups)
	switch op.Outcome.Refusal {
	case campaign.SoldOut:
		// A release that was due counts, whether or not it had been logged.
		m.scheduleTime = maxTime(m.scheduleTime, op.Start)
		return m.isSoldOut(pool)
	case campaign.Paused:
		return m.isPaused()
	case campaign.NotOpen:
		return op.Start.Before(m.getOpeningTime(pool))
	case campaign.Closed:
		return m.isClosingOrClosed() || (m.isSuspended && isReached(m.spec.ClosesAt, op.End))
	case campaign.NotEligible:
		return m.mayBeOffRoster(op.Student) || !m.admitsGroups(op.Groups)
	case campaign.WasCancelled:
		return m.spec.Cancellation != nil
	case campaign.NotYetValid:
		return op.Start.Before(m.spec.Coupon.ValidFrom)
	case campaign.Expired:
		return isReached(m.spec.Coupon.ValidUntil, op.End)
	default:
		return false
	}
}

// getCausingAction returns the action of the request that caused event, or ActionAdvance if it was no request about event.Student.
func getCausingAction(event *campaign.Event) campaign.Action {
	switch event.Type {
	case campaign.EventGranted, campaign.EventWaitlisted, campaign.EventEntered:
		if event.Actor == campaign.ByStudent {
			return campaign.ActionClaim
		} else if isByStaff(event) {
			return campaign.ActionEnroll
		}
	case campaign.EventCancelled:
		if event.Reason != campaign.WasCancelled {
			return campaign.ActionCancel
		}
	case campaign.EventRemoved:
		return campaign.ActionRemove
	default:
	}
	return campaign.ActionAdvance
}

// endOfTime is the end time of a request that may take effect at any later time.
var endOfTime = time.Unix(1<<33, 0)

// isIndeterminate reports whether op may take effect after its response, or never.
func (op Operation) isIndeterminate() bool {
	return op.Unknown || op.Outcome.Claim.State == campaign.Pending
}

func (op Operation) getLatestEffectTime() time.Time {
	if op.isIndeterminate() {
		return endOfTime
	}
	return op.End
}

// computeCommitBounds returns an upper bound on each entry's commit time: the earliest of
// the next entry's Time, an Observation of it, and the response to a request that caused it.
func (h *History) computeCommitBounds() []time.Time {
	type requestKey struct {
		action  campaign.Action
		student string
	}
	byRequest := map[requestKey][]Operation{}
	for _, op := range h.Operations {
		byRequest[requestKey{op.Action, op.Student}] = append(byRequest[requestKey{op.Action, op.Student}], op)
	}
	bounds := make([]time.Time, len(h.Entries))
	bound := endOfTime
	tightenBound := func(t time.Time) {
		if !t.IsZero() && t.Before(bound) {
			bound = t
		}
	}
	for i := len(h.Entries) - 1; i >= 0; i-- {
		entry := h.Entries[i]
		for _, observation := range h.Observations {
			if observation.Revision == entry.Revision {
				tightenBound(observation.At)
			}
		}
		for _, event := range entry.Events {
			// Any request that was in flight at entry.Time may be the cause.
			var latestEnd time.Time
			for _, op := range byRequest[requestKey{getCausingAction(&event), event.Student}] {
				if end := op.getLatestEffectTime(); !op.Start.After(entry.Time) && !end.Before(entry.Time) && end.After(latestEnd) {
					latestEnd = end
				}
			}
			tightenBound(latestEnd)
		}
		bounds[i] = bound
		tightenBound(entry.Time)
	}
	return bounds
}
