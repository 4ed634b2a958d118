package campaign

import "time"

// Lane identifies the students who compete for the same seats: the members of one pool, or of none.
type Lane string

// A student who cannot claim now has NoLane. Each pool has a lane too.
const (
	NoLane      Lane = ""
	GeneralLane Lane = "general"
)

func getLane(pool *Pool) Lane {
	if pool == nil {
		return GeneralLane
	}
	return Lane("pool:" + pool.Name)
}

// LaneAvailability is how many more claims a lane can accept: its free seats plus the free waitlist slots.
type LaneAvailability struct {
	Lane      Lane
	Available int
}

// ListLaneAvailability returns the availability of the general lane and of each pool's lane.
func (c *Campaign) ListLaneAvailability() []LaneAvailability {
	lanes := []LaneAvailability{c.computeAvailability(nil)}
	for i := range c.Spec.Pools {
		lanes = append(lanes, c.computeAvailability(&c.Spec.Pools[i]))
	}
	return lanes
}

// listLanesWithSeats lists the lanes in which a seat is free.
func (c *Campaign) listLanesWithSeats() (lanes []Lane) {
	if c.countFreeSeats(nil) > 0 {
		lanes = append(lanes, GeneralLane)
	}
	for i := range c.Spec.Pools {
		if pool := &c.Spec.Pools[i]; c.countFreeSeats(pool) > 0 {
			lanes = append(lanes, getLane(pool))
		}
	}
	return lanes
}

func (c *Campaign) computeAvailability(pool *Pool) LaneAvailability {
	if c.AcceptsEntries() {
		return LaneAvailability{getLane(pool), MaxCapacity}
	}
	return LaneAvailability{getLane(pool), c.countFreeSeats(pool) + max(0, c.Spec.WaitlistSize-c.Waitlisted)}
}

// countFreeSeats counts the free seats available to members of pool, or to the general lane if pool is nil.
func (c *Campaign) countFreeSeats(pool *Pool) int {
	general := c.Remaining()
	for i := range c.Spec.Pools {
		general -= c.countUnusedReserve(&c.Spec.Pools[i])
	}
	return min(c.Remaining(), max(0, general)+c.countUnusedReserve(pool))
}

func (c *Campaign) countUnusedReserve(pool *Pool) int {
	if pool == nil || isReached(pool.ReleaseAt, c.ScheduleTime) {
		return 0
	}
	held := c.ReservedHeld[pool.Name]
	// A renamed pool takes over the seats that were granted under its former name.
	for _, former := range c.FormerPools {
		if c.Spec.FindPool(former.Groups) == pool {
			held += c.ReservedHeld[former.Name]
		}
	}
	return max(0, pool.Reserved-held)
}

// FindReservedSeats counts the free seats that a student with groups may not take, and returns when the first of them are released, or zero.
func (c *Campaign) FindReservedSeats(groups []string) (count int, releaseAt time.Time) {
	own := c.Spec.FindPool(groups)
	for i := range c.Spec.Pools {
		if pool := &c.Spec.Pools[i]; pool != own && c.countUnusedReserve(pool) > 0 {
			releaseAt = earliestTime(releaseAt, pool.ReleaseAt)
		}
	}
	return c.Remaining() - c.countFreeSeats(own), releaseAt
}
