package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

var (
	lecture     = campaign.Key{Namespace: "default", Name: "lecture"}
	errInjected = errors.New("injected failure")
)

// storeState is the contents of a fakeStore and its injected faults.
type storeState struct {
	campaign *campaign.Campaign
	claims   map[string]campaign.Claim
	entries  []*campaign.LogEntry
	// readBarrier, if set, delays the return of ReadClaim until it is closed.
	readBarrier          chan struct{}
	claimError, logError error
	isKafkaOnly          bool
	claimReadCount       int
}

// fakeStore is a stateReader and a logReader for the campaign lecture.
type fakeStore struct {
	mu    sync.Mutex
	state storeState
}

// modify applies change under the mutex, and returns a copy of the result.
func (f *fakeStore) modify(change func(*storeState)) storeState {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.state)
	state := f.state
	state.claims = maps.Clone(state.claims)
	return state
}

func (f *fakeStore) copyState() storeState { return f.modify(func(*storeState) {}) }

func (f *fakeStore) CachedCampaign(campaign.Key) *campaign.Campaign { return nil }

func (f *fakeStore) ReadCampaign(context.Context, campaign.Key) (*campaign.Campaign, time.Time, error) {
	return f.copyState().campaign, time.Now(), nil
}

func (f *fakeStore) ReadClaim(_ context.Context, _ campaign.Key, student string) (campaign.Outcome, *campaign.Campaign, error) {
	state := f.modify(func(s *storeState) { s.claimReadCount++ })
	if state.readBarrier != nil {
		<-state.readBarrier
	}
	if state.campaign == nil {
		return campaign.Outcome{Refusal: campaign.NotFound}, nil, nil
	}
	if state.isKafkaOnly {
		state.campaign = nil
	}
	return campaign.Outcome{Claim: state.claims[student]}, state.campaign, state.claimError
}

func (f *fakeStore) ReadEntries(_ context.Context, ranges map[int64]ledger.SeqRange) (map[int64][]*campaign.LogEntry, error) {
	state, entries := f.copyState(), map[int64][]*campaign.LogEntry{}
	for id, r := range ranges {
		for _, entry := range state.entries {
			if entry.Revision.Seq > r.After && entry.Revision.Seq <= r.Through {
				entries[id] = append(entries[id], entry)
			}
		}
	}
	return entries, state.logError
}

// fixture is a running hub over a fakeStore, in a synctest bubble.
type fixture struct {
	*testing.T
	fakeStore
	hub     *Hub
	stopHub context.CancelFunc
}

func runWithHub(t *testing.T, limit int, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		f := &fixture{T: t, stopHub: cancel}
		f.state = storeState{campaign: &campaign.Campaign{ID: 1, Key: lecture}, claims: map[string]campaign.Claim{}}
		f.hub = newHub(f, f, limit)
		go f.hub.Run(ctx)
		test(f)
	})
}

// appendEntry commits a log entry without notifying the hub.
func (f *fixture) appendEntry(events ...campaign.Event) {
	f.modify(func(s *storeState) {
		next := *s.campaign
		next.Revision = campaign.Revision{Seq: next.Revision.Seq + 1, ID: next.Revision.ID + 100}
		s.entries = append(s.entries, &campaign.LogEntry{PreviousID: s.campaign.Revision.ID, Revision: next.Revision, Events: events})
		s.campaign = &next
	})
}

func (f *fixture) notifyHub() {
	f.hub.recordChange(ledger.CampaignChange{Before: &campaign.Campaign{Key: lecture}, After: f.copyState().campaign})
	synctest.Wait()
}

func (f *fixture) commitEvents(events ...campaign.Event) {
	f.appendEntry(events...)
	f.notifyHub()
}

func (f *fixture) setClaim(student string, claim campaign.Claim) {
	f.modify(func(s *storeState) { s.claims[student] = claim })
}

// blockReads delays the results of ReadClaim until unblock is called.
func (f *fixture) blockReads() (unblock func()) {
	barrier := make(chan struct{})
	f.modify(func(s *storeState) { s.readBarrier = barrier })
	return func() {
		close(barrier)
		synctest.Wait()
	}
}

func (f *fixture) assertReadCount(expected int) {
	f.Helper()
	assert.Equal(f, expected, f.copyState().claimReadCount, "calls of ReadClaim")
}

// clientState is what a client has received.
type clientState struct {
	claim        campaign.Claim
	campaignSeqs []int64
	isEnded      bool
}

type client struct {
	*Subscriber
	mu       sync.Mutex
	received clientState
}

func (f *fixture) subscribe(student string) *client {
	f.Helper()
	subscriber, err := f.hub.Subscribe(f.Context(), lecture, student)
	require.NoError(f, err)
	return &client{Subscriber: subscriber}
}

func (f *fixture) startClient(student string) *client { return f.subscribe(student).start() }

func (c *client) start() *client {
	c.Start(func(update Update) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if update.Claim != nil {
			c.received.claim = *update.Claim
		}
		if update.Campaign != nil {
			c.received.campaignSeqs = append(c.received.campaignSeqs, update.Campaign.Revision.Seq)
		}
	}, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received.isEnded = true
	})
	return c
}

