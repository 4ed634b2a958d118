package upgrade

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/kube"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

const (
	fixtureDirectory = "testdata/77b1ca0"
	waitTimeout      = time.Minute
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	operator.UseSlog()
	testenv.Main(m.Run)
}

// installation is the current operator and issuer, running on the restored fixture.
type installation struct {
	stack        *testenv.Stack
	client       Client
	kafkaAddress string
	// kubectlCommand is the program with the flags that select the cluster.
	kubectlCommand []string
	// undelivered is the outbox as it was before the migrations.
	undelivered []message
}

type message struct{ Channel, ID, Kind, Student, Email string }

// startInstallation returns once every stored campaign is Ready. The objects have new UIDs, so the operator adopts the records.
func startInstallation(t *testing.T) *installation {
	t.Helper()
	i := &installation{stack: testenv.NewWithoutSchema(t)}
	i.restoreDump(t)

	broker := testenv.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, ClaimsTopic)))
	t.Cleanup(broker.Close)
	i.kafkaAddress = broker.ListenAddrs()[0]
	i.stack.URLs.Kafka = "kafka://" + i.kafkaAddress

	bin, directory := testenv.Install(t, localstack.Kubernetes), t.TempDir()
	cluster, err := kube.Start(kube.Options{Bin: bin, Dir: directory, CRDs: [][]byte{config.CRD}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Stop()) })
	kubeconfig := filepath.Join(directory, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, cluster.Kubeconfig(), 0o600))
	i.kubectlCommand = []string{filepath.Join(bin, "kubectl"), "--request-timeout=1m", "--kubeconfig", kubeconfig, "--cache-dir", filepath.Join(directory, "cache")}
	i.runKubectl(t, "create", "-f", filepath.Join(fixtureDirectory, ObjectsFile))

	testenv.RunInBackground(t, func(ctx context.Context) error {
		return operator.Run(ctx, operator.Config{Stores: i.stack.URLs, Kubernetes: cluster.Config()})
	})
	i.client = Client{URL: i.stack.StartIssuer(t).URL, Secret: testenv.Auth.Secret}
	i.waitUntilReady(t)
	return i
}

func (i *installation) restoreDump(t *testing.T) {
	t.Helper()
	// The dump changes session settings, so it does not use the pool.
	conn, err := pgx.Connect(t.Context(), i.stack.URLs.Postgres)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), string(readFixture(t, DumpFile)))
	require.NoError(t, err)
	// The notifier drops e-mail that is over 72 hours old, and waits for due_at.
	rows, _ := conn.Query(t.Context(), `UPDATE firstcome.outbox SET at = now(), due_at = now()
		RETURNING channel, notice->>'id', notice->>'kind', student, coalesce(notice->>'email', '')`)
	i.undelivered, err = pgx.CollectRows(rows, pgx.RowToStructByPos[message])
	require.NoError(t, err)
}

func (i *installation) runKubectl(t require.TestingT, args ...string) []byte {
	var stderr bytes.Buffer
	command := exec.Command(i.kubectlCommand[0], i.kubectlCommand[1:]...)
	command.Args, command.Stderr = append(command.Args, args...), &stderr
	output, err := command.Output()
	require.NoError(t, err, "kubectl %q: %s", args, &stderr)
	return output
}

func (i *installation) patchSpec(t *testing.T, name, spec string) {
	t.Helper()
	i.runKubectl(t, "patch", "couponcampaign", name, "--type=merge", "-p", `{"spec":`+spec+`}`)
}

type objectList struct {
	Items []struct {
		Kind     string
		Metadata struct {
			Name       string
			Generation float64
		}
		Status map[string]any
	}
}

// getStatuses returns the status of each CouponCampaign in the list, by name.
func (l objectList) getStatuses() map[string]map[string]any {
	statuses := map[string]map[string]any{}
	for _, item := range l.Items {
		if item.Kind == "CouponCampaign" {
			statuses[item.Metadata.Name] = item.Status
		}
	}
	return statuses
}

func (i *installation) listCampaigns(t require.TestingT) objectList {
	return decodeJSON[objectList](t, i.runKubectl(t, "get", "couponcampaigns", "-o", "json"))
}

