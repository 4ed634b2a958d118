// Package stream sends campaign and claim changes to subscribers. It reads the event log once
// for all of them, so its queries grow with the changes and not with the subscribers.
package stream

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/pipeline"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

const (
	// A subscriber gets the counts at most once in pollsPerCounts polls, so they are never a second old.
	// A set larger than minBatchSize gets them in up to pollsPerCounts batches, which spreads the writes.
	pollsPerCounts, minBatchSize = 4, 500
	// pollTolerance allows for a poll that is slightly early or late.
	pollTolerance = ledger.PollInterval / 4
	retryDelay    = 200 * time.Millisecond
	// maxPerStudent keeps one student from exhausting the hub's limit.
	maxPerStudent = 16

	errorLogInterval = 10 * time.Second
)

var (
	// ErrFull means that the hub's limit or maxPerStudent has been reached.
	ErrFull = errors.New("too many streams are open")
	// ErrNotFound means that the campaign does not exist or was erased.
	ErrNotFound = errors.New("there is no such campaign")
)

// stateReader is the part of pipeline.Pipeline that a Hub uses.
type stateReader interface {
	CachedCampaign(key campaign.Key) *campaign.Campaign
	ReadCampaign(ctx context.Context, key campaign.Key) (*campaign.Campaign, time.Time, error)
	ReadClaim(ctx context.Context, key campaign.Key, student string) (campaign.Outcome, *campaign.Campaign, error)
}

// logReader is the part of ledger.Ledger that a Hub uses.
type logReader interface {
	ReadEntries(ctx context.Context, ranges map[int64]ledger.SeqRange) (map[int64][]*campaign.LogEntry, error)
}

// Hub holds the subscribers of a process.
type Hub struct {
	pipeline stateReader
	ledger   logReader
	limit    int
	// wakeup signals that changed may have an entry.
	wakeup chan struct{}
	// replayErrorLog and refreshErrorLog rate-limit the log lines of failed reads.
	replayErrorLog, refreshErrorLog rate.Sometimes

	mu   sync.Mutex
	sets map[campaign.Key]*subscriberSet
	// changed holds the snapshots that have not been applied to sets; nil for a campaign that has left the ledger.
	changed         ledger.CampaignSnapshots
	countByStudent  map[string]int
	subscriberCount int
	isStopped       bool
}

// subscriberSet holds the subscribers of one campaign, or of one catalog and its members.
type subscriberSet struct {
	byStudent map[string][]*Subscriber
	size      int
	// campaign is the snapshot up to whose revision the event log has been replayed.
	campaign *campaign.Campaign
	// countsTimer, if set, sends the pending counts unless the campaign changes first.
	countsTimer *time.Timer
}

// NewHub returns a hub for up to limit subscribers. It sets p.OnChange, so call it before p.Run.
func NewHub(p *pipeline.Pipeline, l *ledger.Ledger, limit int, registry prometheus.Registerer) *Hub {
	h := newHub(p, l, limit)
	p.OnChange = h.recordChange
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "firstcome_streams", Help: "Event streams that are open."}, func() float64 {
		h.mu.Lock()
		defer h.mu.Unlock()
		return float64(h.subscriberCount)
	})
	return h
}

func newHub(p stateReader, l logReader, limit int) *Hub {
	return &Hub{
		pipeline: p, ledger: l, limit: limit, wakeup: make(chan struct{}, 1),
		sets: map[campaign.Key]*subscriberSet{}, changed: ledger.CampaignSnapshots{}, countByStudent: map[string]int{},
		replayErrorLog: rate.Sometimes{Interval: errorLogInterval}, refreshErrorLog: rate.Sometimes{Interval: errorLogInterval},
	}
}

func (h *Hub) recordChange(change ledger.CampaignChange) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sets[change.Before.Key] == nil {
		return
	}
	h.changed[change.Before.Key] = change.After
	select {
	case h.wakeup <- struct{}{}:
	default:
	}
}

// Run applies changes until ctx ends. It then ends every stream, so that clients reconnect to another issuer.
func (h *Hub) Run(ctx context.Context) {
	var retry <-chan time.Time
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-h.wakeup:
		case <-retry:
		}
		if err := h.applyChanges(ctx); err != nil && ctx.Err() == nil {
			h.replayErrorLog.Do(func() { slog.Warn("reading the event log for streams failed; retrying", "error", err) })
			retry = time.After(retryDelay)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.isStopped = true
	for _, set := range h.sets {
		set.forEach(func(s *Subscriber) {
			if s.onEnd != nil {
				s.onEnd()
			}
		})
	}
}