func (c *client) copyState() clientState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.received
}

func advanceClock(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// newWaitlistedClaim returns a claim with sort key 50.
func newWaitlistedClaim(position int) campaign.Claim {
	return campaign.Claim{State: campaign.Waitlisted, SortKey: 50, WaitlistPosition: position}
}

func TestCountsAreSentEveryFourthPollAndAfterTheLastChange(t *testing.T) {
	runWithHub(t, 1, func(f *fixture) {
		c := f.startClient("a")
		for range 10 {
			f.commitEvents()
			advanceClock(ledger.PollInterval)
		}
		assert.Equal(f, []int64{0, 1, 5, 9}, c.copyState().campaignSeqs)
		advanceClock(time.Second - ledger.PollInterval)
		assert.Equal(f, []int64{0, 1, 5, 9, 10}, c.copyState().campaignSeqs)
		advanceClock(time.Minute)
		assert.Len(f, c.copyState().campaignSeqs, 5)
		f.assertReadCount(1)
	})
}

func TestCountsOfALargeSetAreSentInBatches(t *testing.T) {
	for size, expectedTotals := range map[int][]int{500: {500}, 600: {500, 600}, 2400: {601, 1202, 1803, 2400}} {
		runWithHub(t, size, func(f *fixture) {
			var clients []*client
			for i := range size {
				clients = append(clients, f.startClient(fmt.Sprint(i)))
			}
			f.commitEvents()
			for _, expected := range expectedTotals {
				clients = slices.DeleteFunc(clients, func(c *client) bool { return len(c.copyState().campaignSeqs) == 2 })
				assert.Equal(f, expected, size-len(clients))
				advanceClock(ledger.PollInterval + pollTolerance/2)
			}
		})
	}
}

func TestWaitlistPositionFollowsLogEntriesWithoutARead(t *testing.T) {
	runWithHub(t, 1, func(f *fixture) {
		f.setClaim("a", newWaitlistedClaim(5))
		c := f.startClient("a")
		for _, step := range []struct {
			event    campaign.Event
			expected int
		}{{campaign.Event{LeftSortKey: 10}, 4}, {campaign.Event{LeftSortKey: 60}, 4}, {campaign.Event{SortKey: -1}, 5}} {
			f.commitEvents(step.event)
			advanceClock(time.Second)
			assert.Equal(f, step.expected, c.copyState().claim.WaitlistPosition)
		}
		f.assertReadCount(1)
	})
}

func TestEntriesThatAReadIncludesAreNotAppliedAgain(t *testing.T) {
	runWithHub(t, 2, func(f *fixture) {
		f.startClient("earlier")
		f.appendEntry(campaign.Event{LeftSortKey: 10}, campaign.Event{Student: "a"})
		f.setClaim("a", newWaitlistedClaim(4))
		c := f.startClient("a")
		f.commitEvents(campaign.Event{LeftSortKey: 20})
		assert.Equal(f, 3, c.copyState().claim.WaitlistPosition)
		f.assertReadCount(2)
	})
}

func TestAnEventRefreshesOnlyItsStudentWithoutPacing(t *testing.T) {
	runWithHub(t, 2, func(f *fixture) {
		c := f.startClient("a")
		f.startClient("b")
		f.commitEvents()
		f.setClaim("a", campaign.Claim{State: campaign.Granted})
		f.commitEvents(campaign.Event{Student: "a"})
		assert.Equal(f, campaign.Granted, c.copyState().claim.State)
		f.assertReadCount(3)
	})
}

func TestClaimIsReadAgainWhenTheLogCannotUpdateIt(t *testing.T) {
	for name, change := range map[string]func(*storeState){
		"missing first entry": func(s *storeState) { s.entries = s.entries[1:] },
		"missing last entry":  func(s *storeState) { s.entries = s.entries[:1] },
		"restored ledger":     func(s *storeState) { s.entries[0].PreviousID = 7 },
		"undecodable entry":   func(s *storeState) { s.entries[1].DecodeError = errInjected },
		"changed validity":    func(s *storeState) { s.campaign.Spec.Coupon.ValidUntil = time.Now() },
	} {
		t.Run(name, func(t *testing.T) {
			runWithHub(t, 1, func(f *fixture) {
				c := f.startClient("a")
				f.appendEntry()
				f.appendEntry()
				f.setClaim("a", campaign.Claim{State: campaign.Granted})
				f.modify(change)
				f.notifyHub()
				assert.Equal(f, campaign.Granted, c.copyState().claim.State)
				f.commitEvents()
				f.assertReadCount(2)
			})
		})
	}
}

func TestAChangeDuringAReadCausesOneMoreRead(t *testing.T) {
	for name, test := range map[string]struct {
		event             campaign.Event
		hasGap            bool
		expectedReadCount int
		expectedPosition  int
	}{
		"own event":       {campaign.Event{Student: "a"}, false, 3, 4},
		"waitlist change": {campaign.Event{LeftSortKey: 10}, false, 3, 4},
		"gap":             {campaign.Event{}, true, 3, 4},
		"unrelated event": {campaign.Event{Student: "b"}, false, 2, 5},
	} {
		t.Run(name, func(t *testing.T) {
			runWithHub(t, 1, func(f *fixture) {
				c := f.startClient("a")
				unblock := f.blockReads()
				f.setClaim("a", newWaitlistedClaim(5))
				f.commitEvents(campaign.Event{Student: "a"})
				f.setClaim("a", newWaitlistedClaim(4))
				f.appendEntry(test.event)
				if test.hasGap {
					f.modify(func(s *storeState) { s.entries = nil })
				}
				f.notifyHub()
				f.assertReadCount(2)
				unblock()
				f.assertReadCount(test.expectedReadCount)
				actual := c.copyState()
				assert.Equal(f, test.expectedPosition, actual.claim.WaitlistPosition)
				assert.EqualValues(f, 2, actual.campaignSeqs[len(actual.campaignSeqs)-1])
			})
		})
	}
}

func TestAChangeBeforeStartIsReadByStart(t *testing.T) {
	runWithHub(t, 1, func(f *fixture) {
		c := f.subscribe("a")
		f.setClaim("a", campaign.Claim{State: campaign.Granted})
		f.commitEvents(campaign.Event{Student: "a"})
		f.assertReadCount(1)
		assert.Equal(f, campaign.Granted, c.start().copyState().claim.State)
	})
}

func TestCloseDuringAReadPreventsFurtherReads(t *testing.T) {
	runWithHub(t, 1, func(f *fixture) {
		c := f.startClient("a")
		unblock := f.blockReads()
		f.commitEvents(campaign.Event{Student: "a"})
		f.commitEvents(campaign.Event{Student: "a"})
		c.Close()
		unblock()
		f.assertReadCount(2)
		assert.Empty(f, f.hub.sets)
	})
}

func TestAClaimReadFromKafkaAloneIsReadAgainAfterASecond(t *testing.T) {
	runWithHub(t, 1, func(f *fixture) {
		f.modify(func(s *storeState) { s.isKafkaOnly = true })
		f.startClient("a")
		f.modify(func(s *storeState) { s.isKafkaOnly = false })
		advanceClock(time.Second - 1)
		f.assertReadCount(1)
		advanceClock(time.Minute)
		f.assertReadCount(2)
	})
}

func TestClosingAQueuedCampaignRefreshesClaimsThatAreNotLive(t *testing.T) {
	runWithHub(t, 2, func(f *fixture) {
		f.modify(func(s *storeState) { s.campaign.Spec.Queued = true })
		f.setClaim("a", campaign.Claim{State: campaign.Pending})
		f.setClaim("b", campaign.Claim{State: campaign.Granted})
		c := f.startClient("a")
		f.startClient("b")
		f.setClaim("a", campaign.Claim{})
		f.commitEvents(campaign.Event{Type: campaign.EventClosed})
		assert.Empty(f, c.copyState().claim.State)
		f.assertReadCount(3)
	})
}

func TestAFailedLogReadIsRetried(t *testing.T) {
	runWithHub(t, 1, func(f *fixture) {
		c := f.startClient("a")
		f.modify(func(s *storeState) { s.logError = errInjected })
		f.commitEvents()
		assert.Equal(f, []int64{0}, c.copyState().campaignSeqs)
		f.modify(func(s *storeState) { s.logError = nil })
		advanceClock(retryDelay)
		assert.Equal(f, []int64{0, 1}, c.copyState().campaignSeqs)
	})
}

func TestStreamEnds(t *testing.T) {
	for name, trigger := range map[string]func(*fixture){
		"stopped hub": func(f *fixture) { f.stopHub() },
		"deleted campaign": func(f *fixture) {
			f.modify(func(s *storeState) { s.campaign = nil })
			f.notifyHub()
		},
		"failed claim read": func(f *fixture) {
			f.modify(func(s *storeState) { s.claimError = errInjected })
			f.commitEvents(campaign.Event{Student: "a"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithHub(t, 1, func(f *fixture) {
				c := f.startClient("a")
				require.False(f, c.copyState().isEnded)
				trigger(f)
				synctest.Wait()
				assert.True(f, c.copyState().isEnded)
			})
		})
	}
}

func TestSubscribersAreLimitedPerStudentAndPerHub(t *testing.T) {
	runWithHub(t, 17, func(f *fixture) {
		requireError := func(student string, expected error) {
			_, err := f.hub.Subscribe(f.Context(), lecture, student)
			require.ErrorIs(f, err, expected)
		}
		first := f.subscribe("a")
		for range 15 {
			f.subscribe("a")
		}
		requireError("a", ErrFull)
		f.subscribe("b")
		requireError("c", ErrFull)

		// Neither a closed subscriber nor a failed Subscribe counts toward the limits.
		first.Close()
		f.modify(func(s *storeState) { s.claimError = errInjected })
		requireError("a", errInjected)
		f.modify(func(s *storeState) { s.claimError = nil })
		f.subscribe("a")

		f.modify(func(s *storeState) { s.campaign = nil })
		requireError("c", ErrNotFound)
	})
}
