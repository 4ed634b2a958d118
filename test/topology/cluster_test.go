package topology

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/store"
	"github.com/firstcome/firstcome/internal/store/gate"
	"github.com/firstcome/firstcome/internal/testenv"
)

const slotCount = 16384

// joinCluster starts a node without slots, and introduces it to the others.
func joinCluster(t *testing.T, cert certificate, others []*node) *node {
	t.Helper()
	busPort := findFreePort(t)
	n := startNode(t, cert, localstack.RedisOptions{Args: []string{
		"--cluster-enabled", "yes", "--tls-cluster", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1",
	}})
	for _, other := range others {
		require.NoError(t, other.admin.Do(t.Context(), "CLUSTER", "MEET", "127.0.0.1", n.tlsPort, busPort).Err())
	}
	return n
}

func startCluster(t *testing.T, cert certificate) (nodes [3]*node) {
	t.Helper()
	for i := range nodes {
		nodes[i] = joinCluster(t, cert, nodes[:i])
		require.NoError(t, nodes[i].admin.ClusterAddSlotsRange(t.Context(), i*slotCount/len(nodes), (i+1)*slotCount/len(nodes)-1).Err())
	}
	testenv.WaitUntil(t, func(c *assert.CollectT) {
		for _, n := range nodes {
			assert.Contains(c, n.admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		}
	})
	return nodes
}

// findKeyOnNode finds a campaign name whose gate is on the node.
func findKeyOnNode(t *testing.T, n *node, prefix string) campaign.Key {
	t.Helper()
	for i := range 100 {
		// The other nodes reply MOVED.
		if key := newKey(fmt.Sprint(prefix, "-", i)); n.admin.Exists(t.Context(), gate.FormatKey(key)).Err() == nil {
			return key
		}
	}
	require.FailNow(t, "the node serves none of the names")
	return campaign.Key{}
}

func TestAClusterWithACampaignOnEachMaster(t *testing.T) {
	cert := newCertificate(t, t.TempDir())
	nodes := startCluster(t, cert)
	address := formatTLSURL(dataPassword, nodes[0].tlsPort, cert, url.Values{"cluster": {"true"}, "addr": {"127.0.0.1:" + nodes[1].tlsPort}})
	requireUntrustedCertificateRejected(t, address)
	s := newFixture(t, store.URLs{Redis: address})
	findKeyPerNode := func(prefix string) (keys []campaign.Key) {
		for _, n := range nodes {
			keys = append(keys, findKeyOnNode(t, n, prefix))
		}
		return keys
	}
	s.runScenario(findKeyPerNode("first")...)

	// One node keeps its scripts, so that a pipeline fails only in part.
	for _, n := range nodes[1:] {
		require.NoError(t, n.admin.ScriptFlush(t.Context()).Err())
	}
	s.runScenario(findKeyPerNode("flushed")...)
}
