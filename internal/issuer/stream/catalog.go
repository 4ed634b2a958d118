package stream

import (
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
)

// findCampaign returns the subscriber's own campaign in a snapshot of its set, or nil if that member is gone.
func (s *Subscriber) findCampaign(snapshot *campaign.Campaign) *campaign.Campaign {
	if s.member == "" {
		return snapshot
	}
	return snapshot.Members.Find(s.member)
}

// viewCampaign is findCampaign, with the Catalog of a member set.
func (s *Subscriber) viewCampaign(snapshot *campaign.Campaign) *campaign.Campaign {
	if s.member == "" {
		return snapshot
	}
	return snapshot.FindMember(s.member)
}

// updateTimetable handles the events that do not name a catalog's subscriber. edited is true for each
// member whose spec or stage has changed, and at "" for the catalog itself.
func (s *Subscriber) updateTimetable(catalog *campaign.Campaign, edited map[string]bool, changes map[string][]waitlistChange) {
	if s.state == stateReading && (len(edited) > 0 || len(changes) > 0) {
		s.invalidateClaimBefore(catalog.Revision.Seq)
	}
	if s.state != stateCurrent || s.claimSeq >= catalog.Revision.Seq {
		return
	}
	for _, claim := range s.timetable.Claims {
		member := catalog.Members.FindID(claim.MemberID)
		if member == nil || edited[member.Key.Name] || (claim.State == campaign.Waitlisted &&
			slices.ContainsFunc(changes[member.Key.Name], func(change waitlistChange) bool { return change.SortKey < claim.SortKey })) {
			s.invalidateClaimBefore(catalog.Revision.Seq)
			return
		}
	}
	// An opening concerns all subscribers at once, so it is sent without a read, in the batches of the counts.
	if _, hasCatalogEvent := edited[""]; hasCatalogEvent {
		s.hasPendingCounts = true
	}
}
