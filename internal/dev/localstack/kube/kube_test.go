package kube

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/firstcome/firstcome/internal/dev/localstack"
)

const seatCRD = `# A document of comments only.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: seats.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Seat, plural: seats}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`

func newOptions(t *testing.T, dir string) Options {
	t.Helper()
	bin, err := localstack.Install(t.Context(), localstack.Kubernetes, t.Output())
	require.NoError(t, err)
	return Options{Bin: bin, Dir: dir, CRDs: [][]byte{[]byte(seatCRD)}}
}

func startCluster(t *testing.T, dir string) *Cluster {
	t.Helper()
	c, err := Start(newOptions(t, dir))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	return c
}

func newSeatClient(config *rest.Config) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "seats"})
}

// One test covers a cluster's whole life, because each start takes seconds.
func TestClusterExitsWithParentAndKeepsData(t *testing.T) {
	const dirVariable = "LOCALSTACK_TEST_PARENT_DIR"
	if dir := os.Getenv(dirVariable); dir != "" {
		runParentProcess(t, dir)
		return
	}
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", os.DevNull)
	dir := filepath.Join(t.TempDir(), "it's a cluster", strings.Repeat("longer than a socket path ", 5))
	o := newOptions(t, dir)

	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), dirVariable+"="+dir)
	_, err := parent.StdinPipe()
	require.NoError(t, err)
	out, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	addrs := strings.Fields(line)
	require.Equal(t, 2, countListening(addrs), line)
	_, err = Start(o)
	require.ErrorContains(t, err, "another cluster")

	require.NoError(t, parent.Process.Kill())
	_ = parent.Wait()
	require.Eventually(t, func() bool { return countListening(addrs) == 0 }, 10*time.Second, 10*time.Millisecond)

	c := startCluster(t, dir)
	config, err := clientcmd.RESTConfigFromKubeConfig(c.Kubeconfig())
	require.NoError(t, err)
	_, err = newSeatClient(config).Get(t.Context(), "front-row", metav1.GetOptions{})
	require.NoError(t, err)

	assertEtcdIsPrivate(t, c)

	student := c.Config()
	student.Impersonate.UserName = "student"
	_, err = newSeatClient(student).Get(t.Context(), "front-row", metav1.GetOptions{})
	assert.True(t, apierrors.IsForbidden(err), "RBAC is on: %v", err)

	watch, err := newSeatClient(config).Watch(context.Background(), metav1.ListOptions{})
	require.NoError(t, err)
	defer watch.Stop()
	require.NoError(t, c.Stop(), "an open watch does not block Stop")
	assert.Zero(t, countListening(listAddresses(c)))
}

// assertEtcdIsPrivate checks that etcd's TCP port serves no keys, and that only the owner can reach its sockets.
func assertEtcdIsPrivate(t *testing.T, c *Cluster) {
	t.Helper()
	etcd := c.env.ControlPlane.Etcd
	for _, path := range []string{"/version", "/v3/kv/range", "/v2/keys", "/members"} {
		response, err := http.Get(etcd.URL.String() + path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusNotFound, response.StatusCode, path)
	}
	directory, err := os.Stat(filepath.Join(c.dir, socketDirectory))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), directory.Mode().Perm())
	for _, flag := range []string{"listen-client-urls", "listen-peer-urls"} {
		urls := etcd.Configure().Get(flag).Get(nil)
		require.Len(t, urls, 1, flag)
		socket, err := os.Stat(filepath.Join(c.dir, socketDirectory, strings.TrimPrefix(urls[0], "unix://")))
		require.NoError(t, err, flag)
		assert.Equal(t, fs.ModeSocket, socket.Mode().Type(), flag)
	}
}

func runParentProcess(t *testing.T, dir string) {
	c := startCluster(t, dir)
	seat := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Seat"}}
	seat.SetName("front-row")
	_, err := newSeatClient(c.Config()).Create(t.Context(), seat, metav1.CreateOptions{})
	require.NoError(t, err)
	fmt.Println(strings.Join(listAddresses(c), " "))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func listAddresses(c *Cluster) []string {
	return []string{c.env.ControlPlane.Etcd.URL.Host, c.env.ControlPlane.APIServer.HostPort()}
}

func countListening(addrs []string) (n int) {
	for _, addr := range addrs {
		if conn, err := net.Dial("tcp", addr); err == nil {
			_ = conn.Close()
			n++
		}
	}
	return n
}

func TestStartErrorIncludesLog(t *testing.T) {
	bin := t.TempDir()
	for _, program := range []string{"etcd", "kube-apiserver"} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\necho disk full; exit 1\n"), 0o755))
	}
	_, err := Start(Options{Bin: bin, Dir: t.TempDir()})
	assert.ErrorContains(t, err, "disk full")
}

func TestOnlyCRDsAreAccepted(t *testing.T) {
	_, err := Start(Options{Dir: t.TempDir(), CRDs: [][]byte{[]byte("kind: ConfigMap")}})
	assert.ErrorContains(t, err, "ConfigMap")
}
