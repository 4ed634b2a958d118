package delivery

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// logPosition is the position of an event in a log.
type logPosition struct {
	seq   int64
	index int
}

func (p logPosition) isAfter(other logPosition) bool {
	return cmp.Or(cmp.Compare(p.seq, other.seq), cmp.Compare(p.index, other.index)) > 0
}

type claimKey struct {
	member string
	ticket int64
}

// addWaiterEvents inserts after each member's close a stillWaiting event for each claim that was waitlisted at that moment.
// One query reads the claims of all closed members. The log is read only for former waiters who changed since.
func (page *catalogPage) addWaiterEvents(ctx context.Context) error {
	closedIDs := map[int64]bool{}
	var firstSeq int64
	for _, e := range page.events {
		if e.Type == campaign.EventClosed {
			closedIDs[page.members[e.Campaign].ID], firstSeq = true, cmp.Or(firstSeq, e.entry.Revision.Seq)
		}
	}
	if len(closedIDs) == 0 {
		return nil
	}
	claims, err := page.ReadPossibleWaiters(ctx, slices.Sorted(maps.Keys(closedIDs)), firstSeq)
	if err != nil {
		return err
	}
	joinedAt, leftAt, err := page.findWaitlistEvents(ctx, claims, firstSeq)
	if err != nil {
		return err
	}
	claimsByMember := map[int64][]ledger.MemberClaim{}
	for _, claim := range claims {
		claimsByMember[claim.MemberID] = append(claimsByMember[claim.MemberID], claim)
	}
	events := make([]notifiableEvent, 0, len(page.events)+len(claims))
	for _, e := range page.events {
		if events = append(events, e); e.Type != campaign.EventClosed {
			continue
		}
		closedAt := logPosition{e.entry.Revision.Seq, e.index}
		for _, claim := range claimsByMember[page.members[e.Campaign].ID] {
			key := claimKey{e.Campaign, claim.Ticket}
			hadJoined := claim.Seqs[0] < closedAt.seq || (claim.Seqs[0] == closedAt.seq && !joinedAt[key].isAfter(closedAt))
			if hadJoined && (claim.State == campaign.Waitlisted || leftAt[key].isAfter(closedAt)) {
				waiter := campaign.Event{Type: stillWaiting, Campaign: e.Campaign, Student: claim.Student, Ticket: claim.Ticket}
				events = append(events, notifiableEvent{waiter, e.entry, e.index})
			}
		}
	}
	page.events = events
	return nil
}

// findWaitlistEvents returns where claims first joined a waitlist within the page, and where they left it in or after the entry firstSeq.
func (page *catalogPage) findWaitlistEvents(ctx context.Context, claims []ledger.MemberClaim, firstSeq int64) (joinedAt, leftAt map[claimKey]logPosition, err error) {
	joinedAt, leftAt = map[claimKey]logPosition{}, map[claimKey]logPosition{}
	visitEntry := func(entry *campaign.LogEntry) {
		for i, event := range entry.Events {
			key, position := claimKey{event.Campaign, event.Ticket}, logPosition{entry.Revision.Seq, i}
			if event.Type == campaign.EventWaitlisted {
				joinedAt[key] = cmp.Or(joinedAt[key], position)
			} else if event.LeftSortKey != 0 {
				leftAt[key] = position
			}
		}
	}
	for i := range page.Entries {
		if page.Entries[i].Revision.Seq >= firstSeq {
			visitEntry(&page.Entries[i])
		}
	}
	lastSeq, laterSeqs := page.Entries[len(page.Entries)-1].Revision.Seq, map[int64]bool{}
	for _, claim := range claims {
		for _, seq := range claim.Seqs {
			if seq > lastSeq && claim.State != campaign.Waitlisted {
				laterSeqs[seq] = true
			}
		}
	}
	err = page.ScanEntries(ctx, slices.Sorted(maps.Keys(laterSeqs)), visitEntry)
	return joinedAt, leftAt, err
}
