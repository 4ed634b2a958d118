package verify

import (
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
)

// Rosters maps a roster's digest to its students. The event log stores only the digest.
type Rosters map[string][]string

// isKnown reports whether roster's students are known. A roster without a digest is empty.
func (r Rosters) isKnown(roster *campaign.Roster) bool {
	_, isPresent := r[roster.Digest]
	return isPresent || roster.Digest == ""
}

func (m *snapshot) mayBeOffRoster(student string) bool {
	return m.spec.Roster != nil && !slices.Contains(m.rosters[m.spec.Roster.Digest], student)
}

func (m *snapshot) isOffRoster(student string) bool {
	return m.mayBeOffRoster(student) && m.rosters.isKnown(m.spec.Roster)
}

// checkRosters reports an applied roster that is not in h.Rosters, under which any response would pass.
func (h *History) checkRosters(problems *Problems) {
	for _, entry := range h.Entries {
		for _, event := range entry.Events {
			if event.Spec != nil && event.Spec.Roster != nil && !h.Rosters.isKnown(event.Spec.Roster) {
				problems.add("event log: entry %d applies a roster that nobody uploaded", entry.Revision.Seq)
			}
		}
	}
}
