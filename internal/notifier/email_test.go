package notifier_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const sender = "Registrar <seats@example.edu>"

type email struct {
	ID, MessageID, Subject, Snippet string
	To                              []struct{ Address string }
}

func startInbox(t testing.TB, args ...string) *localstack.Inbox {
	t.Helper()
	inbox, err := localstack.StartInbox(t.Context(), t.TempDir(), nil, args...)
	require.NoError(t, err)
	t.Cleanup(inbox.Kill)
	return inbox
}

// readEmails returns the messages of inbox by recipient, newest first.
func readEmails(t *testing.T, inbox *localstack.Inbox) map[string][]email {
	t.Helper()
	var list struct{ Messages []email }
	_, body := sendRequest(t, auth.Identity{}, http.MethodGet, inbox.URL()+"/api/v1/messages", "", "")
	require.NoError(t, json.Unmarshal(body, &list))
	byRecipient := map[string][]email{}
	for _, l := range list.Messages {
		byRecipient[l.To[0].Address] = append(byRecipient[l.To[0].Address], l)
	}
	return byRecipient
}

func newClaimWithEmail(student string) campaign.Request {
	r := newClaim(student)
	r.Contact.Email = student + "@example.edu"
	return r
}

func newClaimsWithEmail(count int) (requests []campaign.Request) {
	for _, student := range testenv.GenerateStudents("s", count) {
		requests = append(requests, newClaimWithEmail(student))
	}
	return requests
}

func TestEmailIsInTheStudentsLanguageAndABadAddressBlocksNobody(t *testing.T) {
	f, inbox := newFixture(t), startInbox(t, "--smtp-allowed-recipients", `@example\.edu$`)
	c, issuer := f.createCampaign(9), f.StartIssuer(t)
	n := f.startNotifier(delivery.Config{Email: delivery.Email{URL: inbox.SMTP(), From: sender}})
	sendClaim := func(identity auth.Identity, acceptLanguage string) {
		status, _ := sendRequest(t, identity, http.MethodPut, issuer.URL+load.ClaimPath(campaignKey), "", acceptLanguage)
		require.Equal(t, http.StatusCreated, status)
	}
	sendClaim(auth.Identity{Student: "refused", Email: "nobody@example.org"}, "")
	sendClaim(auth.Identity{Student: "unfit", Email: "a@example.edu\r\nBcc: b@example.edu", Language: "k\x00o"}, "")
	sendClaim(auth.Identity{Student: "locale", Email: "locale@example.edu", Language: "ko-KR"}, "en")
	sendClaim(auth.Identity{Student: "browser", Email: "browser@example.edu"}, "ko;q=0.9"+strings.Repeat(",fr;q=0.1", 50))
	invalid := newClaim("unfit too")
	invalid.Contact = campaign.Contact{Email: "\x00", Language: "\xff"}
	code := f.commit(c, newClaim("none"), newClaimWithEmail("plain"), invalid, newClaimWithEmail("back"), newCancel("back"), newStaffRequest(campaign.ActionEnroll, "back"))[1].Claim.Code

	f.waitUntilDrained("email")
	n.waitForMetric("notification_attempts_total", "email dropped", 1)
	actual := readEmails(t, inbox)
	require.Len(t, actual, 4)
	assert.Equal(t, "신청이 확정되었습니다: AI lecture", actual["locale@example.edu"][0].Subject)
	assert.Equal(t, "신청이 확정되었습니다: AI lecture", actual["browser@example.edu"][0].Subject)
	require.Len(t, actual["back@example.edu"], 1)
	assert.Equal(t, "You have a seat: AI lecture", actual["back@example.edu"][0].Subject, "a seat from staff is sent to the earlier claim's address")
	plain := actual["plain@example.edu"][0]
	assert.Equal(t, "You have a seat: AI lecture", plain.Subject)
	assert.Contains(t, plain.Snippet, code)
	assert.Contains(t, plain.Snippet, "https://seats.example.edu/c/default/lecture")
	assert.Regexp(t, `^msg_\w+@example\.edu$`, plain.MessageID)
}

func TestEmailWaitsForAServerThatIsDown(t *testing.T) {
	f, inbox := newFixture(t), startInbox(t)
	c := f.createCampaign(1)
	n := f.startNotifier(delivery.Config{Email: delivery.Email{URL: inbox.SMTP(), From: sender}})
	inbox.Kill()
	f.commit(c, newClaimWithEmail("a"))
	n.waitForMetric("notification_attempts_total", "email failed", 2)
	require.NoError(t, inbox.Restart(t.Context()))
	f.waitUntilDrained("email")
	assert.Len(t, readEmails(t, inbox)["a@example.edu"], 1)
}

