package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

func TestHistoryPagesReturnEveryEventOnce(t *testing.T) {
	f := newFixture(t)
	c := f.createCampaign("lecture", 1)
	studentKey := ledger.StudentKey{CampaignID: c.ID, Student: "a"}
	var expected []campaign.EventType
	// Staff requests are not subject to the limit on repeated claims.
	commitEntries := func(entryCount int) {
		for range entryCount {
			action, eventType := campaign.ActionEnroll, campaign.EventGranted
			if len(expected)%2 == 1 {
				action, eventType = campaign.ActionRemove, campaign.EventRemoved
			}
			f.commitRequests(c, campaign.Request{Action: action, Student: "a", Staff: &campaign.StaffRequest{CallerID: "dean", Note: "test"}})
			expected = append(expected, eventType)
		}
	}
	commitEntries(500)
	events, nextSeq, err := f.Ledger.ReadHistory(t.Context(), studentKey, 0)
	require.NoError(t, err)
	assert.Len(t, events, 500)
	assert.Zero(t, nextSeq, "a full page with no older entry has no cursor")

	commitEntries(3)
	newest, nextSeq, err := f.Ledger.ReadHistory(t.Context(), studentKey, 0)
	require.NoError(t, err)
	require.Len(t, newest, 500)
	require.NotZero(t, nextSeq)
	oldest, nextSeq, err := f.Ledger.ReadHistory(t.Context(), studentKey, nextSeq)
	require.NoError(t, err)
	assert.Zero(t, nextSeq)
	assert.Equal(t, expected, listEventTypes(append(oldest, newest...)))
}

func TestHistoryMarksAnUndecodableEntry(t *testing.T) {
	f := newFixture(t)
	c := f.createCampaign("lecture", 1)
	f.commitRequests(c, newClaimRequest("a"))
	f.execSQL(`UPDATE firstcome.events SET events = '[1]' WHERE seq = (SELECT max(seq) FROM firstcome.events)`)
	f.commitRequests(c, newCancelRequest("a"))
	events, _, err := f.Ledger.ReadHistory(t.Context(), ledger.StudentKey{CampaignID: c.ID, Student: "a"}, 0)
	require.NoError(t, err)
	assert.Equal(t, []campaign.EventType{ledger.EventUndecodable, campaign.EventCancelled}, listEventTypes(events))
}

func listEventTypes(events []ledger.TimedEvent) (eventTypes []campaign.EventType) {
	for _, event := range events {
		eventTypes = append(eventTypes, event.Type)
	}
	return eventTypes
}
