package issuer_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// streamClient keeps the last of each event on a stream.
type streamClient struct {
	status int
	ended  chan struct{}

	mu         sync.Mutex
	campaign   httpapi.Campaign
	claim      *httpapi.Claim
	eventCount int
}

func openStream(t *testing.T, i *testenv.Issuer, key campaign.Key, student string) *streamClient {
	t.Helper()
	response, err := testenv.OpenStream(t.Context(), i.URL, key, testenv.SignToken(student)) //nolint:bodyclose // The goroutine closes it.
	require.NoError(t, err)
	client := &streamClient{status: response.StatusCode, ended: make(chan struct{})}
	go func() {
		defer close(client.ended)
		defer response.Body.Close()
		assert.NoError(t, testenv.ReadStream(response.Body, func(c httpapi.Campaign) {
			client.mu.Lock()
			defer client.mu.Unlock()
			client.campaign, client.eventCount = c, client.eventCount+1
		}, func(c *httpapi.Claim) {
			client.mu.Lock()
			defer client.mu.Unlock()
			client.claim, client.eventCount = c, client.eventCount+1
		}))
	}()
	return client
}

func (client *streamClient) waitUntil(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		client.mu.Lock()
		defer client.mu.Unlock()
		check(c)
	})
}

func (client *streamClient) waitForClaim(t *testing.T, state campaign.ClaimState, position int) {
	t.Helper()
	client.waitUntil(t, func(c *assert.CollectT) {
		require.NotNil(c, client.claim)
		assert.Equal(c, fmt.Sprint(state, position), fmt.Sprint(client.claim.State, client.claim.Position))
	})
}

func TestAStreamShowsWhatAnotherIssuerCommits(t *testing.T) {
	stack := testenv.New(t)
	spec := campaign.Spec{Capacity: 1, WaitlistSize: 5}
	stack.Configure(t, lecture, spec)
	claiming, streaming := stack.StartIssuer(t), stack.StartIssuer(t)
	client := openStream(t, streaming, lecture, "d")
	client.waitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, 2, client.eventCount)
		assert.Equal(c, 1, client.campaign.Remaining)
		assert.Nil(c, client.claim)
	})

	for _, student := range []string{"a", "b", "c", "d", "e"} {
		claiming.SendClaimRequest(http.MethodPut, lecture, student)
	}
	client.waitForClaim(t, campaign.Waitlisted, 3)

	// Only waiters ahead change the waitlist position, without a read of the claim.
	reads := streaming.ReadMetric(t, "firstcome_ledger_requests_total")
	for _, student := range []string{"e", "c", "a"} {
		claiming.SendClaimRequest(http.MethodDelete, lecture, student)
	}
	client.waitForClaim(t, campaign.Waitlisted, 1)
	_, err := stack.Ledger.Edit(t.Context(), stack.Configure(t, lecture, spec), "", func(tx *campaign.Transaction) {
		tx.Decide(campaign.Request{Action: campaign.ActionEnroll, Student: "guest", Staff: &campaign.StaffRequest{CallerID: "dean", Note: "invited"}})
	})
	require.NoError(t, err)
	client.waitForClaim(t, campaign.Waitlisted, 2)
	assert.Equal(t, reads, streaming.ReadMetric(t, "firstcome_ledger_requests_total"))

	spec.Capacity = 10
	stack.Configure(t, lecture, spec)
	client.waitForClaim(t, campaign.Granted, 0)
	code := claiming.SendClaimRequest(http.MethodGet, lecture, "d").Claim().Code
	client.waitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, code, client.claim.Code)
		assert.Equal(c, 7, client.campaign.Remaining)
	})

	streaming.Stop()
	<-client.ended
}

func TestStreamsConvergeToTheLedgerStateAfterChurn(t *testing.T) {
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 20, WaitlistSize: 200})
	i := stack.StartIssuer(t)
	// Half of the changes share their batches with the streams' reads.
	other := stack.StartIssuer(t)
	var requests []load.Request
	const studentCount = 100
	for n := range 1500 {
		method := []string{http.MethodPut, http.MethodPut, http.MethodDelete}[n%3]
		requests = append(requests, load.Request{Method: method, Path: load.ClaimPath(lecture), Token: testenv.SignToken(fmt.Sprint(n * 37 % studentCount))})
	}
	var churn sync.WaitGroup
	churn.Go(func() { testenv.SendConcurrently(t.Context(), 16, requests, i, other) })
	var clients []*streamClient
	for n := range studentCount {
		clients = append(clients, openStream(t, i, lecture, fmt.Sprint(n)))
	}
	churn.Wait()

	for n, client := range clients {
		claim := i.SendClaimRequest(http.MethodGet, lecture, fmt.Sprint(n)).Claim()
		client.waitUntil(t, func(c *assert.CollectT) { assert.Equal(c, &claim, client.claim) })
	}
}

func TestStreamsAreBoundedAndEndWithTheirCampaign(t *testing.T) {
	stack := testenv.New(t)
	c := stack.Configure(t, lecture, campaign.Spec{Capacity: 1})
	i := stack.StartIssuer(t)
	assert.Equal(t, http.StatusNotFound, openStream(t, i, campaign.Key{Namespace: "no", Name: "such"}, "a").status)
	for range 16 {
		require.Equal(t, http.StatusOK, openStream(t, i, lecture, "a").status)
	}
	assert.Equal(t, http.StatusServiceUnavailable, openStream(t, i, lecture, "a").status)
	other := openStream(t, i, lecture, "b")
	assert.Equal(t, http.StatusOK, other.status)

	_, err := stack.Ledger.Edit(t.Context(), c, "deleted", (*campaign.Transaction).Erase)
	require.NoError(t, err)

	<-other.ended
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, i.ReadMetric(t, "firstcome_streams")) })
}

func TestAClientThatDisconnectsFreesItsStreamAndItsConnection(t *testing.T) {
	const maxConnections = 6
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 1})
	i := stack.StartIssuer(t, func(c *issuer.Config) { c.MaxConnections = maxConnections })
	for range 2 * maxConnections {
		// The stream is closed as the subtest ends.
		t.Run("connection", func(t *testing.T) { require.Equal(t, http.StatusOK, openStream(t, i, lecture, "a").status) })
		testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Zero(c, i.ReadMetric(t, "firstcome_streams")) })
	}
}

func TestEveryStreamOfALargeSubscriberSetGetsTheLastCounts(t *testing.T) {
	stack := testenv.New(t)
	stack.Configure(t, lecture, campaign.Spec{Capacity: 2})
	i := stack.StartIssuer(t)
	var clients []*streamClient
	for n := range 600 {
		clients = append(clients, openStream(t, i, lecture, fmt.Sprint(n)))
	}
	for taken, student := range []string{"a", "b"} {
		i.SendClaimRequest(http.MethodPut, lecture, student)
		clients[0].waitUntil(t, func(c *assert.CollectT) { assert.Equal(c, 1-taken, clients[0].campaign.Remaining) })
	}
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		for _, client := range clients {
			client.mu.Lock()
			assert.Zero(c, client.campaign.Remaining)
			client.mu.Unlock()
		}
	})
}
