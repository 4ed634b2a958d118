package verify

import (
	"cmp"
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

// catalogModel is the state of a catalog, as computed from its event log or from a draw's snapshot.
type catalogModel struct {
	spec                       *campaign.Spec
	location                   *time.Location
	now                        time.Time
	isSuspended, isDrawStarted bool
	isDrawing                  bool
	members                    map[string]*modelMember
	courses                    map[string][]*modelMember
	students                   map[string]*modelStudent
	rosters                    Rosters
	// assumesOffRoster decides the rosters whose students are not known.
	assumesOffRoster bool
}

// modelMember is a campaign in a catalogModel. Its issuedCount and reserved include the delayed seats.
type modelMember struct {
	snapshot
	name      string
	isRetired bool
	// claims is indexed by ticket - 1, and waiters is in waitlist order.
	claims, waiters           []*memberClaim
	delayed                   []delayedSeat
	extraCount, redeemedCount int
	grantCount, joinCount     int64
	// waitingStudents holds the students who have, or had, a wait that adds the member.
	waitingStudents map[*modelStudent]bool
}

type modelStudent struct {
	id         string
	groups     []string
	maxCredits *campaign.Credits
	isOnHold   bool
	// claims holds the newest claim in each member.
	claims []*memberClaim
	// offRoster replaces the rosters in a draw.
	offRoster   []string
	drawResults []campaign.ItemResult
	// cartSeq is the entry in which the cart was last saved.
	cartSeq int64
}

type memberClaim struct {
	member                  *modelMember
	student                 *modelStudent
	state                   campaign.ClaimState
	ticket, number, sortKey int64
	claimedAt, grantedAt    time.Time
	pool, redemption        string
	isExtra, isLocked       bool
	wait                    *campaign.Wait
}

func newCatalogModel(rosters Rosters) catalogModel {
	return catalogModel{
		spec: &campaign.Spec{Rules: &campaign.CatalogRules{}}, location: time.UTC, rosters: rosters,
		members: map[string]*modelMember{}, courses: map[string][]*modelMember{}, students: map[string]*modelStudent{},
	}
}

func (m *catalogModel) setCatalogSpec(spec *campaign.Spec) {
	m.spec, m.location = spec, time.UTC
	if location, err := time.LoadLocation(spec.Rules.TimeZone); err == nil {
		m.location = location
	}
}

func (m *catalogModel) getOrAddMember(name string) *modelMember {
	if m.members[name] == nil {
		m.members[name] = &modelMember{name: name, spec: &campaign.Spec{}, reserved: map[string]int{}}
	}
	return m.members[name]
}

func (m *catalogModel) getOrAddStudent(id string) *modelStudent {
	if m.students[id] == nil {
		m.students[id] = &modelStudent{id: id}
	}
	return m.students[id]
}

func (m *catalogModel) setMemberSpec(member *modelMember, spec *campaign.Spec) {
	if previous := member.spec.Section.Course; previous != "" {
		m.courses[previous] = slices.DeleteFunc(m.courses[previous], func(other *modelMember) bool { return other == member })
	}
	if course := spec.Section.Course; course != "" {
		m.courses[course] = append(m.courses[course], member)
	}
	member.spec, member.scheduleTime = spec, m.now
}

func (m *catalogModel) eraseMember(member *modelMember) {
	m.setMemberSpec(member, &campaign.Spec{})
	for _, claim := range member.claims {
		claim.student.claims = slices.DeleteFunc(claim.student.claims, func(other *memberClaim) bool { return other.member == member })
	}
	member.waiters, member.delayed = nil, nil
	delete(m.members, member.name)
}

// findClaim returns the student's newest claim in member, or an empty one.
func (s *modelStudent) findClaim(member *modelMember) *memberClaim {
	for _, claim := range s.claims {
		if claim.member == member {
			return claim
		}
	}
	return noClaim
}

var noClaim = &memberClaim{}

// listWaits returns the student's distinct waits. Without includesClosed it omits those that are only in closed members.
func (s *modelStudent) listWaits(includesClosed bool) (waits []*campaign.Wait) {
	for _, claim := range s.claims {
		if claim.wait != nil && (includesClosed || claim.member.stage != campaign.StageClosed) && !slices.ContainsFunc(waits, claim.isInWait) {
			waits = append(waits, claim.wait)
		}
	}
	return waits
}

func (c *memberClaim) isInWait(wait *campaign.Wait) bool {
	return c.wait != nil && c.wait.ID == wait.ID
}

func isSameWait(a, b *campaign.Wait) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ID == b.ID && a.Staff == b.Staff && slices.Equal(a.Add, b.Add) && slices.Equal(a.Drop, b.Drop) && slices.Equal(a.Override, b.Override)
}

// addClaim creates a claim without a state, which replaces the student's newest one in member.
func (m *catalogModel) addClaim(student *modelStudent, member *modelMember) *memberClaim {
	claim := &memberClaim{member: member, student: student, ticket: int64(len(member.claims)) + 1, claimedAt: m.now}
	member.claims = append(member.claims, claim)
	student.claims = append(slices.DeleteFunc(student.claims, func(other *memberClaim) bool { return other.member == member }), claim)
	return claim
}

// setState updates the member's counters and waitlist. The claim's pool, isExtra and sortKey must be set for the new state.
func (c *memberClaim) setState(state campaign.ClaimState) {
	member := c.member
	switch c.state {
	case campaign.Granted:
		c.countSeat(-1)
	case campaign.Waitlisted:
		if index := slices.Index(member.waiters, c); index >= 0 {
			member.waiters = slices.Delete(member.waiters, index, index+1)
			member.waiterCount--
		}
		c.wait = nil
	default:
	}
	c.state = state
	switch state {
	case campaign.Granted:
		c.countSeat(1)
	case campaign.Waitlisted:
		index, _ := slices.BinarySearchFunc(member.waiters, c.sortKey, compareSortKey)
		member.waiters = slices.Insert(member.waiters, index, c)
		member.waiterCount++
	default:
	}
}

func compareSortKey(claim *memberClaim, sortKey int64) int {
	return cmp.Compare(claim.sortKey, sortKey)
}

func (c *memberClaim) countSeat(delta int) {
	if c.isExtra {
		c.member.extraCount += delta
	} else {
		c.member.countSeat(c.pool, delta)
	}
}

func (member *modelMember) countSeat(pool string, delta int) {
	member.issuedCount += delta
	if pool != "" {
		if member.reserved[pool] += delta; member.reserved[pool] == 0 {
			delete(member.reserved, pool)
		}
	}
}

// findReservePool returns the name of the pool whose reserved seat a student with groups must take before a general one, or "".
func (member *modelMember) findReservePool(groups []string) string {
	if pool := member.findPool(groups); member.countUnusedReserve(pool) > 0 {
		return pool.Name
	}
	return ""
}
