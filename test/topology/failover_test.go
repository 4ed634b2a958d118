package topology

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

// gateRecoveryTimeout bounds the time from a failover until the gate is in use. It is
// well under the minute after which go-redis would reload the topology by itself.
const gateRecoveryTimeout = 20 * time.Second

func TestClusterLosesGateMasterUnderLoad(t *testing.T) {
	// A paused master refuses no connection, like one whose host is unreachable.
	for name, injectFault := range map[string]func(*node){"killed": (*node).Kill, "frozen": (*node).Pause} {
		t.Run(name, func(t *testing.T) {
			cert := newCertificate(t, t.TempDir())
			masters := startCluster(t, cert)
			master, replica := masters[0], addReplica(t, cert, masters[:])
			// The URL names only the node that will be lost.
			s := newFixture(t, store.URLs{Redis: formatTLSURL(dataPassword, master.tlsPort, cert, url.Values{"cluster": {"true"}})})
			key := findKeyOnNode(t, master, "lecture")
			s.Configure(t, key, campaign.Spec{Capacity: seatCount, WaitlistSize: 3})

			stop := s.startChurn(key)
			s.waitForGateProgress(key, master, testenv.DefaultTimeout)
			injectFault(master)
			testenv.WaitUntil(t, func(c *assert.CollectT) {
				assert.Contains(c, replica.admin.Info(t.Context(), "replication").Val(), "role:master")
			})
			s.waitForGateProgress(key, replica, gateRecoveryTimeout)
			history := stop()

			require.NoError(t, history.ReadRecords(t.Context(), s.Ledger, key))
			assert.Empty(t, history.Check())
			testenv.WaitUntil(t, func(c *assert.CollectT) {
				report, err := verify.CheckCampaign(t.Context(), s.Ledger, s.Gate, key)
				require.NoError(c, err)
				assert.Equal(c, "agrees", report.Gate, report.Problems)
			})
			s.runScenario(findKeyOnNode(t, replica, "after"))
		})
	}
}

// addReplica gives the first master a replica, and returns once the others would soon elect it.
func addReplica(t *testing.T, cert certificate, masters []*node) *node {
	t.Helper()
	replica := joinCluster(t, cert, masters)
	id := testenv.Must(masters[0].admin.ClusterMyID(t.Context()).Result())
	for _, n := range append(masters, replica) {
		require.NoError(t, n.admin.ConfigSet(t.Context(), "cluster-node-timeout", "1000").Err())
	}
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.NoError(c, replica.admin.ClusterReplicate(t.Context(), id).Err()) })
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		assert.Contains(c, replica.admin.Info(t.Context(), "replication").Val(), "master_link_status:up")
		assert.Contains(c, replica.admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		for _, n := range masters {
			assert.NotEmpty(c, n.admin.Do(t.Context(), "CLUSTER", "REPLICAS", id).Val())
		}
	})
	return replica
}

// startChurn has students claim and cancel until it is stopped. Each request must be decided, and each issuer stay ready.
func (s *fixture) startChurn(key campaign.Key) (stop func() *verify.History) {
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	var operationsByClient [8][]verify.Operation
	for n := range operationsByClient {
		issuer := s.issuers[n%len(s.issuers)]
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				request, method := campaign.Request{Action: campaign.ActionClaim, Student: fmt.Sprint("s", rand.N(2*seatCount))}, http.MethodPut
				if rand.N(4) == 0 {
					request.Action, method = campaign.ActionCancel, http.MethodDelete
				}
				start := time.Now()
				response := issuer.SendClaimRequest(method, key, request.Student)
				op := testenv.NewOperation(request, start, response)
				operationsByClient[n] = append(operationsByClient[n], op)
				ready := issuer.Do(load.Request{Method: http.MethodGet, Path: "/readyz"})
				if !assert.False(s, op.Unknown, "%+v", response) || !assert.Equal(s, http.StatusOK, ready.Status, "%+v", ready) {
					return
				}
			}
		})
	}
	s.Cleanup(running.Wait)
	return func() *verify.History {
		cancel()
		running.Wait()
		history := &verify.History{}
		for _, operations := range operationsByClient {
			history.Operations = append(history.Operations, operations...)
		}
		return history
	}
}

// waitForGateProgress waits until every issuer calls Redis, and the node's copy of the gate has passed the ledger's current revision.
func (s *fixture) waitForGateProgress(key campaign.Key, n *node, timeout time.Duration) {
	s.Helper()
	current, _, err := s.Ledger.Load(s.Context(), key)
	require.NoError(s, err)
	require.EventuallyWithT(s, func(c *assert.CollectT) {
		seq, err := n.admin.HGet(s.Context(), gate.FormatKey(key), "revision").Int64()
		require.NoError(c, err)
		assert.Greater(c, seq, current.Revision.Seq+2*seatCount)
		for _, issuer := range s.issuers {
			assert.Equal(c, 1, issuer.ReadMetric(s, "firstcome_gate_up"))
		}
	}, timeout, 20*time.Millisecond)
}