// applyChanges reads the new log entries of all changed campaigns in one query. After an error they stay in h.changed.
func (h *Hub) applyChanges(ctx context.Context) error {
	h.mu.Lock()
	snapshots, ranges := maps.Clone(h.changed), map[int64]ledger.SeqRange{}
	for key, c := range snapshots {
		if set := h.sets[key]; set != nil && c != nil {
			ranges[c.ID] = ledger.SeqRange{After: set.campaign.Revision.Seq, Through: c.Revision.Seq}
		}
	}
	h.mu.Unlock()
	if len(snapshots) == 0 {
		return nil
	}
	entries, err := h.ledger.ReadEntries(ctx, ranges)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, c := range snapshots {
		if h.changed[key] == c {
			delete(h.changed, key)
		}
		if set := h.sets[key]; set != nil && (c == nil || c.Stage == campaign.StageErased) {
			set.forEach((*Subscriber).invalidateClaim)
		} else if set != nil {
			set.replayEntries(c, entries[c.ID])
			h.sendCounts(set)
		}
	}
	return nil
}

func (set *subscriberSet) forEach(visit func(*Subscriber)) {
	for _, subscribers := range set.byStudent {
		for _, s := range subscribers {
			visit(s)
		}
	}
}

// replayEntries applies the entries between set.campaign and c to the subscribers.
func (set *subscriberSet) replayEntries(c *campaign.Campaign, entries []*campaign.LogEntry) {
	var changes []waitlistChange
	revision, edited := set.campaign.Revision, map[string]bool{}
	for _, entry := range entries {
		if entry.PreviousID != revision.ID || entry.DecodeError != nil {
			break
		}
		revision = entry.Revision
		for i := range entry.Events {
			event := &entry.Events[i]
			for _, s := range set.byStudent[campaign.NormalizeStudent(event.Student)] {
				s.invalidateClaimBefore(revision.Seq)
			}
			if event.Type == campaign.EventClosed && c.Spec.Queued {
				set.forEach(func(s *Subscriber) { s.invalidatePendingClaim(revision.Seq) })
			}
			if event.Student == "" && event.Type != campaign.EventSeatReleased && event.Type != campaign.EventDeferred {
				edited[event.Campaign] = edited[event.Campaign] || event.Type != campaign.EventAdvanced
			}
			changes = appendWaitlistChanges(changes, event, revision.Seq)
		}
	}
	changesByMember := map[string][]waitlistChange{}
	for _, change := range changes {
		changesByMember[change.member] = append(changesByMember[change.member], change)
	}
	set.forEach(func(s *Subscriber) {
		before, after := s.findCampaign(set.campaign), s.findCampaign(c)
		switch {
		case revision != c.Revision:
			// The ledger was restored, the name was reused, the range is too long to replay, or an entry cannot be decoded.
			s.invalidateClaim()
		case s.key.IsCatalog():
			s.updateTimetable(c, edited, changesByMember)
		case before == nil || after == nil || before.Spec.Coupon.Validity != after.Spec.Coupon.Validity:
			// Each claim includes the validity period.
			s.invalidateClaim()
		case len(changesByMember[s.member]) > 0:
			s.updateWaitlistPosition(changesByMember[s.member])
		}
		// The catalog's own events include the start and the end of each window.
		_, hasCatalogEvent := edited[""]
		s.hasPendingCounts = s.hasPendingCounts || (!s.key.IsCatalog() && (s.member == "" || before != after || hasCatalogEvent))
	})
	set.campaign = c
}

// sendCounts sends the counts to one batch of the subscribers that are due, and schedules the next batch.
func (h *Hub) sendCounts(set *subscriberSet) {
	if set.countsTimer != nil {
		set.countsTimer.Stop()
	}
	now, batchSize, hasMore := time.Now(), max(minBatchSize, set.size/pollsPerCounts+1), false
	var batch []*Subscriber
	set.forEach(func(s *Subscriber) {
		if s.hasPendingCounts && len(batch) < batchSize && now.Sub(s.countsSentAt) > pollsPerCounts*ledger.PollInterval-pollTolerance {
			batch = append(batch, s)
			s.hasPendingCounts, s.countsSentAt = false, now
			// The subscriber may have read a newer snapshot with its claim.
			if set.campaign.Revision.Seq >= s.claimSeq {
				s.update.Campaign, s.update.Student = s.viewCampaign(set.campaign), s.timetable
			}
		}
		hasMore = hasMore || s.hasPendingCounts
	})
	// One goroutine writes the batch. With one for each subscriber, claims would be scheduled behind thousands.
	go func() {
		for _, s := range batch {
			s.flushUpdate()
		}
	}()
	if hasMore {
		set.countsTimer = time.AfterFunc(ledger.PollInterval+pollTolerance/2, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.sendCounts(set)
		})
	}
}
