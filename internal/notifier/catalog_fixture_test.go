package notifier_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/testenv"
)

var termKey = campaign.CatalogKey("default", "term")

// termFixture is a catalog with a notifier for e-mail and webhooks.
type termFixture struct {
	fixture
	inbox    *localstack.Inbox
	hook     *webhookReceiver
	notifier runningNotifier
	spec     campaign.Spec
	specs    map[string]campaign.Spec
	// readIDs holds the e-mails that takeEmails has returned.
	readIDs map[string]bool
}

func newTermFixture(t *testing.T, members map[string]campaign.Spec) *termFixture {
	f := &termFixture{
		fixture: newFixture(t), inbox: startInbox(t), hook: startReceiver(t, nil),
		spec: campaign.Spec{Title: "Spring", Rules: &campaign.CatalogRules{}}, specs: map[string]campaign.Spec{}, readIDs: map[string]bool{},
	}
	f.Configure(t, termKey, f.spec)
	for name, spec := range members {
		f.editMember(name, func(s *campaign.Spec) { *s = spec })
	}
	f.hook.config.Email = delivery.Email{URL: f.inbox.SMTP(), From: sender}
	f.notifier = f.startNotifier(f.hook.config)
	return f
}

// newSection returns a section with one seat and a waitlist, whose title is its course.
func newSection(course string) campaign.Spec {
	return campaign.Spec{Title: course, Capacity: 1, WaitlistSize: 9, Section: campaign.Section{Course: course}}
}

func newLab() campaign.Spec {
	spec := newSection("CS")
	spec.Section.Component, spec.Section.Parent = "lab", "cs"
	return spec
}

func (f *termFixture) editMember(name string, edit func(*campaign.Spec)) {
	spec := f.specs[name]
	edit(&spec)
	spec.Catalog = "term"
	f.specs[name] = spec
	f.Configure(f.t, campaign.Key{Namespace: "default", Name: name}, spec)
}

func (f *termFixture) load(key campaign.Key) *campaign.Campaign {
	c, _, err := f.Ledger.Load(f.t.Context(), key)
	require.NoError(f.t, err)
	return c
}

func (f *termFixture) decide(requests ...campaign.Request) {
	f.t.Helper()
	for _, outcome := range f.commit(f.load(termKey), requests...) {
		require.Empty(f.t, outcome.Refusal)
	}
}

// newChange returns a change that may wait, from names that start with + or -.
func newChange(student string, names ...string) campaign.Request {
	r := newClaimWithEmail(student)
	r.Action, r.Change = campaign.ActionChange, &campaign.Change{Waitlist: true}
	for _, name := range names {
		if name[0] == '+' {
			r.Change.Add = append(r.Change.Add, name[1:])
		} else {
			r.Change.Drop = append(r.Change.Drop, campaign.Drop{Campaign: name[1:]})
		}
	}
	return r
}

func newCart(student string, items ...campaign.CartItem) campaign.Request {
	r := newClaimWithEmail(student)
	r.Action, r.Cart = campaign.ActionPutCart, items
	return r
}

func newCartItem(waitlist bool, names ...string) campaign.CartItem {
	return campaign.CartItem{Choices: [][]string{names}, Waitlist: waitlist}
}

// takeEmails waits for delivery, and returns each recipient's new e-mails, oldest first, as a subject line and the text.
func (f *termFixture) takeEmails() map[string][]string {
	f.t.Helper()
	f.waitUntilDrained("email")
	texts := map[string][]string{}
	for recipient, emails := range readEmails(f.t.(*testing.T), f.inbox) {
		for _, e := range slices.Backward(emails) {
			if f.readIDs[e.ID] {
				continue
			}
			var message struct{ Text string }
			_, body := sendRequest(f.t, auth.Identity{}, http.MethodGet, f.inbox.URL()+"/api/v1/message/"+e.ID, "", "")
			require.NoError(f.t, json.Unmarshal(body, &message))
			student := strings.TrimSuffix(recipient, "@example.edu")
			texts[student], f.readIDs[e.ID] = append(texts[student], e.Subject+"\n"+strings.ReplaceAll(message.Text, "\r", "")), true
		}
	}
	return texts
}

// requireEmails requires one new e-mail for each key of expected, with each of its substrings, and no other.
func (f *termFixture) requireEmails(expected map[string][]string) map[string][]string {
	f.t.Helper()
	texts := f.takeEmails()
	require.Len(f.t, texts, len(expected), texts)
	for student, substrings := range expected {
		require.Len(f.t, texts[student], 1, student)
		for _, substring := range substrings {
			require.Contains(f.t, texts[student][0], substring)
		}
	}
	return texts
}

func (f *termFixture) waitUntilCollected(channel string) {
	testenv.WaitUntil(f.t, func(c *assert.CollectT) {
		assert.Empty(c, testenv.Must(f.Ledger.ListUnreadCampaigns(f.t.Context(), channel)))
	})
}