func (i *installation) waitUntilReady(t *testing.T) {
	t.Helper()
	waitUntil(t, func(c *assert.CollectT) {
		for _, item := range i.listCampaigns(c).Items {
			require.Equal(c, item.Metadata.Generation, item.Status["observedGeneration"], item.Metadata.Name)
			conditions, _ := item.Status["conditions"].([]any)
			isReady := false
			for _, condition := range conditions {
				isReady = isReady || len(findDifferences("", map[string]any{"type": "Ready", "status": "True"}, condition)) == 0
			}
			assert.True(c, isReady, "%s: %v", item.Metadata.Name, conditions)
		}
	})
}

func (i *installation) send(t require.TestingT, expectedStatus int, request Request) json.RawMessage {
	exchange, err := i.client.Send(context.Background(), request)
	require.NoError(t, err)
	require.Equal(t, expectedStatus, exchange.Status, "%+v: %s", request, exchange.Response)
	return exchange.Response
}

func (i *installation) getClaim(t require.TestingT, name, student string) Claim {
	return decodeJSON[Claim](t, i.send(t, http.StatusOK, NewClaimRequest(http.MethodGet, name, Caller{ID: student})))
}

func (i *installation) exportClaims(t require.TestingT, name string) []Claim {
	return decodeJSON[[]Claim](t, i.send(t, http.StatusOK, NewExportRequest(name)))
}

func (i *installation) verifyRecords(t *testing.T, name string) []string {
	t.Helper()
	report, err := verify.CheckCampaign(t.Context(), i.stack.Ledger, i.stack.Gate, campaign.Key{Namespace: "default", Name: name})
	require.NoError(t, err, name)
	return report.Problems
}

// assertPromotionOrder cancels holder's seat, expects the first waiter to get it, and repeats with that waiter.
func (i *installation) assertPromotionOrder(t *testing.T, name, holder string, waiters ...string) {
	t.Helper()
	for _, waiter := range waiters {
		require.Equal(t, "waitlisted", i.getClaim(t, name, waiter).State, waiter)
		i.send(t, http.StatusNoContent, NewClaimRequest(http.MethodDelete, name, Caller{ID: holder}))
		require.Equal(t, "granted", i.getClaim(t, name, waiter).State, waiter)
		holder = waiter
	}
}

// startWebhook returns a webhook's URL, and a map from each webhook-id that it has received to the body.
func startWebhook(t *testing.T) (url string, bodies *sync.Map) {
	bodies = &sync.Map{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		bodies.Store(r.Header.Get("Webhook-Id"), body)
	}))
	t.Cleanup(server.Close)
	return server.URL, bodies
}

func waitUntil(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, waitTimeout, 100*time.Millisecond)
}

func readFixture(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(fixtureDirectory, name))
	require.NoError(t, err)
	return content
}

func readFixtureLines[T any](t *testing.T, name string) (values []T) {
	t.Helper()
	for line := range bytes.Lines(readFixture(t, name)) {
		values = append(values, decodeJSON[T](t, line))
	}
	require.NotEmpty(t, values, name)
	return values
}

// readStoredExport returns a campaign's export as the released binary gave it.
func readStoredExport(t *testing.T, name string) []Claim {
	t.Helper()
	for _, read := range readFixtureLines[Exchange](t, ReadsFile) {
		if read.Request.Path == NewExportRequest(name).Path {
			return decodeJSON[[]Claim](t, read.Response)
		}
	}
	require.FailNow(t, "the fixture has no export of "+name)
	return nil
}

func decodeJSON[T any](t require.TestingT, data []byte) (value T) {
	require.NoError(t, json.Unmarshal(data, &value), "%s", data)
	return value
}

// findDifferences lists the JSON values of expected that actual lacks or has changed. Objects in actual may have more fields.
func findDifferences(path string, expected, actual any) (differences []string) {
	switch expected := expected.(type) {
	case map[string]any:
		if actual, ok := actual.(map[string]any); ok {
			for field, value := range expected {
				differences = append(differences, findDifferences(path+"."+field, value, actual[field])...)
			}
			return differences
		}
	case []any:
		if actual, ok := actual.([]any); ok && len(actual) == len(expected) {
			for index, value := range expected {
				differences = append(differences, findDifferences(fmt.Sprintf("%s[%d]", path, index), value, actual[index])...)
			}
			return differences
		}
	default:
		if expected == actual {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: expected %+q, got %+q", strings.TrimPrefix(path, "."), fmt.Sprint(expected), fmt.Sprint(actual))}
}
