package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
)

const (
	// Namespace holds the installation. It enforces restricted Pod Security.
	Namespace = "firstcome"
	// Secret has the keys that values-evaluation.yaml asks for.
	Secret = "firstcome-evaluation"
	// Version is what firstcome version prints in the image.
	Version = "kind"
)

const namespaceManifest = `apiVersion: v1
kind: Namespace
metadata:
  name: ` + Namespace + `
  labels: {pod-security.kubernetes.io/enforce: restricted}
`

const secretManifest = `apiVersion: v1
kind: Secret
metadata: {name: ` + Secret + `, namespace: ` + Namespace + `}
stringData: {postgres-password: %q, redis-password: %q, token-secret: %q}
`

// Build builds the image firstcome:TAG. The tag contains the image ID, so that installing a changed one replaces the pods.
func (c *Cluster) Build(ctx context.Context) (tag string, err error) {
	fmt.Fprintln(c.progress, "Building the image, which takes a few minutes the first time")
	id, err := c.Run(ctx, "docker", "build", "--quiet", "--build-arg", "VERSION="+Version, "--tag", "firstcome:"+Version, ".")
	if err != nil {
		return "", err
	}
	tag = fmt.Sprintf("%s-%.12s", Version, strings.TrimPrefix(id, "sha256:"))
	_, err = c.Run(ctx, "docker", "tag", "firstcome:"+Version, "firstcome:"+tag)
	return tag, err
}

// Prepare gives the cluster the images, the Namespace and the Secret.
func (c *Cluster) Prepare(ctx context.Context, tag string) error {
	fmt.Fprintln(c.progress, "Loading the images")
	if _, err := c.Run(ctx, "kind", "load", "docker-image", "--name", c.Name, "firstcome:"+tag); err != nil {
		return err
	}
	for _, image := range []string{"postgres:18", "redis:8"} {
		// Docker's copy only saves a download: without it the node pulls the image itself.
		if _, err := c.Run(ctx, "kind", "load", "docker-image", "--name", c.Name, image); err != nil {
			fmt.Fprintln(c.progress, "The cluster will pull", image)
		}
	}
	if _, err := c.Feed(ctx, namespaceManifest, "kubectl", "apply", "-f", "-"); err != nil {
		return err
	}
	// Keep an existing Secret, because PostgreSQL's volume stores the first password.
	found, err := c.Run(ctx, "kubectl", "-n", Namespace, "get", "secret", Secret, "--ignore-not-found", "-o", "name")
	if err != nil || found != "" {
		return err
	}
	_, err = c.Feed(ctx, fmt.Sprintf(secretManifest, rand.Text(), rand.Text(), rand.Text()+rand.Text()), "kubectl", "create", "-f", "-")
	return err
}

// ChartArgs are Helm's arguments for the release, with the evaluation stores.
func ChartArgs(tag string) []string {
	return []string{
		"firstcome", "charts/firstcome", "--namespace", Namespace, "--values", "charts/firstcome/values-evaluation.yaml",
		"--set", fmt.Sprintf("image.repository=firstcome,image.tag=%s,service.type=NodePort,service.nodePort=%d", tag, NodePort),
	}
}

// Install installs or upgrades the chart, and waits until it is ready.
func (c *Cluster) Install(ctx context.Context, tag string, extraArgs ...string) error {
	fmt.Fprintln(c.progress, "Installing the chart")
	args := append([]string{"upgrade", "--install", "--wait", "--timeout", "4m"}, ChartArgs(tag)...)
	_, err := c.Run(ctx, "helm", append(args, extraArgs...)...)
	return err
}
