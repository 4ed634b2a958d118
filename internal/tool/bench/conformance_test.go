package bench

import (
	"context"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// Each case has a campaign in a namespace of its own, since countClaims filters by namespace.
var (
	largeKey     = campaign.Key{Namespace: "large", Name: "course"}
	smallKey     = campaign.Key{Namespace: "small", Name: "course"}
	duplicateKey = campaign.Key{Namespace: "duplicate", Name: "course"}
	sharedKey    = campaign.Key{Namespace: "shared", Name: "course"}
)

func TestEveryDesignConforms(t *testing.T) {
	for _, d := range listDesigns() {
		if d.name == ceilingName || !d.servesCampaigns {
			continue
		}
		t.Run(d.name, func(t *testing.T) {
			s := newDeployment(t, d, specs{largeKey: {Capacity: 1000}, smallKey: {Capacity: 100}, duplicateKey: {Capacity: 20}, sharedKey: {Capacity: 100}})
			clients := []*load.Client{s.start(t)}

			t.Run("100 claims leave 900 of 1,000 seats", func(t *testing.T) {
				s.requireGrants(t, largeKey, clients, generateRepeatedIDs(0, 100, 1), 100)
				s.requireGrants(t, largeKey, clients, generateRepeatedIDs(100, 1001, 1), 900)
			})
			t.Run("concurrent claims are granted exactly the capacity", func(t *testing.T) {
				s.requireGrants(t, smallKey, clients, generateRepeatedIDs(0, 300, 1), 100)
			})
			t.Run("concurrent duplicate claims get one seat and leak none", func(t *testing.T) {
				first := s.requireGrants(t, duplicateKey, clients, generateRepeatedIDs(0, 20, 8), 20)
				assert.Equal(t, first, s.requireGrants(t, duplicateKey, clients, generateRepeatedIDs(0, 30, 1), 0), "the claims, once sold out")
			})
			t.Run("an unknown campaign is not found", func(t *testing.T) {
				responses := sendClaims(t, campaign.Key{Namespace: "no", Name: "such"}, clients, generateRepeatedIDs(0, 1, 1))
				assert.Equal(t, campaign.NotFound, responses[0].Reason())
			})
			if d.name != "mutex" {
				t.Run("two servers share the seats", func(t *testing.T) {
					s.requireGrants(t, sharedKey, append(clients, s.start(t)), generateRepeatedIDs(0, 150, 2), 100)
				})
			}
		})
	}
}

func TestMutexOversellsOnTwoServers(t *testing.T) {
	found, err := selectByName("design", listDesigns(), []string{"mutex"}, nil, func(d design) string { return d.name })
	require.NoError(t, err)
	s := newDeployment(t, found[0], specs{sharedKey: {Capacity: 1}})
	servers := []*load.Client{s.start(t), s.start(t)}

	// This lock blocks writes but not reads, so both servers read the seat as available.
	lockTransaction, err := s.SQL.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lockTransaction.Rollback(t.Context()) }()
	_, err = lockTransaction.Exec(t.Context(), "LOCK claims IN SHARE MODE")
	require.NoError(t, err)
	statuses := make(chan int, len(servers))
	for i, server := range servers {
		go func() { statuses <- server.Do(newClaimRequest(sharedKey, formatStudentID(i))).Status }()
	}
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Equal(c, 2, s.QueryInt(t, "SELECT count(*) FROM pg_locks WHERE relation = 'claims'::regclass AND NOT granted"))
	})
	require.NoError(t, lockTransaction.Commit(t.Context()))

	assert.Equal(t, []int{http.StatusCreated, http.StatusCreated}, []int{<-statuses, <-statuses})
	stored, err := s.design.countClaims(t.Context(), s.URLs.Postgres, sharedKey.Namespace)
	require.NoError(t, err)
	assert.EqualError(t, stored.checkAgainst(responseCounts{granted: 2, minSeats: 1, maxSeats: 1}, 1), "a campaign of 1 seats has 2 claims")
}

// deployment is a design on stores of its own, with its servers in the test's process.
type deployment struct {
	*testenv.Stack
	design design
	config serverConfig
}

