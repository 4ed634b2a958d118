// Package dev runs all of firstcome on one machine, on loopback, on real servers.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/issuer/web"
	"github.com/firstcome/firstcome/internal/monitoring"
	"github.com/firstcome/firstcome/internal/notifier/delivery"
	"github.com/firstcome/firstcome/internal/operator"
)

// Config configures a development stack.
type Config struct {
	// Dir holds all data, from one run to the next.
	Dir        string
	Listen     string
	Monitoring monitoring.Config
	// Kafka adds an in-process broker, for Queued campaigns.
	Kafka bool
	// Mailpit adds a server that keeps the e-mail to students, unless Channels names another.
	Mailpit  bool
	Channels delivery.Config
	// Out receives progress messages and example commands.
	Out io.Writer
}

// Run runs the stack until ctx ends, and leaves nothing running.
func Run(ctx context.Context, config Config) (err error) {
	if err := checkListenAddress(config.Listen); err != nil {
		return err
	}
	dir, release, err := lockDirectory(config.Dir)
	if err != nil {
		return err
	}
	defer release()
	secret, err := loadSecret(dir)
	if err != nil {
		return err
	}
	s := &servers{}
	defer func() { err = errors.Join(err, s.stop()) }()
	if err := s.start(ctx, dir, config.Out); err != nil {
		return err
	}
	if config.Kafka {
		if err := s.startKafka(dir); err != nil {
			return err
		}
	}
	channels, err := s.configureChannels(ctx, dir, config)
	if err != nil {
		return err
	}

	addresses := make(chan net.Addr, 1)
	roles, ctx := errgroup.WithContext(ctx)
	s.startNotifier(ctx, roles, channels)
	roles.Go(func() error {
		return operator.Run(ctx, operator.Config{Stores: s.urls, Kubernetes: s.cluster.Config()})
	})
	roles.Go(func() error {
		return issuer.Run(ctx, issuer.Config{
			Stores: s.urls, Auth: auth.Config{Secret: secret}, Monitoring: config.Monitoring,
			Listen: config.Listen, RateLimit: issuer.DefaultRateLimit, Web: web.Config{DevSignIn: true},
			OnServing: func(address net.Addr) { addresses <- address },
		})
	})
	roles.Go(func() error {
		if err := applySamples(ctx, dir, s.cluster.Config()); err != nil {
			return err
		}
		select {
		case address := <-addresses:
			return writeEnvAndUsage(config.Out, dir, "http://"+address.String(), secret, s)
		case <-ctx.Done():
			return nil
		}
	})
	return roles.Wait()
}

// checkListenAddress fails before any server is started.
func checkListenAddress(address string) error {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil || !resolved.IP.IsLoopback() {
		return fmt.Errorf("firstcome dev listens on loopback only: use --listen 127.0.0.1:8080, not %q", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener.Close()
}

// lockDirectory creates dir and locks it against a second stack. The env file exists only while the stack serves, so that scripts
// can wait for it.
func lockDirectory(dir string) (absolute string, release func(), err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if isLocked, err := lock.TryLock(); err != nil {
		return "", nil, fmt.Errorf("lock directory %s: %w", dir, err)
	} else if !isLocked {
		return "", nil, fmt.Errorf("another firstcome dev is running in %s; stop it, or choose another --dir", dir)
	}
	removeEnv := func() { _ = os.Remove(filepath.Join(dir, envFile)) }
	removeEnv()
	return dir, func() { removeEnv(); _ = lock.Unlock() }, nil
}
