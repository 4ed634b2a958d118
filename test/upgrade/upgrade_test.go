package upgrade

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/testenv"
)

// The subtests share one installation and run in order: those that read come before those that write.
func TestStoredDataIsUnchanged(t *testing.T) {
	t.Parallel()
	i := startInstallation(t)
	t.Run("responses", i.testResponses)
	t.Run("statuses", i.testStatuses)
	t.Run("verify", i.testVerify)
	t.Run("undelivered messages", i.testUndeliveredMessages)
	t.Run("held draw", i.testHeldDraw)
	t.Run("pending draw", i.testPendingDraw)
	t.Run("promotion order", i.testPromotionOrder)
	t.Run("redemption retry", i.testRedemptionRetry)
	t.Run("device", func(t *testing.T) { i.assertDeviceIsDeleted(t, "holder", "push-holder") })
	t.Run("Kafka records", i.testKafkaRecords)
	t.Run("samples", i.testSamples)
	t.Run("curl lines", i.testCurlLines)
	t.Run("verify after writes", i.testVerify)
}

func (i *installation) testResponses(t *testing.T) {
	for _, read := range readFixtureLines[Exchange](t, ReadsFile) {
		expected := decodeJSON[any](t, read.Response)
		if fields, ok := expected.(map[string]any); ok {
			delete(fields, "serverTime")
			if read.Request.Path == CampaignPath("expired") {
				// This campaign closes; see TestCurrentRulesApplyToStoredData.
				delete(fields, "phase")
				delete(fields, "prospect")
			}
		}
		actual := decodeJSON[any](t, i.send(t, read.Status, read.Request))
		assert.Empty(t, findDifferences("", expected, actual), "GET %s as %+q", read.Request.Path, read.Request.Caller.ID)
	}
}

func (i *installation) testStatuses(t *testing.T) {
	expected := decodeJSON[objectList](t, readFixture(t, ObjectsFile)).getStatuses()
	delete(expected["expired"], "phase") // See TestCurrentRulesApplyToStoredData.
	actual := i.listCampaigns(t).getStatuses()
	for name, status := range expected {
		delete(status, "conditions")
		delete(status, "observedGeneration")
		assert.Empty(t, findDifferences(name, status, actual[name]))
	}
}

func (i *installation) testVerify(t *testing.T) {
	for name := range decodeJSON[objectList](t, readFixture(t, ObjectsFile)).getStatuses() {
		if name != "duplicates" { // See TestCurrentRulesApplyToStoredData.
			assert.Empty(t, i.verifyRecords(t, name), name)
		}
	}
}

func (i *installation) testUndeliveredMessages(t *testing.T) {
	inbox, err := localstack.StartInbox(t.Context(), t.TempDir(), t.Output())
	require.NoError(t, err)
	t.Cleanup(inbox.Kill)
	webhookURL, webhookBodies := startWebhook(t)
	i.stack.StartNotifier(t, delivery.Config{
		Email:   delivery.Email{URL: inbox.SMTP(), From: "seats@example.edu"},
		Webhook: delivery.Webhook{URL: webhookURL, Secret: testenv.WebhookSecret},
	})
	waitUntil(t, func(c *assert.CollectT) {
		var expectedEmails []email
		webhookCount := 0
		for _, m := range i.undelivered {
			switch m.Channel {
			case "email":
				expectedEmails = append(expectedEmails, email{m.ID + "@example.edu", []address{{m.Email}}})
			case "webhook":
				webhookCount++
				body, ok := webhookBodies.Load(m.ID)
				require.True(c, ok, "no webhook for %+v", m)
				payload := decodeJSON[struct {
					ID, Type string
					Data     struct{ Student string }
				}](c, body.([]byte))
				assert.Equal(c, m.ID, payload.ID)
				assert.Contains(c, []string{"claim." + m.Kind, "campaign." + m.Kind}, payload.Type)
				assert.Equal(c, m.Student, payload.Data.Student)
			}
		}
		assert.NotZero(c, webhookCount)
		assert.NotEmpty(c, expectedEmails)
		assert.ElementsMatch(c, expectedEmails, listEmails(c, inbox))
	})
}

type address struct{ Address string }

type email struct {
	MessageID string
	To        []address
}

func listEmails(t require.TestingT, inbox *localstack.Inbox) []email {
	response, err := http.Get(inbox.URL() + "/api/v1/messages")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return decodeJSON[struct{ Messages []email }](t, body).Messages
}