func newDeployment(t *testing.T, d design, campaigns specs) *deployment {
	t.Helper()
	s := &deployment{Stack: testenv.NewWithoutSchema(t), design: d}
	s.config = serverConfig{Stores: s.URLs, Auth: testenv.Auth}
	require.NoError(t, d.install(t.Context(), s.URLs, campaigns))
	if d.startDependencies != nil {
		stop, err := d.startDependencies(&s.config)
		require.NoError(t, err)
		t.Cleanup(stop)
	}
	return s
}

func (s *deployment) start(t *testing.T) *load.Client {
	t.Helper()
	addresses := make(chan net.Addr, 1)
	testenv.RunInBackground(t, func(ctx context.Context) error {
		return s.design.serve(ctx, s.config, func(address net.Addr) { addresses <- address })
	})
	select {
	case address := <-addresses:
		client, err := load.NewClient("http://" + address.String())
		require.NoError(t, err)
		t.Cleanup(client.Close)
		return client
	case <-time.After(testenv.DefaultTimeout):
		t.Fatal("the server did not start")
		return nil
	}
}

// requireGrants sends a claim for each of ids, checks that exactly seats new seats are granted and all other claims are refused as
// SoldOut, and returns the granted claims by student.
func (s *deployment) requireGrants(t *testing.T, key campaign.Key, servers []*load.Client, ids []string, seats int) map[string]httpapi.Claim {
	t.Helper()
	before, err := s.design.countClaims(t.Context(), s.URLs.Postgres, key.Namespace)
	require.NoError(t, err)
	claims, refused, created, hasRetried := map[string]httpapi.Claim{}, map[string]bool{}, 0, false
	for i, response := range sendClaims(t, key, servers, ids) {
		// Retry until the response is a decision.
		if isUndecided(response) {
			hasRetried = true
			testenv.WaitUntil(t, func(c *assert.CollectT) {
				response = servers[0].Do(newClaimRequest(key, ids[i]))
				assert.False(c, isUndecided(response))
			})
		}
		if response.Reason() == campaign.SoldOut {
			refused[ids[i]] = true
			continue
		}
		require.Contains(t, []int{http.StatusCreated, http.StatusOK}, response.Status, "%s %v", response.Body, response.Err)
		if response.Status == http.StatusCreated {
			created++
		}
		actual := response.Claim()
		assert.Equal(t, ids[i], actual.Student)
		assert.Regexp(t, `^[0-9A-Z]{12}$`, actual.Code)
		assert.True(t, actual.Number >= 1 && actual.Number <= int64(before.rows+seats), "number %d", actual.Number)
		if previous, isRepeated := claims[ids[i]]; isRepeated {
			assert.Equal(t, previous, actual)
		}
		claims[ids[i]] = actual
	}
	for id := range refused {
		assert.NotContains(t, claims, id, "a student was both given a seat and refused")
	}
	if !hasRetried {
		assert.Equal(t, seats, created, "responses with status 201")
	}
	if seats > 0 {
		assert.Len(t, claims, seats)
	}
	after, err := s.design.countClaims(t.Context(), s.URLs.Postgres, key.Namespace)
	require.NoError(t, err)
	total := before.rows + seats
	assert.Equal(t, claimCounts{total, total, total, total, total}, after)
	return claims
}

func isUndecided(a load.Response) bool {
	return a.Status == http.StatusAccepted || a.Status == http.StatusServiceUnavailable
}

// generateRepeatedIDs lists each id several times in a row, so that its requests race.
func generateRepeatedIDs(from, to, times int) (ids []string) {
	for i := from * times; i < to*times; i++ {
		ids = append(ids, formatStudentID(i/times))
	}
	return ids
}

func newClaimRequest(key campaign.Key, student string) load.Request {
	return testenv.NewClaimRequests(key, []string{student})[0]
}

func sendClaims(t *testing.T, key campaign.Key, servers []*load.Client, ids []string) []load.Response {
	return (&load.Generator{Clients: servers, Connections: 16, Requests: testenv.NewClaimRequests(key, ids)}).Run(t.Context()).Responses
}
