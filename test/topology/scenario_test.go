// Package topology runs one scenario on each store topology that the docs name.
package topology

import (
	"log/slog"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const (
	seatCount    = 20
	studentCount = 200
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	testenv.Main(m.Run)
}

// fixture is two issuers on one set of stores.
type fixture struct {
	*testing.T
	*testenv.Stack
	issuers [2]*testenv.Issuer
}

// newFixture uses the default test store for each empty field of urls.
func newFixture(t *testing.T, urls store.URLs) *fixture {
	t.Helper()
	defaults := testenv.NewWithoutSchema(t)
	if urls.Postgres == "" {
		urls.Postgres = defaults.URLs.Postgres
	}
	if urls.Redis == "" {
		urls.Redis = defaults.URLs.Redis
	}
	stores, err := urls.Open()
	require.NoError(t, err)
	t.Cleanup(stores.Close)
	// Replicas start together, so their first migrations race.
	var migrating sync.WaitGroup
	for range 3 {
		migrating.Go(func() { assert.NoError(t, stores.Ledger.Migrate(t.Context())) })
	}
	migrating.Wait()
	s := &fixture{T: t, Stack: &testenv.Stack{URLs: urls, Stores: stores}}
	for i := range s.issuers {
		s.issuers[i] = s.StartIssuer(t)
	}
	return s
}

func newKey(name string) campaign.Key { return campaign.Key{Namespace: "default", Name: name} }

// runScenario runs new campaigns through a sell-out, late claims, a cancellation and a deleted gate.
func (s *fixture) runScenario(keys ...campaign.Key) {
	s.Helper()
	for _, key := range keys {
		s.Configure(s, key, campaign.Spec{Capacity: seatCount, Listed: true})
	}
	s.waitForGates(keys, 0)

	first := s.sendClaims(keys, "early")
	require.Equal(s, map[int]int{http.StatusCreated: seatCount * len(keys), http.StatusConflict: (studentCount - seatCount) * len(keys)}, first.CountStatuses())
	s.waitForGates(keys, seatCount)

	// The responses would be the same without Redis, so only this shows that it is
	// used. A busy machine may make a round trip time out, hence more than one try.
	testenv.WaitUntil(s, func(c *assert.CollectT) {
		before := s.countLedgerRequests()
		assert.Equal(s, map[int]int{http.StatusConflict: studentCount * len(keys)}, s.sendClaims(keys, "late").CountStatuses())
		assert.Less(c, s.countLedgerRequests()-before, studentCount/20, "requests that got past the gate")
	})

	for i, response := range first.Responses {
		if claim := response.Claim(); claim.Number == 1 {
			s.transferSeat(keys[i%len(keys)], claim.Student, claim.Code)
		}
	}
	s.waitForGates(keys, seatCount)
	listed := s.issuers[0].Do(load.Request{Method: http.MethodGet, Path: "/v1/campaigns", Token: testenv.SignToken("reader")})
	for _, key := range keys {
		assert.Contains(s, listed.Body, key.Name)
		testenv.WaitUntil(s, func(c *assert.CollectT) { assert.NoError(c, s.Gate.Delete(s.Context(), key)) })
	}
	s.waitForGates(keys, seatCount)
}

// sendClaims interleaves the campaigns, so that each batch spans them.
func (s *fixture) sendClaims(keys []campaign.Key, studentPrefix string) load.Result {
	var requests []load.Request
	for _, student := range testenv.GenerateStudents(studentPrefix, studentCount) {
		for _, key := range keys {
			requests = append(requests, testenv.NewClaimRequests(key, []string{student})...)
		}
	}
	return testenv.SendConcurrently(s.Context(), 32, requests, s.issuers[:]...)
}

// transferSeat cancels the claim of holder, and has another student claim the seat.
func (s *fixture) transferSeat(key campaign.Key, holder, code string) {
	s.Helper()
	assert.Equal(s, code, s.issuers[0].SendClaimRequest(http.MethodPut, key, holder).Claim().Code)
	assert.Equal(s, code, s.issuers[1].SendClaimRequest(http.MethodGet, key, holder).Claim().Code)
	assert.Equal(s, http.StatusNoContent, s.issuers[0].SendClaimRequest(http.MethodDelete, key, holder).Status)
	assert.Equal(s, http.StatusCreated, s.issuers[1].SendClaimRequest(http.MethodPut, key, "successor").Status)
	assert.Equal(s, campaign.SoldOut, s.issuers[0].SendClaimRequest(http.MethodPut, key, holder).Reason())
}

func (s *fixture) countLedgerRequests() (n int) {
	for _, issuer := range s.issuers {
		n += issuer.ReadMetric(s, "firstcome_ledger_requests_total")
	}
	return n
}

// waitForGates waits until the issuers have brought each gate to the ledger's revision.
func (s *fixture) waitForGates(keys []campaign.Key, issued int) {
	s.Helper()
	for _, key := range keys {
		testenv.WaitUntil(s, func(c *assert.CollectT) {
			// An issuer checks a gate only when its campaign is in use.
			for _, issuer := range s.issuers {
				assert.Equal(c, campaign.NoClaim, issuer.SendClaimRequest(http.MethodGet, key, "reader").Reason())
			}
			current, _, err := s.Ledger.Load(s.Context(), key)
			require.NoError(c, err)
			contents, err := s.Gate.ReadOne(s.Context(), key)
			require.NoError(c, err)
			assert.Equal(c, []any{current.Revision, seatCount, issued}, []any{contents.Revision, contents.Capacity, contents.Issued})
		})
	}
}
