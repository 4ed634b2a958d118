package campaign

import (
	"math"
	"slices"
)

// promoteWaiters grants free seats in waitlist order, and then runs the draw if it is due.
// It must run before the next request is decided, so that a new claim cannot take a waiter's seat.
func (tx *Transaction) promoteWaiters(actor string) {
	if tx.campaign.Key.IsCatalog() {
		return
	}
	tx.campaign.HasBacklog = false
	// A member's waiters are promoted by its catalog.
	if tx.campaign.Stage != StageOpen || tx.campaign.isPaused() || tx.campaign.IsCancelled() || tx.campaign.IsMember() {
		return
	}
	for row := tx.findNextWaiter(actor); row != nil; row = tx.findNextWaiter(actor) {
		hasBudget := tx.consumeBudget()
		if !hasBudget {
			break
		}
		tx.transitionClaim(row, Granted, Event{Actor: actor})
	}
	if !tx.campaign.HasBacklog {
		tx.runDraw(actor)
	}
}

// findNextWaiter returns the first eligible waiter for whom a seat is free. It
// returns nil if there is none, or if the budget ends the search.
func (tx *Transaction) findNextWaiter(actor string) *ClaimRow {
	if tx.campaign.Waitlisted == 0 || tx.campaign.Remaining() == 0 {
		return nil
	}
	if tx.campaign.EnrolledWaiters > 0 {
		return tx.findWaiter(&tx.enrolled, math.MinInt64, 0)
	}
	lanes, after := tx.campaign.listLanesWithSeats(), int64(math.MaxInt64)
	for _, lane := range lanes {
		after = min(after, tx.campaign.ScanCursors[lane])
	}
	for len(lanes) > 0 {
		row := tx.findWaiter(&tx.ordinary, after, math.MaxInt64)
		if row == nil {
			break
		}
		lane := getLane(tx.campaign.Spec.FindPool(row.Groups))
		hasSeat := slices.Contains(lanes, lane)
		if hasSeat && tx.campaign.Spec.isStillEligible(&row.Claim) {
			return row
		}
		hasBudget := tx.consumeBudget()
		if !hasBudget {
			break
		}
		if hasSeat && tx.campaign.ScanCursors[lane] < row.SortKey {
			tx.recordEvent(row, Event{Type: EventSkipped, Actor: actor, Reason: NotEligible})
		}
		after = row.SortKey
		for _, lane := range lanes {
			tx.campaign.ScanCursors = addCount(tx.campaign.ScanCursors, lane, max(0, after-tx.campaign.ScanCursors[lane]))
		}
	}
	return nil
}

// updateGroups stores r.Groups in the claim of a waiter or an entrant, if they have changed.
func (tx *Transaction) updateGroups(row *ClaimRow, r Request) {
	if row.State == Granted || row.isStaffEnrolled() || r.PartialGroups {
		return
	}
	groups := NewGroups(r.Groups)
	if row.AllGroups && slices.Equal(groups, row.Groups) {
		return
	}
	row.Groups, row.AllGroups = groups, true
	tx.recordEvent(row, Event{Type: EventRegrouped, Actor: ByStudent, Groups: groups, AllGroups: true})
	if lane := getLane(tx.campaign.Spec.FindPool(groups)); row.State == Waitlisted {
		tx.campaign.ScanCursors = addCount(tx.campaign.ScanCursors, lane, min(0, row.SortKey-1-tx.campaign.ScanCursors[lane]))
		tx.promoteWaiters(ByStudent)
	}
}
