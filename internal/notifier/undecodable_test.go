package notifier_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/testenv"
)

// replaceLastEntry sets the events of the newest entry to the value of a SQL expression.
func (f fixture) replaceLastEntry(expression string) {
	f.t.Helper()
	f.exec(`UPDATE firstcome.events SET events = (` + expression + `)::json WHERE seq = (SELECT max(seq) FROM firstcome.events)`)
}

func TestNotificationsContinuePastAnUndecodableEventRow(t *testing.T) {
	logs, f, hook := testenv.RecordLogs(t), newFixture(t), startReceiver(t, nil)
	spec := campaign.Spec{Capacity: 1, WaitlistSize: 5}
	c := f.Configure(t, campaignKey, spec)
	f.startNotifier(hook.config).stop()
	f.commit(c, newClaim("a"), newClaim("promoted"))
	f.commit(c, newCancel("a"), newClaim("waiter"))
	f.replaceLastEntry(`'[1]'`)
	f.commit(c, newClaim("later"))
	spec.ClosesAt = time.Now().Add(-time.Second).UTC()
	f.Configure(t, campaignKey, spec)

	f.startNotifier(hook.config)
	f.waitUntilDrained("webhook")
	assert.Equal(t, map[string][]string{
		"":         {"campaign.closed"},
		"a":        {"claim.granted"},
		"promoted": {"claim.waitlisted"},
		"waiter":   {"claim.still_waiting"},
		"later":    {"claim.waitlisted", "claim.still_waiting"},
	}, hook.groupTypesByStudent())
	assert.Contains(t, logs.String(), `msg="an event row cannot be decoded" campaign=default/lecture seq=3`)
}

func TestAnUndecodableOutboxRowIsDroppedAndBlocksNoMessage(t *testing.T) {
	logs, f, hook := testenv.RecordLogs(t), newFixture(t), startReceiver(t, nil)
	failingHook := startReceiver(t, func(*http.Request, delivery.Payload) int { return http.StatusInternalServerError })
	c := f.createCampaign(3)
	n := f.startNotifier(failingHook.config)
	f.commit(c, newClaim("a"), newCancel("a"), newClaim("b"), newClaim("c"))
	n.waitForMetric("notification_attempts_total", "webhook failed", 1)
	n.stop()
	f.exec(`UPDATE firstcome.outbox SET notice = '[1]' WHERE student = 'a' AND notice->>'kind' = 'granted';
		UPDATE firstcome.outbox SET notice = 'null' WHERE student = 'b'`)

	n = f.startNotifier(hook.config)
	f.waitUntilDrained("webhook")
	assert.Equal(t, map[string][]string{"a": {"claim.cancelled"}, "c": granted}, hook.groupTypesByStudent())
	assert.EqualValues(t, 2, n.readMetric("notification_attempts_total", "webhook dropped"))
	assert.Contains(t, logs.String(), `msg="an outbox row cannot be decoded" campaign=default/lecture channel=webhook`)
}
