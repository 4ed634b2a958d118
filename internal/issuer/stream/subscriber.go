package stream

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
)

// subscriberState is the state of a subscriber's copy of its claim. The transitions are:
//
//	stale   -> reading           readClaim starts a read
//	reading -> current or stale  the read returns; stale if it is older than missedSeq
//	current -> stale             invalidateClaimBefore
//	any     -> ended             Close, a failed read, or a refresh after the hub has stopped
type subscriberState int

const (
	// In stateStale, Subscribe, Start or one goroutine is about to read the claim.
	stateStale subscriberState = iota
	stateReading
	stateCurrent
	stateEnded
)

// Subscriber tracks one student's claim for one stream. The hub's mutex guards it.
type Subscriber struct {
	hub *Hub
	set *subscriberSet
	key campaign.Key
	// member is key.Name if that is a member, whose set is its catalog's.
	member  string
	student string
	// onUpdate and onEnd are nil until Start.
	onUpdate func(Update)
	onEnd    func()
	// flushMu keeps updates in order. It is locked before the hub's mutex.
	flushMu sync.Mutex

	state  subscriberState
	update Update
	// claim was read at the log entry claimSeq.
	claim    campaign.Claim
	claimSeq int64
	// timetable replaces claim in the stream of a catalog.
	timetable *campaign.StudentView
	// missedSeq is the last log entry that may have changed the claim during the read in progress.
	missedSeq int64
	// hasPendingCounts is set if the counts have changed since countsSentAt.
	hasPendingCounts bool
	countsSentAt     time.Time
}

// Update holds the changes that a subscriber has not been sent. A nil field is unchanged.
type Update struct {
	Campaign *campaign.Campaign
	// Claim has an empty State if the student has no claim.
	Claim *campaign.Claim
	// Student replaces Claim in the stream of a catalog, and comes with Campaign.
	Student *campaign.StudentView
}

// Subscribe reads the campaign and the student's claim as the first update. Start or Close must follow.
func (h *Hub) Subscribe(ctx context.Context, key campaign.Key, student string) (*Subscriber, error) {
	// A set must replay the log from a revision no later than any of its subscribers' reads.
	s := &Subscriber{hub: h, key: key, student: student, state: stateStale}
	c, err := h.findSnapshot(ctx, key)
	if err == nil && c.IsMember() {
		s.member = key.Name
		c, err = h.findSnapshot(ctx, c.CatalogKey())
	}
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscriberCount >= h.limit || h.countByStudent[student] >= maxPerStudent {
		return nil, ErrFull
	}
	if h.sets[c.Key] == nil {
		h.sets[c.Key] = &subscriberSet{byStudent: map[string][]*Subscriber{}, campaign: c}
	}
	s.set, s.update.Campaign = h.sets[c.Key], s.viewCampaign(c)
	s.set.byStudent[student] = append(s.set.byStudent[student], s)
	s.set.size++
	h.subscriberCount++
	h.countByStudent[student]++
	if err := s.readClaim(ctx); err != nil {
		s.unsubscribe()
		return nil, err
	}
	return s, nil
}

func (h *Hub) findSnapshot(ctx context.Context, key campaign.Key) (c *campaign.Campaign, err error) {
	if c = h.pipeline.CachedCampaign(key); c == nil {
		c, _, err = h.pipeline.ReadCampaign(ctx, key)
	}
	if c == nil && err == nil {
		err = ErrNotFound
	}
	return c, err
}

// Start passes the first update and all later ones to onUpdate, which must not block, since one goroutine
// serves many subscribers. onEnd is called if the stream cannot continue; Close must follow.
func (s *Subscriber) Start(onUpdate func(Update), onEnd func()) {
	s.hub.mu.Lock()
	s.onUpdate, s.onEnd = onUpdate, onEnd
	s.refreshClaimAndUnlock()
}

// Close removes the subscriber from the hub.
func (s *Subscriber) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.unsubscribe()
}

func (s *Subscriber) unsubscribe() {
	h := s.hub
	s.state = stateEnded
	s.set.size--
	h.subscriberCount--
	h.countByStudent[s.student]--
	if h.countByStudent[s.student] == 0 {
		delete(h.countByStudent, s.student)
	}
	byStudent := s.set.byStudent
	byStudent[s.student] = slices.DeleteFunc(byStudent[s.student], func(other *Subscriber) bool { return other == s })
	if len(byStudent[s.student]) == 0 {
		delete(byStudent, s.student)
	}
	if len(byStudent) == 0 {
		delete(h.sets, s.set.campaign.Key)
	}
}

// refreshClaimAndUnlock reads the claim if it is stale, unlocks the hub's mutex, and sends the update.
func (s *Subscriber) refreshClaimAndUnlock() {
	h := s.hub
	err := s.readClaim(context.Background())
	isStopped := h.isStopped
	if err == nil && !isStopped {
		h.mu.Unlock()
		s.flushUpdate()
		return
	}
	s.state = stateEnded
	h.mu.Unlock()
	if !isStopped && !errors.Is(err, ErrNotFound) {
		h.refreshErrorLog.Do(func() {
			slog.Warn("reading a claim failed; closing its stream", "campaign", s.key.String(), "error", err)
		})
	}
	s.onEnd()
}

