// Package cluster runs a kind cluster and installs firstcome on it, for make
// kind-up and the end-to-end test. It has a kubeconfig of its own, and reads no other.
package cluster

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firstcome/firstcome/internal/dev/localstack"
)

// NodePort is the port of the node that the cluster's URL leads to.
const NodePort = 30080

// kindConfig leaves the host's port for kind to choose.
const kindConfig = `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
    extraPortMappings:
      - {containerPort: %d, listenAddress: 127.0.0.1}
`

// Cluster is a kind cluster, which need not exist yet.
type Cluster struct {
	Name, Kubeconfig string
	// Programs has the paths of docker, kind, kubectl and helm.
	Programs map[string]string
	// root is the checkout, where commands run.
	root     string
	progress io.Writer
}

// New finds or installs the programs. dir gets the kubeconfig.
func New(ctx context.Context, name, root, dir string, progress io.Writer) (*Cluster, error) {
	docker, err := exec.LookPath("docker")
	if err != nil {
		return nil, fmt.Errorf("kind needs Docker: %w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	c := &Cluster{Name: name, Kubeconfig: filepath.Join(dir, "kubeconfig"), Programs: map[string]string{"docker": docker}, root: root, progress: progress}
	for program, tool := range map[string]localstack.Tool{"kind": localstack.Kind, "kubectl": localstack.Kubectl, "helm": localstack.Helm} {
		if c.Programs[program], err = tool.Find(ctx, progress); err != nil {
			return nil, err
		}
	}
	return c, os.MkdirAll(dir, 0o700)
}

// Run runs one of the Programs and returns its output.
func (c *Cluster) Run(ctx context.Context, program string, args ...string) (string, error) {
	return c.Feed(ctx, "", program, args...)
}

// Feed is Run with input as the program's standard input.
func (c *Cluster) Feed(ctx context.Context, input, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, c.Programs[program], args...)
	// Variables such as HELM_KUBEAPISERVER would override the kubeconfig.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_") || strings.HasPrefix(variable, "KUBE")
	})
	command.Env = append(command.Env, "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.Kubeconfig+".cache", "DOCKER_BUILDKIT=1")
	var stderr strings.Builder
	command.Dir, command.Stdin, command.Stderr = c.root, strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

// Start creates the cluster unless it exists, and returns the URL of its NodePort.
func (c *Cluster) Start(ctx context.Context) (url string, err error) {
	existing, err := c.Run(ctx, "kind", "get", "clusters")
	if err != nil {
		return "", err
	}
	args := []string{"export", "kubeconfig"}
	if !slices.Contains(strings.Fields(existing), c.Name) {
		fmt.Fprintln(c.progress, "Creating the kind cluster", c.Name)
		args = []string{"create", "cluster", "--config", "-", "--wait", "3m"}
		if image := os.Getenv("KIND_NODE_IMAGE"); image != "" {
			args = append(args, "--image", image)
		}
	}
	if _, err := c.Feed(ctx, fmt.Sprintf(kindConfig, NodePort), "kind", append(args, "--name", c.Name)...); err != nil {
		return "", err
	}
	address, err := c.Run(ctx, "docker", "port", c.Name+"-control-plane", fmt.Sprintf("%d/tcp", NodePort))
	return "http://" + address, err
}

// Delete deletes the cluster, if there is one.
func (c *Cluster) Delete(ctx context.Context) error {
	_, err := c.Run(ctx, "kind", "delete", "cluster", "--name", c.Name)
	return err
}
