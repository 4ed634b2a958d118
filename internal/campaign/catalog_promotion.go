package campaign

import (
	"cmp"
	"math"
	"slices"
)

// isPromoting reports whether member's waiters may be given seats. Promotions go on between windows.
func (ct *CatalogTransaction) isPromoting(member *Campaign) bool {
	return member.Stage != StageClosed && member.IsMember() && !member.IsCancelled() && !ct.catalog.isPaused() && !member.Spec.Paused && !member.Suspended &&
		!member.Spec.FirstOpening().After(ct.head.now)
}

func (ct *CatalogTransaction) canPromote(member *Campaign) bool {
	return member.Waitlisted > 0 && (member.Remaining() > 0 || len(member.DelayedSeats) > 0) && ct.isPromoting(member)
}

// enqueueScan has member's waiters checked from the first, if it has a seat for one.
func (ct *CatalogTransaction) enqueueScan(member *Campaign) {
	if !ct.isSimulation && ct.canPromote(member) {
		tx := ct.openMember(member)
		tx.campaign.ScanCursors = nil
		ct.resumeScan(tx)
	}
}

func (ct *CatalogTransaction) resumeScan(tx *Transaction) {
	if !tx.isQueued {
		tx.isQueued, ct.scanQueue = true, append(ct.scanQueue, tx)
	}
}

// enqueueWaits has the student's waits checked again. A wait whose members are all full is checked when one frees a seat.
func (ct *CatalogTransaction) enqueueWaits(s *catalogStudent) {
	for _, row := range s.rows {
		if row.State == Waitlisted {
			ct.enqueueScan(ct.members.FindID(row.memberID))
		}
	}
}

// promoteWaiters works off scanQueue, to which each promotion may add. It must run before the next request is decided.
func (ct *CatalogTransaction) promoteWaiters() {
	ct.resetStaleCursors()
	for len(ct.scanQueue) > 0 && !ct.catalog.HasBacklog {
		tx := ct.scanQueue[0]
		plan := ct.findOldestPassingWait(tx)
		switch {
		case ct.catalog.HasBacklog:
		case plan == nil:
			tx.isDirty = tx.isDirty || tx.campaign.NeedsScan
			tx.isQueued, tx.campaign.NeedsScan, tx.campaign.ScanCursors, ct.scanQueue = false, false, nil, ct.scanQueue[1:]
		default:
			hasBudget := ct.head.consumeBudget()
			if hasBudget {
				ct.promoteWait(plan, Event{Actor: ByClock})
			}
		}
	}
	for _, tx := range ct.scanQueue {
		tx.campaign.NeedsScan, tx.isDirty = true, true
	}
}

// findOldestPassingWait returns the first passing wait in tx's line, unless that would
// take a seat from an older wait in another member whose waiters are still to be checked.
func (ct *CatalogTransaction) findOldestPassingWait(tx *Transaction) *changePlan {
	plan := ct.findPassingWait(tx)
	for i := 0; plan != nil && i < len(plan.adds); i++ {
		if other := ct.transactions[plan.adds[i].ID]; other != nil && other != tx && other.isQueued {
			if rival := ct.findPassingWait(other); rival != nil && rival.wait.ID < plan.wait.ID {
				tx, plan, i = other, rival, -1
			}
		}
	}
	return plan
}

// findPassingWait returns the plan of the first waiter past tx's cursor whose whole change passes, and skips those before.
// It returns nil if there is none, or if the budget ends the search.
func (ct *CatalogTransaction) findPassingWait(tx *Transaction) *changePlan {
	for ct.canPromote(&tx.campaign) {
		row := tx.findWaiterAfter(cmp.Or(tx.campaign.ScanCursors[GeneralLane], math.MinInt64))
		if row == nil {
			break
		}
		plan, violation := ct.checkWaiter(row)
		if violation.Reason == "" {
			return plan
		}
		hasBudget := ct.head.consumeBudget()
		if !hasBudget {
			break
		}
		tx.campaign.ScanCursors = map[Lane]int64{GeneralLane: row.SortKey}
		ct.skipWaiter(tx, row, plan, violation)
	}
	return nil
}

// findWaiterAfter returns the first waiter whose SortKey is greater than after, or nil.
func (tx *Transaction) findWaiterAfter(after int64) *ClaimRow {
	if after < 0 && tx.campaign.EnrolledWaiters > 0 {
		if row := tx.findWaiter(&tx.enrolled, after, 0); row != nil {
			return row
		}
	}
	return tx.findWaiter(&tx.ordinary, max(0, after), math.MaxInt64)
}

// checkWaiter judges a waiter's change by their timetable as it is now.
func (ct *CatalogTransaction) checkWaiter(row *ClaimRow) (*changePlan, Violation) {
	plan := &changePlan{student: ct.students[row.Student], change: &row.Wait.Change, origin: byAllocation, wait: row.Wait}
	if row.Wait.Staff != "" {
		plan.origin = byStaff
	}
	return plan, ct.checkChange(plan)
}

// skipWaiter records why a waiter did not get the seat in tx. They keep their position.
func (ct *CatalogTransaction) skipWaiter(tx *Transaction, row *ClaimRow, plan *changePlan, violation Violation) {
	switch violation.Reason {
	case WasCancelled, NotFound:
		// The wait can never pass.
		ct.endWait(plan.student, row.Wait, WasCancelled, Event{Actor: ByClock})
		return
	case SoldOut:
		// A member that has filled up since the wait began must find it when it frees a seat.
		endChange := ct.beginChange()
		ct.joinLines(plan, row.Wait, Event{Actor: cmp.Or(row.Wait.Staff, ByClock)})
		endChange()
		if slices.Contains(plan.full, &tx.campaign) {
			return
		}
	default:
	}
	other := violation.ConflictsWith
	if violation.Campaign != tx.campaign.Key.Name {
		other = cmp.Or(violation.ConflictsWith, violation.Campaign)
	}
	if row.Reason != violation.Reason || row.ConflictsWith != other {
		row.Reason, row.ConflictsWith = violation.Reason, other
		tx.recordEvent(row, Event{Type: EventSkipped, Actor: ByClock, Reason: violation.Reason})
	}
}

// promoteWait applies a wait that passes, and ends the student's other waits for the same courses.
func (ct *CatalogTransaction) promoteWait(plan *changePlan, event Event) {
	defer ct.beginChange()()
	event.Wait = plan.wait
	ct.applyChange(plan, event)
	isPromotedCourse := func(name string) bool {
		member := ct.members.Find(name)
		return member != nil && member.Spec.Section.Course != "" &&
			slices.ContainsFunc(plan.adds, func(added *Campaign) bool { return added.Spec.Section.Course == member.Spec.Section.Course })
	}
	for _, row := range plan.student.rows {
		if row.State == Waitlisted && slices.ContainsFunc(row.Wait.Add, isPromotedCourse) {
			ct.endWait(plan.student, row.Wait, SameCourse, Event{Actor: ByClock})
		}
	}
}
