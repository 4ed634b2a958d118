// Package kube runs a real Kubernetes API: kube-apiserver on loopback and etcd
// on Unix sockets, with no nodes and no built-in controllers.
package kube

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/internal/logfile"
	"github.com/firstcome/firstcome/internal/dev/localstack/internal/watchdog"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = time.Minute
	stopTimeout  = 10 * time.Second

	// etcd authenticates nobody, so it listens only on Unix sockets in socketDirectory, which has mode 0700.
	// That is the working directory of both servers: a relative socket path stays under the limit
	// of about 100 bytes for any Options.Dir. etcd requires the form host:port, and uses it as the file name.
	socketDirectory = "sockets"
	etcdClientURL   = "unix://etcd-client:0"
	etcdPeerURL     = "unix://etcd-peer:0"
)

// Options says where the cluster runs and what it serves.
type Options struct {
	// Bin holds the programs of localstack.Kubernetes.
	Bin string
	// Dir holds etcd's data, which is kept across starts, and the logs.
	Dir string
	// CRDs are YAML documents, installed or updated at each start.
	CRDs [][]byte
}

// Cluster is a running API server, with RBAC on. It cannot outlive this process.
type Cluster struct {
	bin, dir   string
	env        *envtest.Environment
	lock       *flock.Flock
	parentPipe *watchdog.ParentPipe
	logs       []*os.File
}

// Start returns once the API serves the CRDs. The port and the credentials are
// new at each start.
func Start(o Options) (*Cluster, error) {
	if o.Dir == "" {
		return nil, errors.New("the cluster's directory is not set")
	}
	crds, err := parseCRDs(o.CRDs)
	if err != nil {
		return nil, err
	}
	c := &Cluster{env: &envtest.Environment{
		CRDs:                     crds,
		UseExistingCluster:       new(false), // overrides USE_EXISTING_CLUSTER
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  stopTimeout,
	}}
	if err := c.open(o); err != nil {
		c.release()
		return nil, err
	}
	if _, err := c.env.Start(); err != nil {
		err = fmt.Errorf("start Kubernetes: %w", err)
		for _, log := range c.logs {
			err = logfile.WrapError(err, log.Name())
		}
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Config is an administrator's client configuration.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.env.Config) }

// Kubeconfig is Config as the content of a kubeconfig file.
func (c *Cluster) Kubeconfig() []byte { return c.env.KubeConfig }

// Stop shuts both servers down and waits.
func (c *Cluster) Stop() error {
	defer c.release()
	return c.env.Stop()
}

func (c *Cluster) open(o Options) (err error) {
	if c.bin, err = filepath.Abs(o.Bin); err != nil {
		return err
	}
	if c.dir, err = filepath.Abs(o.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	// A second etcd on the same data would hang, not fail.
	c.lock = flock.New(filepath.Join(c.dir, "lock"))
	if isLocked, err := c.lock.TryLock(); err != nil {
		return fmt.Errorf("lock directory %s: %w", c.dir, err)
	} else if !isLocked {
		return fmt.Errorf("another cluster is running in %s", c.dir)
	}
	if c.parentPipe, err = watchdog.NewParentPipe(); err != nil {
		return err
	}
	c.env.ControlPlane.KubectlPath = filepath.Join(c.bin, "kubectl")
	if err := recreatePrivateDirectory(filepath.Join(c.dir, socketDirectory)); err != nil {
		return err
	}
	if err := c.configureEtcd(); err != nil {
		return err
	}
	return c.configureAPIServer()
}

func (c *Cluster) release() {
	if c.parentPipe != nil {
		c.parentPipe.Close()
	}
	for _, log := range c.logs {
		_ = log.Close()
	}
	if c.lock != nil {
		_ = c.lock.Close()
	}
}

func (c *Cluster) configureEtcd() (err error) {
	etcd := &envtest.Etcd{DataDir: filepath.Join(c.dir, "etcd"), Out: c.parentPipe.Stdout()}
	c.env.ControlPlane.Etcd = etcd
	if etcd.Path, etcd.Err, err = c.writeWrapper("etcd"); err != nil {
		return err
	}
	// envtest polls /health at etcd.URL over TCP. The metrics listener serves that and no keys.
	if etcd.URL, err = findFreeURL(); err != nil {
		return err
	}
	etcd.Configure().
		Set("listen-metrics-urls", etcd.URL.String()).
		Set("listen-client-urls", etcdClientURL).
		Set("advertise-client-urls", etcdClientURL).
		Set("listen-peer-urls", etcdPeerURL).
		// The gateway would dial the socket's name as a TCP address.
		Set("enable-grpc-gateway", "false").
		// A single member waits for one election timeout at each restart.
		Set("heartbeat-interval", "20").
		Set("election-timeout", "200").
		// envtest turns fsync off, but this data must be durable.
		Disable("unsafe-no-fsync")
	return nil
}

func (c *Cluster) configureAPIServer() (err error) {
	api := c.env.ControlPlane.GetAPIServer()
	api.Out = c.parentPipe.Stdout()
	if api.Path, api.Err, err = c.writeWrapper("kube-apiserver"); err != nil {
		return err
	}
	port, err := localstack.FindFreePort()
	if err != nil {
		return err
	}
	api.Address, api.Port = loopback, strconv.Itoa(port)
	api.Configure().
		Set("etcd-servers", etcdClientURL).
		// The default address needs a default route, which an offline laptop
		// lacks; loopback is accepted only if no endpoint is published.
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none").
		// An open watch would otherwise block Stop for a minute.
		Set("shutdown-watch-termination-grace-period", "1s")

	// envtest does not persist its CA, so certificates from an earlier start are invalid.
	api.CertDir = filepath.Join(c.dir, "certs")
	return recreatePrivateDirectory(api.CertDir)
}

// recreatePrivateDirectory replaces path with an empty directory of mode 0700.
func recreatePrivateDirectory(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.Mkdir(path, 0o700)
}

func findFreeURL() (*url.URL, error) {
	port, err := localstack.FindFreePort()
	if err != nil {
		return nil, err
	}
	return &url.URL{Scheme: "http", Host: net.JoinHostPort(loopback, strconv.Itoa(port))}, nil
}
