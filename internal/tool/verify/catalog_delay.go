package verify

import (
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

// delayedSeat is a seat under a release delay. The log does not say which of several seats was released, so its times are bounds.
type delayedSeat struct {
	pool string
	// A waiter who joined by minJoinedBy must be offered the seat, and one who joined after maxJoinedBy must not.
	minJoinedBy, maxJoinedBy   time.Time
	minReleaseAt, maxReleaseAt time.Time
	// isOverdue is set once an entry has ended after maxReleaseAt. The entry that ends a pause leaves the release to the next.
	isOverdue bool
}

// hasDelayedSeat reports whether the change is a promotion that must be offered one of member's delayed seats.
func (c *modelChange) hasDelayedSeat(member *modelMember) bool {
	return c.isPromotion && slices.ContainsFunc(member.delayed, func(seat delayedSeat) bool {
		member.countSeat(seat.pool, -1)
		defer member.countSeat(seat.pool, 1)
		return c.hasWaitedSince(member, seat.minJoinedBy) && c.hasFreeSeat(member)
	})
}

// hasWaitedSince reports whether the student joined member's line by t, or was enrolled by staff.
func (c *modelChange) hasWaitedSince(member *modelMember, t time.Time) bool {
	claim := c.student.findClaim(member)
	return c.route == routeStaff || (claim.state == campaign.Waitlisted && (claim.sortKey < 0 || !claim.claimedAt.After(t)))
}

// mustDelaySeat reports whether the seat of claim, which is about to end, is the only one for its pool.
func (r *catalogReplayer) mustDelaySeat(claim *memberClaim, by route) bool {
	member := claim.member
	var pool *campaign.Pool
	if index := slices.IndexFunc(member.spec.Pools, func(pool campaign.Pool) bool { return pool.Name == claim.pool }); index >= 0 {
		pool = &member.spec.Pools[index]
	}
	return r.spec.Rules.ReleaseDelay != nil && by != routeStaff && claim.state == campaign.Granted && !claim.isExtra &&
		!member.hasSeat(pool) && member.issuedCount <= member.spec.Capacity
}

func (r *catalogReplayer) delaySeat(claim *memberClaim) {
	var minDelay, maxDelay time.Duration
	if delay := r.spec.Rules.ReleaseDelay; delay != nil {
		minDelay, maxDelay = time.Duration(delay.MinSeconds)*time.Second, time.Duration(delay.MaxSeconds)*time.Second
	}
	member, joinedBy := claim.member, r.now.Add(-maxDelay)
	member.delayed = append(member.delayed, delayedSeat{
		pool: claim.pool, minJoinedBy: joinedBy, maxJoinedBy: joinedBy, minReleaseAt: r.now.Add(minDelay), maxReleaseAt: r.now.Add(maxDelay),
	})
	member.countSeat(claim.pool, 1)
	r.delayingMembers[member] = true
}

// releaseSeat applies an EventSeatReleased. change is the one that takes the seat before its time, or nil.
func (r *catalogReplayer) releaseSeat(member *modelMember, pool string, change *loggedChange) {
	isCandidate := func(seat delayedSeat) bool {
		if change != nil {
			return seat.pool == pool && change.isPromotion && change.hasWaitedSince(member, seat.maxJoinedBy)
		}
		return seat.pool == pool && (!r.now.Before(seat.minReleaseAt) || member.stage == campaign.StageClosed || r.isPastClose(member))
	}
	index := slices.IndexFunc(member.delayed, isCandidate)
	if index < 0 {
		r.reportMember(member, "releases a seat of %s before its delay has passed", member.name)
		if index = slices.IndexFunc(member.delayed, func(seat delayedSeat) bool { return seat.pool == pool }); index < 0 {
			return
		}
	}
	released := member.delayed[index]
	member.delayed = slices.Delete(member.delayed, index, index+1)
	member.countSeat(pool, -1)
	for i, seat := range member.delayed {
		if isCandidate(seat) {
			member.delayed[i] = delayedSeat{
				pool: pool, minJoinedBy: minTime(seat.minJoinedBy, released.minJoinedBy), maxJoinedBy: maxTime(seat.maxJoinedBy, released.maxJoinedBy),
				minReleaseAt: minTime(seat.minReleaseAt, released.minReleaseAt), maxReleaseAt: maxTime(seat.maxReleaseAt, released.maxReleaseAt),
			}
		}
	}
}

func minTime(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func (r *catalogReplayer) checkOverdueSeats() {
	for member := range r.delayingMembers {
		if len(member.delayed) == 0 {
			delete(r.delayingMembers, member)
		}
		for i := range member.delayed {
			seat := &member.delayed[i]
			isOverdue := r.now.After(seat.maxReleaseAt) && !r.isPaused(member)
			if isOverdue && seat.isOverdue {
				r.reportMember(member, "leaves a seat of %s delayed past maxSeconds", member.name)
			}
			seat.isOverdue = isOverdue
		}
	}
}
