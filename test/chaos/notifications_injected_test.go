package chaos

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
)

func TestReceiverDetectsInjectedNotificationErrors(t *testing.T) {
	at := time.Unix(1_800_000_000, 0)
	newGrantPayload := func(id, student string) delivery.Payload {
		return delivery.Payload{ID: id, Type: "claim.granted", Timestamp: at, Data: delivery.Data{Name: "lecture", Student: student}}
	}
	a, b, spurious := newGrantPayload("1", "a"), newGrantPayload("2", "b"), newGrantPayload("3", "c")
	for name, test := range map[string]struct {
		// withheld get no response, and acknowledged a 2xx.
		withheld, acknowledged []delivery.Payload
		rolledBack             [2]time.Time
		expectedProblem        string
	}{
		"repeats under one id pass": {withheld: []delivery.Payload{a}, acknowledged: []delivery.Payload{a, b, b}},
		"a notification that a restore rolled back passes": {
			acknowledged: []delivery.Payload{a, b, spurious}, rolledBack: [2]time.Time{at.Add(-time.Second), at.Add(time.Second)},
		},
		"a missing notification":              {acknowledged: []delivery.Payload{a}, expectedProblem: "committed 1 times, and delivered with 0 ids"},
		"a notification that was not retried": {withheld: []delivery.Payload{b}, acknowledged: []delivery.Payload{a}, expectedProblem: "delivered with 0 ids"},
		"a spurious notification":             {acknowledged: []delivery.Payload{a, b, spurious}, expectedProblem: "committed 0 times, and sent with 1 ids"},
		"a spurious notification after a restore": {
			acknowledged: []delivery.Payload{a, b, spurious}, rolledBack: [2]time.Time{at.Add(-time.Minute), at.Add(-time.Second)}, expectedProblem: "committed 0 times",
		},
		"a retry under a new id":       {withheld: []delivery.Payload{newGrantPayload("0", "a")}, acknowledged: []delivery.Payload{a, b}, expectedProblem: "sent with 2 ids"},
		"one id for two notifications": {acknowledged: []delivery.Payload{newGrantPayload("1", "b"), a, b}, expectedProblem: "two notifications have the id 1"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newReceiver()
			h.rolledBack["lecture"] = test.rolledBack
			h.expectNotifications("lecture", []*campaign.LogEntry{{Time: at, Events: []campaign.Event{
				{Type: campaign.EventGranted, Student: "a"}, {Type: campaign.EventGranted, Student: "b"},
			}}})
			h.setWithholding(true)
			for _, p := range test.withheld {
				h.receivePayload(p)
			}
			h.setWithholding(false)
			for _, p := range test.acknowledged {
				h.receivePayload(p)
			}
			if test.expectedProblem == "" {
				assert.Empty(t, h.findProblems())
			} else {
				assert.Contains(t, strings.Join(h.findProblems(), "\n"), test.expectedProblem)
			}
		})
	}
}

func TestReceiverExpectsNotificationsOnlyForStateChanges(t *testing.T) {
	at := time.Unix(1_800_000_000, 0)
	h := newReceiver()
	h.expectNotifications("lecture", []*campaign.LogEntry{{Time: at, Events: []campaign.Event{
		{Type: campaign.EventEntered, Student: "a"},
		{Type: "skipped", Student: "a"},
		{Type: "regrouped", Student: "a"},
		{Type: "suspended"},
		{Type: campaign.EventRemoved, Student: "b", Reason: campaign.NoClaim},
		{Type: campaign.EventClosed},
	}}})
	assert.Equal(t, map[notification]int{
		{"lecture", "campaign.closed", "", at.UnixMicro()}:      1,
		{"lecture", "claim.still_waiting", "a", at.UnixMicro()}: 1,
	}, h.committed)
}
