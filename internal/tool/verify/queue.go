package verify

import (
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

// studentRequests summarizes one student's claims and cancellations.
type studentRequests struct {
	firstClaimStart, lastClaimEnd time.Time
	// firstPendingEnd is the end of the student's first Pending response, or zero.
	firstPendingEnd time.Time
	// lastCancel is the acknowledged cancellation that started last.
	lastCancel Operation
}

func (h *History) summarizeRequests() map[string]studentRequests {
	students := map[string]studentRequests{}
	keepEarlier := func(t *time.Time, other time.Time) {
		if t.IsZero() || other.Before(*t) {
			*t = other
		}
	}
	for _, op := range h.Operations {
		s := students[op.Student]
		if op.Action == campaign.ActionClaim {
			keepEarlier(&s.firstClaimStart, op.Start)
			s.lastClaimEnd = maxTime(s.lastClaimEnd, op.End)
			if op.Unknown {
				s.lastClaimEnd = endOfTime
			}
		}
		if op.Outcome.Claim.State == campaign.Pending {
			keepEarlier(&s.firstPendingEnd, op.End)
		}
		if op.Action == campaign.ActionCancel && !op.Unknown && op.Outcome.Refusal == "" && op.Start.After(s.lastCancel.Start) {
			s.lastCancel = op
		}
		students[op.Student] = s
	}
	return students
}

// checkQueue checks that a pending claim stays visible, is decided in order, and is not applied after a cancellation.
func (h *History) checkQueue(problems *Problems) {
	students := h.summarizeRequests()
	for _, op := range h.Operations {
		if pendingSince := students[op.Student].firstPendingEnd; op.Outcome.Refusal == campaign.NoClaim && !pendingSince.IsZero() && op.Start.After(pendingSince) {
			problems.add("false NoClaim: student %q already had a Pending response", op.Student)
		}
	}
	var firstEvents []*campaign.Event
	hasEvent := map[string]bool{}
	for _, entry := range h.Entries {
		for i := range entry.Events {
			event := &entry.Events[i]
			if event.Student != "" && !hasEvent[event.Student] {
				hasEvent[event.Student], firstEvents = true, append(firstEvents, event)
			}
			s := students[event.Student]
			if getCausingAction(event) == campaign.ActionClaim && entry.Time.After(s.lastCancel.End) && s.lastClaimEnd.Before(s.lastCancel.Start) {
				problems.add("revived claim: student %q cancelled and did not claim again, yet has a new claim", event.Student)
			}
		}
	}
	for student, s := range students {
		if !s.firstPendingEnd.IsZero() && !hasEvent[student] {
			problems.add("lost claim: student %q had a Pending response, but has no event", student)
		}
	}
	// overtaken is the student who was pending first, among those decided later than the event.
	overtaken, pendingSince := "", endOfTime
	for _, event := range slices.Backward(firstEvents) {
		s := students[event.Student]
		if getCausingAction(event) == campaign.ActionClaim && event.Type != campaign.EventEntered && s.firstClaimStart.After(pendingSince) {
			problems.add("queue jump: student %q was decided before student %q, who was already pending", event.Student, overtaken)
		}
		if !s.firstPendingEnd.IsZero() && s.firstPendingEnd.Before(pendingSince) {
			overtaken, pendingSince = event.Student, s.firstPendingEnd
		}
	}
}
