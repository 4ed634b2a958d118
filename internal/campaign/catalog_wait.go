package campaign

import (
	"reflect"
	"slices"
	"strconv"
)

// Wait is a change that waits for seats. Each claim that it has in a waitlist carries it. Its JSON form is stored.
type Wait struct {
	// ID numbers a catalog's waits in their order of joining.
	ID int64 `json:"id"`
	Change
	// Staff is the actor if staff made the change.
	Staff string `json:"staff,omitempty"`
}

func (r *ClaimRow) isInWait(wait *Wait) bool {
	return r != nil && r.State == Waitlisted && r.Wait.ID == wait.ID
}

// listReplacedWaits returns the student's waits that are in the line of a member that plan adds.
func (plan *changePlan) listReplacedWaits() (waits []*Wait) {
	for _, member := range plan.adds {
		if row := plan.student.findRow(member.ID); row.isLive() && !slices.ContainsFunc(waits, row.isInWait) {
			waits = append(waits, row.Wait)
		}
	}
	return waits
}

// checkWait returns why a plan that fails only on capacity may not wait.
func (ct *CatalogTransaction) checkWait(plan *changePlan) Violation {
	s := plan.student
	// Only staff get this far with a closed member, which promotes nobody.
	if slices.ContainsFunc(plan.adds, func(member *Campaign) bool { return member.Stage == StageClosed }) {
		return newViolation(SoldOut, plan.full[0])
	}
	for _, member := range plan.full {
		if plan.origin != byStaff && member.Waitlisted >= member.Spec.WaitlistSize && !s.findRow(member.ID).isLive() {
			return newViolation(SoldOut, member)
		}
	}
	limit := ct.catalog.Spec.Rules.FindLimit(&s.StudentRecord).MaxWaitlists
	if limit == nil || len(plan.listReplacedWaits()) > 0 {
		return Violation{}
	}
	var waits []*Wait
	for _, row := range s.rows {
		if row.State == Waitlisted && ct.members.FindID(row.memberID).Stage != StageClosed && !slices.ContainsFunc(waits, row.isInWait) {
			waits = append(waits, row.Wait)
		}
	}
	if len(waits) >= *limit {
		return Violation{Reason: WaitlistLimit, Campaign: plan.full[0].Key.Name, Limit: strconv.Itoa(*limit)}
	}
	return Violation{}
}

// joinWaitlists makes a plan wait in the line of each full member. It keeps the positions that the student has in the members that it adds.
func (ct *CatalogTransaction) joinWaitlists(plan *changePlan, event Event) {
	defer ct.beginChange()()
	wait := &Wait{Add: plan.change.Add, Override: plan.change.Override, Locked: plan.change.Locked}
	for _, row := range plan.drops {
		wait.Drop = append(wait.Drop, Drop{ct.members.FindID(row.memberID).Key.Name, row.Ticket})
	}
	if plan.origin == byStaff {
		wait.Staff = event.Actor
	}
	replaced := plan.listReplacedWaits()
	if len(replaced) == 0 {
		ct.catalog.WaitCount++
		wait.ID = ct.catalog.WaitCount
	}
	for _, previous := range replaced {
		if wait.ID == 0 || previous.ID < wait.ID {
			wait.ID = previous.ID
		}
		ct.leaveLines(plan, previous, event)
	}
	for _, member := range plan.adds {
		row := plan.student.findRow(member.ID)
		if row.isLive() && !reflect.DeepEqual(row.Wait, wait) {
			tx, event := ct.openMember(member), event
			row.Wait, row.Reason, row.ConflictsWith, event.Wait = wait, "", "", wait
			if wait.Staff != "" && !row.isStaffEnrolled() {
				tx.transitionClaim(row, Waitlisted, event)
			} else {
				event.Type = EventReplaced
				tx.recordEvent(row, event)
			}
			ct.offerDelayedSeat(plan, wait, member)
		}
	}
	ct.joinLines(plan, wait, event)
}

// offerDelayedSeat has member's waiters checked if wait may take one of its delayed seats, which no request may.
func (ct *CatalogTransaction) offerDelayedSeat(plan *changePlan, wait *Wait, member *Campaign) {
	promotion := *plan
	promotion.wait, member = wait, ct.members.FindID(member.ID)
	if _, delayedIndex := ct.findSeat(&promotion, member); delayedIndex >= 0 {
		ct.enqueueScan(member)
	}
}

// joinLines puts wait in the line of each of plan.full that the student is not in.
func (ct *CatalogTransaction) joinLines(plan *changePlan, wait *Wait, event Event) {
	for _, member := range plan.full {
		if !plan.student.findRow(member.ID).isLive() {
			tx := ct.openMember(member)
			row := ct.newClaim(tx, plan.student)
			row.Wait, event.Wait = wait, wait
			tx.transitionClaim(row, Waitlisted, event)
			ct.offerDelayedSeat(plan, wait, member)
		}
	}
}

// leaveLines ends the claims of wait in the members that plan does not add.
func (ct *CatalogTransaction) leaveLines(plan *changePlan, wait *Wait, event Event) {
	for _, row := range plan.student.rows {
		if row.isInWait(wait) && !slices.ContainsFunc(plan.adds, func(member *Campaign) bool { return member.ID == row.memberID }) {
			ct.openMember(ct.members.FindID(row.memberID)).transitionClaim(row, Cancelled, event)
		}
	}
}

// endWait ends all claims of wait. reason is "" if the student or staff ended it.
func (ct *CatalogTransaction) endWait(s *catalogStudent, wait *Wait, reason Reason, event Event) {
	defer ct.beginChange()()
	for _, row := range s.rows {
		if row.isInWait(wait) {
			ct.openMember(ct.members.FindID(row.memberID)).endClaim(row, reason, event)
		}
	}
}