// startCountingProxy starts a TCP proxy to upstream that counts its connections in count.
func startCountingProxy(t *testing.T, upstream string, count *atomic.Int32) (address string) {
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	copyStream := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			count.Add(1)
			if server, err := net.Dial("tcp", upstream); assert.NoError(t, err) {
				go copyStream(server, client)
				go copyStream(client, server)
			}
		}
	}()
	return listener.Addr().String()
}

func TestEmailReusesConnectionsAndReplacesClosedOnes(t *testing.T) {
	const students = 40
	var connections atomic.Int32
	f, inbox := newFixture(t), startInbox(t)
	c := f.createCampaign(students + 1)
	n := f.startNotifier(delivery.Config{Email: delivery.Email{URL: "smtp://" + startCountingProxy(t, inbox.Addr(), &connections) + "?tls=off", From: sender}})
	f.commit(c, newClaimsWithEmail(students)...)
	f.waitUntilDrained("email")
	assert.Less(t, connections.Load(), int32(students))

	inbox.Kill()
	require.NoError(t, inbox.Restart(t.Context()))
	f.commit(c, newClaimWithEmail("late"))
	f.waitUntilDrained("email")
	assert.Len(t, readEmails(t, inbox), students+1)
	assert.Zero(t, n.readMetric("notification_attempts_total", "email failed"))
}

func TestAnSMTPErrorWithoutAnAddressStatusIsRetried(t *testing.T) {
	// A bare 550 is how some servers refuse to relay.
	f, inbox := newFixture(t), startInbox(t, "--enable-chaos", "--chaos-triggers", "Recipient:550:100")
	c := f.createCampaign(1)
	n := f.startNotifier(delivery.Config{Email: delivery.Email{URL: inbox.SMTP(), From: sender}})
	f.commit(c, newClaimWithEmail("a"))
	n.waitForMetric("notification_attempts_total", "email failed", 1)
	status, _ := sendRequest(t, auth.Identity{}, http.MethodPut, inbox.URL()+"/api/v1/chaos", "{}", "")
	require.Equal(t, http.StatusOK, status)
	f.waitUntilDrained("email")
	assert.Len(t, readEmails(t, inbox)["a@example.edu"], 1)
}

func TestEmailDropsMessagesOverMaxAge(t *testing.T) {
	f, inbox, hook := newFixture(t), startInbox(t), startReceiver(t, nil)
	hook.config.Email = delivery.Email{URL: inbox.SMTP(), From: sender}
	c := f.createCampaign(2)
	f.startNotifier(hook.config).stop()
	f.commit(c, newClaimWithEmail("old"))
	f.exec(`UPDATE firstcome.events SET at = at - interval '73 hours'`)
	f.commit(c, newClaimWithEmail("new"))
	f.startNotifier(hook.config).waitForMetric("notification_attempts_total", "email dropped", 1)
	f.waitUntilDrained("email")
	f.waitUntilDrained("webhook")
	assert.Equal(t, []string{"new@example.edu"}, slices.Collect(maps.Keys(readEmails(t, inbox))))
	assert.Equal(t, map[string][]string{"old": granted, "new": granted}, hook.groupTypesByStudent(), "a webhook gets every event")
}

func TestEmailAuthenticatesOverTLS(t *testing.T) {
	// httptest has a certificate for loopback.
	tlsServer := httptest.NewTLSServer(nil)
	tlsServer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(tlsServer.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	writeTempFile := func(content []byte) string {
		file := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(file, content, 0o600))
		return file
	}
	certFile := writeTempFile(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw}))
	keyFile, users := writeTempFile(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), writeTempFile([]byte("user:password\n"))
	for scheme, requirement := range map[string]string{"smtp": "--smtp-require-starttls", "smtps": "--smtp-require-tls"} {
		t.Run(scheme, func(t *testing.T) {
			f := newFixture(t)
			inbox := startInbox(t, "--smtp-tls-cert", certFile, "--smtp-tls-key", keyFile, "--smtp-auth-file", users, requirement)
			c := f.createCampaign(1)
			f.startNotifier(delivery.Config{Email: delivery.Email{URL: scheme + "://user:password@" + inbox.Addr() + "?ca_file=" + certFile, From: sender}})
			f.commit(c, newClaimWithEmail("a"))
			f.waitUntilDrained("email")
			assert.Len(t, readEmails(t, inbox)["a@example.edu"], 1)
		})
	}
}
