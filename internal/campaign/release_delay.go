package campaign

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// maxLotSize bounds the waiters, from the front of the line, among whom a released seat goes by lot.
const maxLotSize = 1000

// DelayedSeat is a seat that a student has freed and that is not on offer yet. Its JSON form is stored.
type DelayedSeat struct {
	// JoinedBy is the latest time of joining at which a waiter may take the seat before its release.
	JoinedBy time.Time `json:"joinedBy"`
	// ReleaseAt is secret: no event, response or status has it.
	ReleaseAt time.Time `json:"releaseAt"`
	// Pool is the pool whose reserved seat it is. It counts in State.ReservedHeld until its release.
	Pool string `json:"pool,omitempty"`
}

// freesOnlySeat reports whether ending row would put a seat on offer in a lane that has none.
func (c *Campaign) freesOnlySeat(row *ClaimRow) bool {
	var pool *Pool
	if index := slices.IndexFunc(c.Spec.Pools, func(pool Pool) bool { return pool.Name == row.Pool }); index >= 0 {
		pool = &c.Spec.Pools[index]
	}
	return row.State == Granted && !row.Extra && c.countFreeSeats(pool) == 0 && c.Issued+len(c.DelayedSeats) <= c.Spec.Capacity
}

func (tx *Transaction) delaySeat(pool string, delay *ReleaseDelay) {
	minDelay, maxDelay := time.Duration(delay.MinSeconds)*time.Second, time.Duration(delay.MaxSeconds)*time.Second
	// The generator is ChaCha8, seeded by the operating system.
	releaseAt := tx.now.Add(minDelay + rand.N(maxDelay-minDelay+1)).Truncate(time.Microsecond)
	tx.campaign.DelayedSeats = append(slices.Clone(tx.campaign.DelayedSeats), DelayedSeat{tx.now.Add(-maxDelay), releaseAt, pool})
	if pool != "" {
		tx.campaign.ReservedHeld = addCount(tx.campaign.ReservedHeld, pool, 1)
	}
}

// withoutDelayedSeat returns a copy of the campaign in which the delayed seat at index is free.
func (c *Campaign) withoutDelayedSeat(index int) *Campaign {
	tx := newTransaction(c, nil, nil, time.Time{})
	tx.releaseSeat(index)
	return &tx.campaign
}

func (tx *Transaction) releaseSeat(index int) {
	seat := tx.campaign.DelayedSeats[index]
	tx.campaign.DelayedSeats = slices.Delete(slices.Clone(tx.campaign.DelayedSeats), index, index+1)
	if seat.Pool != "" {
		tx.campaign.ReservedHeld = addCount(tx.campaign.ReservedHeld, seat.Pool, -1)
	}
	tx.logEvent(Event{Type: EventSeatReleased, Actor: ByClock, Pool: seat.Pool})
}

// findNextRelease returns the index and the time of the next delayed seat to release, or -1. A pause postpones it, since the lot promotes.
func (c *Campaign) findNextRelease() (index int, releaseAt time.Time) {
	index = -1
	for i, seat := range c.DelayedSeats {
		if !c.isPaused() && (index < 0 || seat.ReleaseAt.Before(releaseAt)) {
			index, releaseAt = i, seat.ReleaseAt
		}
	}
	return index, releaseAt
}

// releaseSeats releases member's delayed seats that are due, or all of them if isClosing, each by lot among the waiters who pass.
func (ct *CatalogTransaction) releaseSeats(member *Campaign, isClosing bool) {
	for len(member.DelayedSeats) > 0 {
		index, releaseAt := member.findNextRelease()
		if !isClosing && !isReached(releaseAt, ct.head.now) {
			return
		}
		hasBudget := ct.head.consumeBudget()
		if !hasBudget {
			return
		}
		tx := ct.openMember(member)
		member = &tx.campaign
		tx.releaseSeat(max(0, index))
		if plan := ct.pickWaiterByLot(tx); plan != nil {
			ct.promoteWait(plan, Event{Actor: ByClock, ByLot: true})
		}
		ct.enqueueScan(member)
	}
}

// pickWaiterByLot returns the plan of a random waiter who passes, or nil.
func (ct *CatalogTransaction) pickWaiterByLot(tx *Transaction) *changePlan {
	var waiters []*ClaimRow
	for after := int64(math.MinInt64); len(waiters) < maxLotSize && ct.canPromote(&tx.campaign); after = waiters[len(waiters)-1].SortKey {
		row := tx.findWaiterAfter(after)
		if row == nil {
			break
		}
		waiters = append(waiters, row)
	}
	ct.head.budget.chargeMoves(len(waiters))
	for _, index := range rand.Perm(len(waiters)) {
		if plan, violation := ct.checkWaiter(waiters[index]); violation.Reason == "" {
			return plan
		}
	}
	return nil
}
