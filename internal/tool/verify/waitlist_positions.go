package verify

import (
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
)

// waiterList is the waiters in waitlist order.
type waiterList []waiter

type waiter struct {
	student string
	// isStaffEnrolled is set if staff put the student on the waitlist.
	isStaffEnrolled bool
}

func (l waiterList) indexOf(student string) int {
	return slices.IndexFunc(l, func(w waiter) bool { return w.student == student })
}

// waitlistVersions is the waitlist before an entry, and after each of the entry's events that changed it.
type waitlistVersions []waiterList

// applyEntry returns the versions for entry, starting from the last of the previous entry's.
func (previous waitlistVersions) applyEntry(entry *campaign.LogEntry) waitlistVersions {
	waiters := previous[len(previous)-1]
	next := waitlistVersions{waiters}
	for _, event := range entry.Events {
		index, isJoin := waiters.indexOf(event.Student), event.Type == campaign.EventWaitlisted
		isLeave := event.Type == campaign.EventPromoted || event.Type == campaign.EventCancelled || event.Type == campaign.EventRemoved
		if !isJoin && (index < 0 || !isLeave) {
			continue
		}
		waiters = slices.Clone(waiters)
		if index >= 0 {
			waiters = slices.Delete(waiters, index, index+1)
		}
		if isJoin && isByStaff(&event) {
			enrolledCount := slices.IndexFunc(append(waiters, waiter{}), func(w waiter) bool { return !w.isStaffEnrolled })
			waiters = slices.Insert(waiters, enrolledCount, waiter{event.Student, true})
		} else if isJoin {
			waiters = append(waiters, waiter{student: event.Student})
		}
		next = append(next, waiters)
	}
	return next
}

// hadWaitlistPosition reports whether the waitlist position in op's response was true. A batch is decided
// sequentially, so a request that may have been in the entry's batch may have seen any intermediate version.
func (m *snapshot) hadWaitlistPosition(op Operation) bool {
	versions, position := m.waitlistVersions, op.Outcome.Claim.WaitlistPosition
	if op.Start.After(m.entryTime) {
		versions = versions[len(versions)-1:]
	}
	return position > 0 && slices.ContainsFunc(versions, func(waiters waiterList) bool { return waiters.indexOf(op.Student)+1 == position })
}