// replayDraw does what replay.py in docs/rules.md does, and returns the students by rank.
func (i *installation) replayDraw(t require.TestingT, name string) []string {
	response := i.send(t, http.StatusOK, Request{Caller: Registrar, Method: http.MethodGet, Path: CampaignPath(name)})
	draw := decodeJSON[struct {
		Draw struct{ Seed, SeedHash string }
	}](t, response).Draw
	require.Equal(t, draw.SeedHash, fmt.Sprintf("%x", sha256.Sum256([]byte(draw.Seed))))
	computeDigest := func(claim Claim) []byte {
		mac := hmac.New(sha256.New, []byte(draw.Seed))
		mac.Write([]byte(claim.Student))
		return mac.Sum(nil)
	}
	drawn := slices.DeleteFunc(i.exportClaims(t, name), func(claim Claim) bool { return !claim.Drawn })
	slices.SortFunc(drawn, func(a, b Claim) int { return bytes.Compare(computeDigest(a), computeDigest(b)) })
	return listStudents(drawn)
}

// sortByOutcome returns the students of the seats by number, then of the waiters by position, then of the refusals.
func sortByOutcome(claims []Claim) []string {
	states := []string{"granted", "waitlisted", "refused"}
	return listStudents(slices.SortedFunc(slices.Values(claims), func(a, b Claim) int {
		return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), a.Number-b.Number, a.Position-b.Position)
	}))
}

func listStudents(claims []Claim) (students []string) {
	for _, claim := range claims {
		students = append(students, claim.Student)
	}
	return students
}

func (i *installation) testHeldDraw(t *testing.T) {
	assert.Equal(t, sortByOutcome(readStoredExport(t, "draw-held")), i.replayDraw(t, "draw-held"))
}

func (i *installation) testPendingDraw(t *testing.T) {
	i.patchSpec(t, "draw-pending", fmt.Sprintf(`{"draw":{"at":%q}}`, time.Now().UTC().Format(time.RFC3339Nano)))
	entrantCount := len(readStoredExport(t, "draw-pending"))
	waitUntil(t, func(c *assert.CollectT) {
		ranking := i.replayDraw(c, "draw-pending")
		require.Len(c, ranking, entrantCount)
		assert.Equal(c, sortByOutcome(i.exportClaims(c, "draw-pending")), ranking)
	})
}

func (i *installation) testPromotionOrder(t *testing.T) {
	// The released binary put each enrollment at the head of the waitlist.
	i.assertPromotionOrder(t, "enrolled", "holder", "enrolled-2", "enrolled-1", "waiter-1", "waiter-2")
	// A reserved seat goes to the pool's first waiter, and a general seat to the first of all.
	i.assertPromotionOrder(t, "pools", "senior-1", "senior-2")
	i.assertPromotionOrder(t, "pools", "junior-2", "junior-4", "junior-5")
	ranking := sortByOutcome(readStoredExport(t, "draw-held"))
	i.assertPromotionOrder(t, "draw-held", ranking[0], ranking[3:7]...)
}

func (i *installation) testRedemptionRetry(t *testing.T) {
	for _, first := range readFixtureLines[Exchange](t, RetriesFile) {
		response := i.send(t, first.Status, first.Request)
		assert.Empty(t, findDifferences("", decodeJSON[any](t, first.Response), decodeJSON[any](t, response)))
		first.Request.IdempotencyKey = "another-receipt"
		i.send(t, http.StatusConflict, first.Request)
	}
}

// assertDeviceIsDeleted checks that the device with pushToken exists, and that student owns it.
func (i *installation) assertDeviceIsDeleted(t *testing.T, student, pushToken string) {
	t.Helper()
	const query = `SELECT count(*) FROM firstcome.devices WHERE token = $1`
	require.Equal(t, 1, i.stack.QueryInt(t, query, pushToken))
	i.send(t, http.StatusNoContent, Request{Caller: Caller{ID: student}, Method: http.MethodDelete, Path: "/v1/devices/phone"})
	assert.Zero(t, i.stack.QueryInt(t, query, pushToken))
}

func (i *installation) testKafkaRecords(t *testing.T) {
	producer := testenv.Must(kgo.NewClient(kgo.SeedBrokers(i.kafkaAddress), kgo.DefaultProduceTopic(ClaimsTopic)))
	defer producer.Close()
	for _, record := range readFixtureLines[KafkaRecord](t, RecordsFile) {
		require.NoError(t, producer.ProduceSync(t.Context(), kgo.KeyStringRecord(record.Key, record.Value)).FirstErr())
	}
	waitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, 2, i.getClaim(c, "queued", "pending-1").Number)
		assert.Equal(c, 1, i.getClaim(c, "queued", JoseNFD).Position)
		assert.Equal(c, 2, i.getClaim(c, "queued", "pending-2").Position)
	})
}

// The samples' only date that is not in a comment is in 2099.
func (i *installation) testSamples(t *testing.T) {
	i.runKubectl(t, "apply", "-f", filepath.Join(fixtureDirectory, "samples"))
	i.waitUntilReady(t)
}
