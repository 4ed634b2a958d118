package system

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/kube"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestAnOperatorWaitsForItsStoresAndWritesNoSecretsToKubernetes(t *testing.T) {
	cluster := newTestCluster(t)
	cluster.stopOperator()
	cluster.issuer.Stop()
	postgres := testenv.StartPostgres(t)
	require.NoError(t, postgres.Stop())
	cluster.RedisServer.Kill()
	cluster.URLs.Postgres = postgres.URL()
	object := cluster.newObject()
	object.Spec = spec{Capacity: 2}
	require.NoError(t, admin.Create(t.Context(), object))

	address := testenv.FindFreeAddress(t)
	cluster.startOperator(func(c *operator.Config) { c.Monitoring.Listen, c.LeaseNamespace = address, "" })
	probes := testenv.Must(load.NewClient("http://" + address))
	defer probes.Close()
	probe := func(path string) int { return probes.Do(load.Request{Method: http.MethodGet, Path: path}).Status }
	testenv.WaitUntil(t, func(c *assert.CollectT) { assert.Equal(c, http.StatusOK, probe("/healthz")) })
	assert.Never(t, func() bool { return probe("/readyz") != http.StatusServiceUnavailable }, time.Second, 50*time.Millisecond)

	// Redis stays down.
	require.NoError(t, postgres.Restart(t.Context()))
	cluster.waitForCondition(v1alpha1.Ready, true, "Applied")
	assert.Equal(t, http.StatusOK, probe("/readyz"))
	cluster.issuer = cluster.StartIssuer(t)
	code := cluster.requireGrant("a")
	cluster.waitForStatus("Open", 1, 1)

	postgres.Kill()
	cluster.patchSpec(func(s *spec) { s.Capacity = 3 })
	cluster.waitForCondition(v1alpha1.Ready, false, "LedgerUnavailable")
	cluster.waitForEvent("LedgerUnavailable", "PostgreSQL")
	var events eventsv1.EventList
	require.NoError(t, admin.List(t.Context(), &events, client.InNamespace(cluster.key.Namespace)))
	shown := fmt.Sprintf("%+v %+v", cluster.getObject(), events.Items)
	for _, secret := range []string{code, postgres.Password(), postgres.Addr(), cluster.RedisServer.Password(), cluster.RedisServer.Addr()} {
		assert.NotContains(t, shown, secret)
	}
}

func TestAnOperatorNamesAMissingCRD(t *testing.T) {
	t.Parallel()
	server := testenv.Must(kube.Start(kube.Options{Bin: testenv.Install(t, localstack.Kubernetes), Dir: t.TempDir(), CRDs: [][]byte{config.CampaignCRD}}))
	defer func() { assert.NoError(t, server.Stop()) }()
	err := operator.Run(t.Context(), operator.Config{Stores: testenv.NewWithoutSchema(t).URLs, Kubernetes: server.Config()})
	assert.EqualError(t, err, "the CampaignCatalog CRD is not installed: kubectl apply -f config/crd")
}
