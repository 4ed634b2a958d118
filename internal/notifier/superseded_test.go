package notifier_test

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/testenv"
)

func TestAClaimCancelLoopDuringAnSMTPOutageSendsOnlyTheLastState(t *testing.T) {
	f, inbox, hook := newFixture(t), startInbox(t), startReceiver(t, nil)
	hook.config.Email = delivery.Email{URL: inbox.SMTP(), From: sender}
	c := f.createCampaign(1)
	n := f.startNotifier(hook.config)
	inbox.Kill()
	var code string
	for _, request := range []campaign.Request{newClaimWithEmail("a"), newCancel("a"), newClaimWithEmail("a"), newCancel("a"), newClaimWithEmail("a")} {
		code = f.commit(c, request)[0].Claim.Code
		testenv.WaitUntil(t, func(c *assert.CollectT) {
			assert.Empty(c, testenv.Must(f.Ledger.ListUnreadCampaigns(t.Context(), "email")))
		})
	}
	require.NoError(t, inbox.Restart(t.Context()))
	f.waitUntilDrained("email")
	f.waitUntilDrained("webhook")

	received := readEmails(t, inbox)["a@example.edu"]
	require.Len(t, received, 1)
	assert.Contains(t, received[0].Snippet, code)
	assert.EqualValues(t, 4, n.readMetric("notifications_superseded_total", "email"))
	assert.Zero(t, n.readMetric("notification_attempts_total", "email dropped"))
	assert.Len(t, hook.groupTypesByStudent()["a"], 5, "a webhook gets every event")
}

func TestAPushIsSupersededWhenItIsCollected(t *testing.T) {
	var pushes sync.Map
	f := newFixture(t)
	c := f.createCampaign(1)
	n := f.startNotifier(delivery.Config{FCM: startFCM(t, &pushes)})
	require.Equal(t, http.StatusNoContent, sendDeviceRequest(t, f.StartIssuer(t), http.MethodPut, "a", "phone", "phone"))
	f.commit(c, newClaim("a"), newCancel("a"))
	f.waitUntilDrained("fcm")
	n.waitForMetric("notifications_superseded_total", "fcm", 1)
	assert.EqualValues(t, 1, n.readMetric("notification_attempts_total", "fcm delivered"))
	received, _ := pushes.Load("phone")
	assert.Equal(t, "claim.cancelled", received.(push).Data["type"])
}

func TestAnUncollectedEventSupersedesEmailOnlyIfItIsNotifiable(t *testing.T) {
	for name, columnExpression := range map[string]string{"with seq": `notice`, "without seq": `(notice::jsonb - 'seq')::json`} {
		t.Run(name, func(t *testing.T) {
			f, inbox := newFixture(t), startInbox(t)
			config := delivery.Config{Email: delivery.Email{URL: inbox.SMTP(), From: sender}}
			c := f.createCampaign(3)
			n := f.startNotifier(config)
			inbox.Kill()
			code := f.commit(c, newClaimWithEmail("redeemed"), newClaimWithEmail("cancelled"), newClaimWithEmail("undecodable"))[0].Claim.Code
			n.waitForMetric("notification_attempts_total", "email failed", 1)
			n.stop()
			f.exec(`UPDATE firstcome.outbox SET notice = ` + columnExpression)
			redemption := newStaffRequest(campaign.ActionRedeem, "redeemed")
			redemption.Staff.Code = code
			require.Empty(t, f.commit(c, redemption, newCancel("cancelled"))[0].Refusal)
			f.commit(c, newCancel("undecodable"))
			f.replaceLastEntry(`'[1]'`)

			// The lock on the cursor prevents collection.
			tx := testenv.Must(f.SQL.Begin(t.Context()))
			defer func() { assert.NoError(t, tx.Rollback(context.Background())) }()
			testenv.Must(tx.Exec(t.Context(), `SELECT FROM firstcome.cursors FOR UPDATE`))
			require.NoError(t, inbox.Restart(t.Context()))
			n = f.startNotifier(config)
			testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, f.QueryInt(t, `SELECT count(*) FROM firstcome.outbox`)) })
			received := readEmails(t, inbox)
			assert.Len(t, received, 1)
			assert.Len(t, received["redeemed@example.edu"], 1)
			assert.EqualValues(t, 2, n.readMetric("notifications_superseded_total", "email"))
		})
	}
}
