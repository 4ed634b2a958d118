package chaos

import (
	"bytes"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/dev/localstack"
	"github.com/firstcome/firstcome/internal/testenv"
)

// repliesToDrop is how many more replies to a COMMIT that wrote claims are to be dropped.
var repliesToDrop atomic.Int64

// commitReplyDropper closes a connection instead of forwarding its COMMIT reply.
type commitReplyDropper struct{}

func (commitReplyDropper) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			isWriteCommit := chunk != nil && bytes.Contains(chunk.Data, []byte("INSERT 0 ")) && bytes.Contains(chunk.Data, []byte("COMMIT\x00"))
			shouldDrop := isWriteCommit && repliesToDrop.Add(-1) >= 0
			if chunk == nil || shouldDrop {
				stub.Close()
				return
			}
			stub.Output <- chunk
		}
	}
}

func (s *system) startPostgres(t *testing.T) (url string) {
	s.postgres = s.runPostgres(t, s.newDir())
	t.Cleanup(func() { s.postgres.Kill() })
	toxics.Register("cut_commit", new(commitReplyDropper))
	s.proxy = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()),
		"postgres", testenv.FindFreeAddress(t), s.postgres.Addr())
	testenv.Must(s.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "cut_commit", "stream": "downstream"}`)))
	require.NoError(t, s.proxy.Start())
	t.Cleanup(s.proxy.Stop)
	return strings.Replace(s.postgres.URL(), s.postgres.Addr(), s.proxy.Listen, 1)
}

func (s *system) runPostgres(t *testing.T, dir string) *localstack.Postgres {
	s.postgresDirs = append(s.postgresDirs, dir)
	return testenv.Must(localstack.StartPostgres(t.Context(), localstack.PostgresOptions{Bin: s.binDirectory, Dir: dir}))
}

// switchPrimary points the proxy at next, the server started last. The old primary must be stopped.
func (r *round) switchPrimary(next *localstack.Postgres) {
	require.NoError(r, r.proxy.Update(&toxiproxy.Proxy{Listen: r.proxy.Listen, Upstream: next.Addr(), Enabled: true}))
	require.NoError(r, os.RemoveAll(r.postgresDirs[0]))
	r.postgres, r.postgresDirs = next, r.postgresDirs[1:]
}

func (r *round) executeOnPostgres(server *localstack.Postgres, statements ...string) {
	conn := testenv.Must(pgx.Connect(r.Context(), server.URL()))
	defer conn.Close(r.Context())
	for _, statement := range statements {
		testenv.Must(conn.Exec(r.Context(), statement))
	}
}

func (r *round) waitForRow(query string, args ...any) {
	testenv.WaitUntil(r, func(c *assert.CollectT) {
		var found bool
		assert.NoError(c, r.sql.QueryRow(r.Context(), "SELECT EXISTS ("+query+")", args...).Scan(&found))
		assert.True(c, found, query)
	})
}

func killPostgres(r *round) func() {
	r.postgres.Kill()
	return func() { require.NoError(r, r.postgres.Restart(r.Context())) }
}

func dropCommitReplies(r *round) func() {
	const maxDrops = 30
	repliesToDrop.Store(maxDrops)
	testenv.WaitUntil(r, func(c *assert.CollectT) { assert.Less(c, repliesToDrop.Load(), int64(maxDrops-2)) })
	return func() { repliesToDrop.Store(0) }
}

func (r *round) startStandby() *localstack.Postgres {
	dir := r.newDir()
	require.NoError(r, r.postgres.Copy(r.Context(), dir, true))
	standby := r.runPostgres(r.T, dir)
	r.executeOnPostgres(r.postgres, `ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`)
	r.waitForRow(`SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND flush_lsn >= pg_current_wal_flush_lsn() - 4096`)
	// Commits from before the setting were not waited for. This synchronous commit replicates them.
	r.executeOnPostgres(r.postgres, `SELECT pg_logical_emit_message(true, 'chaos', '')`)
	return standby
}

func (r *round) promoteStandby(standby *localstack.Postgres) {
	r.executeOnPostgres(standby, `SELECT pg_promote()`)
	r.switchPrimary(standby)
}

func failOverPostgres(r *round) func() {
	standby := r.startStandby()
	r.allowTraffic()
	r.postgres.Kill()
	return func() { r.promoteStandby(standby) }
}

// failOverPastUnreplicatedCommits loses the standby first. Commits then wait for
// it and are cancelled, which leaves them visible on a primary that is about to die.
func failOverPastUnreplicatedCommits(r *round) func() {
	standby := r.startStandby()
	r.allowTraffic()
	standby.Kill()
	for range 5 {
		r.waitForRow(`SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		r.executeOnPostgres(r.postgres, `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		r.sleepRandom(20, 60)
	}
	r.postgres.Kill()
	return func() {
		require.NoError(r, standby.Restart(r.Context()))
		r.promoteStandby(standby)
	}
}

// restorePostgres restores a backup. Later operations are lost by definition, and are removed
// from the history; the gate and the issuers still cache their effects.
func restorePostgres(r *round) func() {
	r.generator.stop()
	dir, operationCount, startTime := r.newDir(), r.generator.countOperations(), time.Now()
	require.NoError(r, r.postgres.Copy(r.Context(), dir, false))
	r.generator.start()
	r.editSpec(func(s *spec) { s.Capacity += 3 })
	r.waitForSpec()
	r.allowTraffic()
	r.generator.stop()
	r.postgres.Kill()
	r.generator.truncateHistory(operationCount)
	r.receiver.rolledBack[r.key.Name] = [2]time.Time{startTime, time.Now()}
	r.generator.start()
	return func() { r.switchPrimary(r.runPostgres(r.T, dir)) }
}
