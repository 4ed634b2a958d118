package enroll

import (
	"cmp"
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
)

// change is one request: the rows of a student that can be granted only together.
type change struct {
	student *student
	rows    []*Row
	// names holds the distinct campaigns of rows, and newNames those that the student does not hold.
	names, newNames []string
	// previous is the student's preceding change, or nil. done is closed when this one has its result.
	previous *change
	done     chan struct{}
	// assumedNames holds, after a dry run, the new names of the student's changes that have passed, in order.
	assumedNames [][]string
}

// planChanges groups each student's rows into changes, and orders all changes by their first line.
func planChanges(students map[string]*student, members map[string]*httpapi.Campaign) (changes []*change) {
	// A parent is joined first, since it decides which of two lectures a lab belongs to.
	isParentAndChild := func(a, b *change) bool {
		return hasPair(a, b, func(x, y string) bool { return members[x].Section.Parent == y || members[y].Section.Parent == x })
	}
	isSameCourse := func(x, y string) bool {
		return members[x].Section.Course != "" && members[x].Section.Course == members[y].Section.Course
	}
	// Two sections of one component stay apart, so that the first is granted and only the second refused.
	isComplement := func(a, b *change) bool {
		return hasPair(a, b, isSameCourse) && !hasPair(a, b, func(x, y string) bool {
			return isSameCourse(x, y) && members[x].Section.Component == members[y].Section.Component
		})
	}
	for _, s := range students {
		var own []*change
		byName := map[string]*change{}
		for _, row := range s.rows {
			c := byName[row.Campaign]
			if c == nil {
				c = &change{student: s, names: []string{row.Campaign}, done: make(chan struct{})}
				own, byName[row.Campaign] = append(own, c), c
			}
			c.rows = append(c.rows, row)
		}
		own = mergeChanges(mergeChanges(own, isParentAndChild), isComplement)
		for i, c := range own {
			if i > 0 {
				c.previous = own[i-1]
			}
			for _, row := range c.rows {
				if !row.wasHeld && !slices.Contains(c.newNames, row.Campaign) {
					c.newNames = append(c.newNames, row.Campaign)
				}
			}
		}
		changes = append(changes, own...)
	}
	slices.SortFunc(changes, func(a, b *change) int { return cmp.Compare(a.rows[0].index, b.rows[0].index) })
	return changes
}

// hasPair reports whether matches holds for a name of a and a name of b.
func hasPair(a, b *change, matches func(x, y string) bool) bool {
	return slices.ContainsFunc(a.names, func(x string) bool {
		return slices.ContainsFunc(b.names, func(y string) bool { return matches(x, y) })
	})
}

// mergeChanges merges each change into the first earlier one that isRelated to it, up to campaign.MaxChangeNames.
func mergeChanges(changes []*change, isRelated func(a, b *change) bool) []*change {
	for i := 0; i < len(changes); i++ {
		for j := i + 1; j < len(changes); j++ {
			if a, b := changes[i], changes[j]; len(a.names)+len(b.names) <= campaign.MaxChangeNames && isRelated(a, b) {
				a.rows, a.names = append(a.rows, b.rows...), append(a.names, b.names...)
				// The merged change may be related to one that was passed over.
				changes, j = slices.Delete(changes, j, j+1), i
			}
		}
	}
	return changes
}

// listRequestNames returns the names of c, in a dry run after those that the student's earlier changes would add.
// It omits the oldest changes that exceed campaign.MaxChangeNames.
func (c *change) listRequestNames() []string {
	names := c.names
	for _, earlier := range slices.Backward(c.assumedNames) {
		if len(earlier)+len(names) > campaign.MaxChangeNames {
			break
		}
		names = slices.Concat(earlier, names)
	}
	return names
}
