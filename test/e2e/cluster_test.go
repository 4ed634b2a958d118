//go:build e2e

// Package e2e installs firstcome on kind and uses it from outside, as its users would.
package e2e

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/hack/kind/cluster"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const (
	root = "../.."
	// campaignNamespace holds the campaigns, apart from the installation.
	campaignNamespace = "school"
	waitTimeout       = 2 * time.Minute
	timeoutFlag       = "--timeout=2m"
)

// testCluster is the kind cluster and its load generator.
type testCluster struct {
	*testing.T
	ctx       context.Context
	cluster   *cluster.Cluster
	tag, url  string
	auth      auth.Config
	generator *loadGenerator
}

func newTestCluster(t *testing.T) *testCluster {
	// An interrupt or a time-out must still delete the cluster, which go test's own would not.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	if deadline, ok := t.Deadline(); ok {
		ctx, stop = context.WithDeadline(ctx, deadline.Add(-time.Minute))
		t.Cleanup(stop)
	}
	tc := &testCluster{T: t, ctx: ctx}
	var err error
	tc.cluster, err = cluster.New(ctx, "firstcome-e2e-"+strings.ToLower(rand.Text()[:6]), root, t.TempDir(), t.Output())
	require.NoError(t, err)
	tc.tag, err = tc.cluster.Build(ctx)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			tc.logDiagnostics()
		}
		assert.NoError(t, tc.cluster.Delete(context.Background()))
	})
	tc.url, err = tc.cluster.Start(ctx)
	require.NoError(t, err)
	require.NoError(t, tc.cluster.Prepare(ctx, tc.tag))
	tc.auth.Secret = tc.readSecret("token-secret")
	tc.generator = &loadGenerator{url: tc.url, auth: tc.auth, codes: map[campaign.Key]map[string]string{lecture: {}, coupons: {}}}
	return tc
}

func (tc *testCluster) logDiagnostics() {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	for _, args := range []string{
		"get pods,services,endpointslices,persistentvolumeclaims -A -o wide",
		"get campaigncatalogs,couponcampaigns -A -o yaml",
		"get events -A --sort-by .lastTimestamp",
		"-n firstcome describe pods",
		"-n firstcome logs -l app.kubernetes.io/name=firstcome --prefix --tail 100 --ignore-errors",
		"-n firstcome logs -l app.kubernetes.io/name=firstcome --prefix --tail 30 --ignore-errors --previous",
	} {
		output, err := tc.cluster.Run(ctx, "kubectl", strings.Fields(args)...)
		if err != nil {
			output += err.Error()
		}
		tc.Logf("kubectl %s\n%s", args, output)
	}
}

func (tc *testCluster) runCommand(input, program string, args ...string) string {
	tc.Helper()
	output, err := tc.cluster.Feed(tc.ctx, input, program, args...)
	require.NoError(tc, err, output)
	return output
}

// runKubectl works in the installation's namespace, unless the arguments name another.
func (tc *testCluster) runKubectl(args ...string) string {
	tc.Helper()
	return tc.runCommand("", "kubectl", append([]string{"-n", cluster.Namespace}, args...)...)
}

func (tc *testCluster) readSecret(key string) string {
	tc.Helper()
	value, err := base64.StdEncoding.DecodeString(tc.runKubectl("get", "secret", cluster.Secret, "-o", "jsonpath={.data."+key+"}"))
	require.NoError(tc, err)
	return string(value)
}

func (tc *testCluster) waitUntil(check func(*assert.CollectT)) {
	tc.Helper()
	require.EventuallyWithT(tc, check, waitTimeout, 200*time.Millisecond)
}

func (tc *testCluster) listPods(component string) []string {
	tc.Helper()
	return strings.Fields(tc.runKubectl("get", "pods", "-o", "name", "-l", "app.kubernetes.io/component in ("+component+")"))
}

func (tc *testCluster) waitForDeletion(pods []string) {
	tc.Helper()
	tc.runKubectl(append([]string{"wait", "--for=delete", timeoutFlag}, pods...)...)
}

// waitUntilServing waits for the rollouts, and then for the Service, which follows them a moment later.
func (tc *testCluster) waitUntilServing() {
	tc.Helper()
	tc.runKubectl("rollout", "status", "deployment", timeoutFlag)
	tc.waitUntil(func(c *assert.CollectT) {
		assert.Equal(c, http.StatusOK, tc.sendRequest(http.MethodGet, "/readyz", "nobody").Status)
	})
}

func (tc *testCluster) sendRequest(method, path, student string) load.Response {
	client, err := load.NewClient(tc.url)
	if err != nil {
		return load.Response{Err: err}
	}
	defer client.Close()
	return tc.generator.sendWithClient(client, method, path, student)
}

// applyCampaign applies a campaign and waits until it is Ready.
func (tc *testCluster) applyCampaign(key campaign.Key, spec string) {
	tc.Helper()
	tc.runCommand(fmt.Sprintf("apiVersion: firstcome.dev/v1alpha1\nkind: CouponCampaign\nmetadata: {namespace: %s, name: %s}\nspec: {%s}",
		key.Namespace, key.Name, spec), "kubectl", "apply", "-f", "-")
	tc.waitForCampaign(key, "condition=Ready")
}

func (tc *testCluster) waitForCampaign(key campaign.Key, condition string) {
	tc.Helper()
	tc.runKubectl("-n", key.Namespace, "wait", "--for="+condition, timeoutFlag, "couponcampaign/"+key.Name)
}

func (tc *testCluster) runInPostgresPod(input string, command ...string) string {
	tc.Helper()
	args := append([]string{"-n", cluster.Namespace, "exec", "-i", "firstcome-postgres-0", "--"}, command...)
	return tc.runCommand(input, "kubectl", append(args, "--username=firstcome", "--dbname=firstcome")...)
}

// isAuthorized reports whether a service account of the installation is allowed to make request.
func (tc *testCluster) isAuthorized(account, request string) bool {
	tc.Helper()
	as := "--as=system:serviceaccount:" + cluster.Namespace + ":" + account
	// kubectl exits with status 1 if access is denied.
	output, err := tc.cluster.Run(tc.ctx, "kubectl", append([]string{"auth", "can-i", as}, strings.Fields(request)...)...)
	require.Contains(tc, []string{"yes", "no"}, output, err)
	return output == "yes"
}
