package chaos

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/testenv"
)

const topic = "claims"

func (s *system) startKafka(t *testing.T) (url string) {
	port := testenv.Must(localstack.FindFreePort())
	s.kafkaOptions = []kfake.Opt{kfake.Ports(port), kfake.DataDir(s.newDir()), kfake.SeedTopics(6, topic)}
	s.kafka = kfake.MustCluster(s.kafkaOptions...)
	t.Cleanup(func() { s.kafka.Close() })
	return fmt.Sprintf("kafka://127.0.0.1:%d/%s", port, topic)
}

func stopKafka(r *round) func() {
	r.kafka.Close()
	return func() { r.kafka = kfake.MustCluster(r.kafkaOptions...) }
}

// withholdAcknowledgements delays produce requests beyond the issuers' timeout, so that
// the records are appended long after their clients got a 503.
func withholdAcknowledgements(r *round) func() {
	released := make(chan struct{})
	var isBlocking atomic.Bool
	isBlocking.Store(true)
	r.kafka.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if isBlocking.Load() {
			r.kafka.SleepControl(func() { <-released })
		}
		return nil, nil, false
	})
	r.sleepRandom(2000, 2500)
	return func() {
		isBlocking.Store(false)
		close(released)
	}
}

// resetConsumerOffsets rewinds the consumer group to the start, while no issuer runs.
func resetConsumerOffsets(r *round) func() {
	for _, issuer := range r.issuers {
		issuer.Kill()
	}
	client := testenv.Must(kgo.NewClient(kgo.SeedBrokers(r.kafka.ListenAddrs()...)))
	defer client.Close()
	admin := kadm.NewClient(client)
	starts := testenv.Must(admin.ListStartOffsets(r.Context(), topic)).Offsets()
	// Kafka allows this once the dead members' sessions have expired.
	testenv.WaitUntil(r, func(c *assert.CollectT) { require.NoError(c, admin.CommitAllOffsets(r.Context(), topic, starts)) })
	return func() {
		for _, issuer := range r.issuers {
			issuer.start(r.T)
		}
	}
}

// flushRedisBehindStalledQueue fails every commit that applies a record, so that claims are pending when Redis loses its data.
func flushRedisBehindStalledQueue(r *round) func() {
	executeSQL := func(sql string) {
		testenv.WaitUntil(r, func(c *assert.CollectT) {
			_, err := r.sql.Exec(r.Context(), sql)
			assert.NoError(c, err)
		})
	}
	executeSQL(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''stalled''; END';
		CREATE TRIGGER stall BEFORE UPDATE ON firstcome.campaigns FOR EACH ROW
		WHEN (NEW.state->>'applied' IS DISTINCT FROM OLD.state->>'applied') EXECUTE FUNCTION stall()`)
	// Free seats let a claim that bypassed the queue take one.
	r.editSpec(func(s *spec) { s.Capacity += maxCapacity / 2 })
	r.waitForSpec()
	r.allowTraffic()
	repeatOnRedis("FLUSHALL")(r)
	return func() { executeSQL(`DROP FUNCTION stall CASCADE`) }
}