// readClaim reads the claim until it is not stale, and releases the hub's mutex during each read. The log holds
// no codes, so a changed claim is read from the ledger, in the same batches as all other requests.
func (s *Subscriber) readClaim(ctx context.Context) error {
	h := s.hub
	for s.state == stateStale {
		s.state, s.missedSeq = stateReading, 0
		h.mu.Unlock()
		outcome, c, err := h.pipeline.ReadClaim(ctx, s.key, s.student)
		h.mu.Lock()
		switch {
		case err != nil:
			return err
		case outcome.Refusal == campaign.NotFound:
			return ErrNotFound
		case s.state == stateEnded:
			return nil
		}
		s.state, s.claim, s.claimSeq, s.update.Claim = stateCurrent, outcome.Claim, 0, &outcome.Claim
		switch {
		case s.key.IsCatalog():
			s.timetable, s.claimSeq = &outcome.Catalog.Student, c.Revision.Seq
			s.update = Update{Campaign: c, Student: s.timetable}
		case c != nil:
			s.claimSeq, s.update.Campaign = cmp.Or(c.Catalog, c).Revision.Seq, c
			// The set may be past this snapshot, and have sent its counts already.
			if latest := s.set.campaign; latest.ID == c.LogID() && latest.Revision.Seq > s.claimSeq {
				s.update.Campaign = s.viewCampaign(latest)
			}
		default:
			// The claim was read from Kafka alone, and no log entry may follow to correct it.
			time.AfterFunc(time.Second, func() {
				h.mu.Lock()
				defer h.mu.Unlock()
				s.invalidateClaim()
			})
		}
		if s.missedSeq > s.claimSeq {
			s.state = stateStale
		}
	}
	return nil
}

// flushUpdate passes s.update to onUpdate unless it is empty.
func (s *Subscriber) flushUpdate() {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	var update Update
	s.hub.mu.Lock()
	if s.onUpdate != nil {
		update, s.update = s.update, Update{}
	}
	s.hub.mu.Unlock()
	if update != (Update{}) {
		s.onUpdate(update)
	}
}

// invalidateClaim causes another read of the claim, whatever its revision.
func (s *Subscriber) invalidateClaim() { s.invalidateClaimBefore(math.MaxInt64) }

// invalidateClaimBefore causes another read of the claim if it was read before the log entry seq.
func (s *Subscriber) invalidateClaimBefore(seq int64) {
	switch {
	case s.state == stateReading:
		s.missedSeq = max(s.missedSeq, seq)
	case s.state == stateCurrent && seq > s.claimSeq:
		s.state = stateStale
		// Before Start, the read is left to Start.
		if s.onUpdate != nil {
			go func() {
				s.hub.mu.Lock()
				s.refreshClaimAndUnlock()
			}()
		}
	}
}

// invalidatePendingClaim handles the log entry seq that closed a Queued campaign. No event names a student whose
// record Kafka lost, and the client may have received "pending" in a response that the subscriber never saw.
func (s *Subscriber) invalidatePendingClaim(seq int64) {
	if s.state == stateReading || !s.claim.IsLive() {
		s.invalidateClaimBefore(seq)
	}
}

// waitlistChange is a change, in the log entry seq, to the positions of the waiters after a sort key.
type waitlistChange struct {
	campaign.WaitlistChange
	seq    int64
	member string
}

func appendWaitlistChanges(changes []waitlistChange, event *campaign.Event, seq int64) []waitlistChange {
	if event.LeftSortKey != 0 {
		changes = append(changes, waitlistChange{campaign.WaitlistChange{SortKey: event.LeftSortKey, Delta: -1}, seq, event.Campaign})
	}
	if event.SortKey != 0 {
		changes = append(changes, waitlistChange{campaign.WaitlistChange{SortKey: event.SortKey, Delta: 1}, seq, event.Campaign})
	}
	return changes
}

// updateWaitlistPosition applies changes to a waitlisted claim without a read of the ledger.
func (s *Subscriber) updateWaitlistPosition(changes []waitlistChange) {
	if s.state == stateReading {
		s.invalidateClaimBefore(changes[len(changes)-1].seq)
	}
	if s.state != stateCurrent || s.claim.State != campaign.Waitlisted {
		return
	}
	previous := s.claim.WaitlistPosition
	for _, change := range changes {
		if change.seq > s.claimSeq && change.SortKey < s.claim.SortKey {
			s.claim.WaitlistPosition += change.Delta
		}
	}
	if s.claim.WaitlistPosition != previous {
		// It is sent with the counts, since it changes for many subscribers at once.
		s.update.Claim = new(s.claim)
	}
}
