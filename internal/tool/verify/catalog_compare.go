package verify

import (
	"maps"
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
)

// catalogComparison compares a catalog's rows with its whole log.
type catalogComparison struct {
	*catalogReplayer
	// rowCounts and cartCounts are by member.
	rowCounts, cartCounts map[string]int
	comparedStudents      map[string]bool
}

func newCatalogComparison(log *catalogReplayer) *catalogComparison {
	return &catalogComparison{log, map[string]int{}, map[string]int{}, map[string]bool{}}
}

func (c *catalogComparison) compareClaim(name string, row *campaign.Claim) {
	c.rowCounts[name]++
	member := c.members[name]
	if member == nil || row.Ticket < 1 || row.Ticket > int64(len(member.claims)) {
		c.problems.add("claims: ticket %d of student %q in %s is not in the event log", row.Ticket, row.Student, name)
		return
	}
	var redemption string
	if active := row.ActiveRedemption(); active != nil {
		redemption = active.ID
	}
	logged := member.claims[row.Ticket-1]
	index, _ := slices.BinarySearchFunc(member.waiters, logged.sortKey, compareSortKey)
	switch {
	case logged.student.id != row.Student || logged.state != row.State || logged.number != row.Number:
		c.problems.add("claims: ticket %d in %s is student %q, %s, number %d, but the event log has student %q, %s, number %d",
			row.Ticket, name, row.Student, row.State, row.Number, logged.student.id, logged.state, logged.number)
	case row.State == campaign.Granted && (row.Code == "" || row.Pool != logged.pool || row.Extra != logged.isExtra || row.Locked != logged.isLocked ||
		redemption != logged.redemption || !row.GrantTime().Equal(logged.grantedAt)):
		c.problems.add("claims: the seat of student %q in %s has no code, or its pool, extra, locked, redemption or time differs from the event log", row.Student, name)
	case !isSameWait(row.Wait, logged.wait):
		c.problems.add("claims: the wait of student %q in %s is %+v, but the event log has %+v", row.Student, name, row.Wait, logged.wait)
	case row.State == campaign.Waitlisted && (row.SortKey != logged.sortKey || row.WaitlistPosition != index+1):
		c.problems.add("claims: waiter %q in %s has position %d (sort key %d), but the event log gives %d (sort key %d)",
			row.Student, name, row.WaitlistPosition, row.SortKey, index+1, logged.sortKey)
	}
}

func (c *catalogComparison) compareStudent(record *campaign.StudentRecord) {
	c.comparedStudents[record.Student] = true
	student := c.getOrAddStudent(record.Student)
	if !slices.Equal(record.Groups, student.groups) || record.Hold != student.isOnHold || !isSameCredits(record.MaxCredits, student.maxCredits) {
		c.problems.add("students: the groups, hold or maxCredits of %q differ from the event log", student.id)
	}
	if !slices.EqualFunc(record.DrawResults, student.drawResults, func(a, b campaign.ItemResult) bool {
		return a.State == b.State && a.Violation == b.Violation && slices.Equal(a.Campaigns, b.Campaigns)
	}) {
		c.problems.add("students: the draw results of %q differ from the event log", student.id)
	}
	for name := range listCartNames(record.Cart) {
		c.cartCounts[name]++
	}
	c.compareDrawnCart(student, record.Cart)
}

// compareCatalog checks the rows of the catalog and its members. All claims and students must have been compared.
func (c *catalogComparison) compareCatalog(catalog *campaign.Campaign) {
	for id := range c.students {
		if !c.comparedStudents[id] {
			c.compareStudent(&campaign.StudentRecord{Student: id})
		}
	}
	switch {
	case catalog.Revision != c.revision:
		c.problems.add("counters: the revision is %v, but the event log gives %v", catalog.Revision, c.revision)
	case !isSameSpec(catalog.Spec, *c.spec):
		c.problems.add("spec: the catalog's differs from the event log")
	case catalog.HasBacklog != c.isDeferred || catalog.IsDrawing != c.isDrawing:
		c.problems.add("counters: backlog=%t and drawing=%t, but the event log gives %t and %t", catalog.HasBacklog, catalog.IsDrawing, c.isDeferred, c.isDrawing)
	case c.seedHash != "" && hashSeed(catalog.Seed) != c.seedHash:
		c.problems.add("draw: the stored seed is not the one whose hash was published")
	}
	if len(catalog.Members.List()) != len(c.members) {
		c.problems.add("campaigns: the catalog has %d, but the event log gives %d", len(catalog.Members.List()), len(c.members))
	}
	for _, stored := range catalog.Members.List() {
		c.compareMember(stored, c.getOrAddMember(stored.Key.Name))
	}
}

func (c *catalogComparison) compareMember(stored *campaign.Campaign, member *modelMember) {
	compareCounter := func(counterName string, stored, logged int) {
		if stored != logged {
			c.problems.add("counters: %s of %s is %d, but the event log gives %d", counterName, member.name, stored, logged)
		}
	}
	compareCounter("the number of claim rows", c.rowCounts[member.name], len(member.claims))
	compareCounter("the claim count", int(stored.ClaimCount), len(member.claims))
	compareCounter("the grant count", int(stored.GrantCount), int(member.grantCount))
	compareCounter("the waitlist join count", int(stored.WaitlistJoinCount), int(member.joinCount))
	compareCounter("issued", stored.Issued, member.issuedCount-len(member.delayed))
	compareCounter("extra", stored.ExtraSeats, member.extraCount)
	compareCounter("delayed", len(stored.DelayedSeats), len(member.delayed))
	compareCounter("waitlisted", stored.Waitlisted, member.waiterCount)
	compareCounter("redeemed", stored.Redeemed, member.redeemedCount)
	enrolledCount, _ := slices.BinarySearchFunc(member.waiters, 0, compareSortKey)
	compareCounter("enrolled waiters", stored.EnrolledWaiters, enrolledCount)
	if stored.FinalCounts != nil {
		compareCounter("the final issued", stored.FinalCounts.Issued, member.issuedCount-len(member.delayed))
		compareCounter("the final waitlisted", stored.FinalCounts.Waitlisted, member.waiterCount)
	}
	// Older carts may name an erased member of the same name.
	if stored.CartCount != c.cartCounts[member.name] && !c.erasedNames[member.name] {
		c.problems.add("counters: carts of %s is %d, but %d carts name it", member.name, stored.CartCount, c.cartCounts[member.name])
	}
	if !maps.Equal(stored.ReservedHeld, member.reserved) {
		c.problems.add("counters: the reserved seats held in %s are %v, but the event log gives %v", member.name, stored.ReservedHeld, member.reserved)
	}
	if !isSameSpec(stored.Spec, *member.spec) || stored.Stage != member.stage {
		c.problems.add("spec: the spec or the stage of %s differs from the event log", member.name)
	}
	if !c.isDeferred {
		c.checkCancellation(member)
	}
}
