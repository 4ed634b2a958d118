package dev

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/dev/localstack/kube"
	"github.com/firstcome/firstcome/internal/store"
)

const (
	// userName is the user of Kafka and of Mailpit's web interface.
	userName     = "firstcome"
	kafkaURLFile = "kafka-url"
)

// servers are the real servers under the stack.
type servers struct {
	// binDirectories are the directories of their programs.
	binDirectories []string
	urls           store.URLs
	cluster        *kube.Cluster
	stopFuncs      []func() error
}

func (s *servers) start(ctx context.Context, dir string, progress io.Writer) error {
	storesBin, err := localstack.Install(ctx, localstack.Stores, progress)
	if err != nil {
		return err
	}
	kubeBin, err := localstack.Install(ctx, localstack.Kubernetes, progress)
	if err != nil {
		return err
	}
	s.binDirectories = slices.Compact([]string{kubeBin, storesBin})

	fmt.Fprintf(progress, "Starting PostgreSQL, Redis, etcd and kube-apiserver in %s\n", dir)
	postgres, err := localstack.StartPostgres(ctx, localstack.PostgresOptions{Bin: storesBin, Dir: filepath.Join(dir, "postgres")})
	if err != nil {
		return err
	}
	s.stopFuncs = append(s.stopFuncs, postgres.Stop)
	if s.urls.Postgres, err = postgres.CreateDatabase(ctx, "firstcome"); err != nil {
		return err
	}
	redis, err := localstack.StartRedis(ctx, localstack.RedisOptions{Bin: storesBin, Dir: filepath.Join(dir, "redis")})
	if err != nil {
		return err
	}
	s.stopFuncs, s.urls.Redis = append(s.stopFuncs, redis.Stop), redis.URL()
	if s.cluster, err = kube.Start(kube.Options{Bin: kubeBin, Dir: filepath.Join(dir, "kubernetes"), CRDs: [][]byte{config.CRD}}); err != nil {
		return err
	}
	s.stopFuncs = append(s.stopFuncs, s.cluster.Stop)
	return nil
}

// startKafka runs kfake, which speaks Kafka's protocol but replicates nothing. Its port and
// password are new at each start, and are written to kafkaURLFile in dir.
func (s *servers) startKafka(dir string) error {
	dataDirectory, password := filepath.Join(dir, "kafka"), rand.Text()
	// kfake would replace the configured user with the users of its previous run.
	if err := os.RemoveAll(filepath.Join(dataDirectory, "sasl.json")); err != nil {
		return err
	}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(dataDirectory),
		kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", userName, password))
	if err != nil {
		return fmt.Errorf("start kfake in %s: %w", dataDirectory, err)
	}
	s.stopFuncs = append(s.stopFuncs, func() error { broker.Close(); return nil })
	s.urls.Kafka = fmt.Sprintf("kafka://%s:%s@%s", userName, password, broker.ListenAddrs()[0])
	return renameio.WriteFile(filepath.Join(dir, kafkaURLFile), []byte(s.urls.Kafka+"\n"), 0o600)
}

func (s *servers) stop() (err error) {
	for _, stop := range slices.Backward(s.stopFuncs) {
		err = errors.Join(err, stop())
	}
	return err
}
