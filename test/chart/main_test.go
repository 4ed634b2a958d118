// Package chart tests what is shipped for Kubernetes without a cluster's nodes:
// the chart, the kustomize base, the dashboard and the alerts.
package chart

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/kube"
	"github.com/firstcome/firstcome/internal/operator"
	"github.com/firstcome/firstcome/internal/testenv"
)

const (
	root  = "../../"
	chart = root + "charts/firstcome"
)

// Sets of values, as Helm's arguments.
var (
	productionValues = []string{"--values", root + "hack/generate/base-values.yaml", "--set", "crd.install=true"}
	evaluationValues = []string{"--values", chart + "/values-evaluation.yaml", "--set", "image.repository=firstcome"}
	allFeatureValues = append(slices.Clone(evaluationValues), "--values", "testdata/everything.yaml")
)

var cluster *kube.Cluster

func TestMain(m *testing.M) {
	operator.UseSlog()
	testenv.Main(func() int {
		code, err := runWithCluster(m.Run)
		if err != nil {
			log.Print(err)
			return 1
		}
		return code
	})
}

func runWithCluster(runTests func() int) (code int, err error) {
	dir, err := os.MkdirTemp("", "firstcome-test-")
	if err != nil {
		return 0, fmt.Errorf("create the cluster directory: %w", err)
	}
	defer os.RemoveAll(dir)
	bin, err := localstack.Install(context.Background(), localstack.Kubernetes, os.Stderr)
	if err != nil {
		return 0, err
	}
	if cluster, err = kube.Start(kube.Options{Bin: bin, Dir: dir, CRDs: [][]byte{config.CRD}}); err != nil {
		return 0, err
	}
	return runTests(), cluster.Stop()
}

// runTool runs a pinned tool, without a kubeconfig.
func runTool(t *testing.T, tool localstack.Tool, args ...string) (string, error) {
	t.Helper()
	path, err := tool.InstallPinned(t.Context(), os.Stderr)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), path, args...)
	command.Env = []string{"HOME=" + t.TempDir()}
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s%s", err, output, &stderr)
	}
	return string(output), err
}

func runHelmTemplate(t *testing.T, values []string, extraArgs ...string) (string, error) {
	t.Helper()
	return runTool(t, localstack.Helm, slices.Concat([]string{"template", chart, "--name-template", "firstcome", "--namespace", "firstcome"}, values, extraArgs)...)
}

type objects []*unstructured.Unstructured

func renderChart(t *testing.T, values []string, extraArgs ...string) objects {
	t.Helper()
	manifests, err := runHelmTemplate(t, values, extraArgs...)
	require.NoError(t, err)
	return parseManifests(t, manifests)
}

func parseManifests(t *testing.T, manifests string) (rendered objects) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return rendered
		}
		require.NoError(t, err)
		if object != nil && object.GetKind() != "" {
			rendered = append(rendered, object)
		}
	}
}

// filterByKind returns the objects of the given kinds, keyed by namespace/name, or by name if cluster-scoped.
func filterByKind[T any](t *testing.T, rendered objects, kinds ...string) map[string]T {
	t.Helper()
	found := map[string]T{}
	for _, object := range rendered {
		if slices.Contains(kinds, object.GetKind()) {
			var typed T
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
			found[strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")] = typed
		}
	}
	return found
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
