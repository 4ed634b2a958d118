package chaos

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

// fault is a failure of one target. inject returns the function that reverts it.
type fault struct {
	name, target string
	// isExclusive is set if the fault also controls other targets, and so cannot be combined.
	isExclusive bool
	inject      func(*round) (revert func())
}

// restoreFault runs on Direct campaigns only: claims that were pending at the backup are lost with the later commits.
const restoreFault = "PostgreSQL restored from a backup"

var faults = []fault{
	{"issuer killed", "issuer", false, func(r *round) func() { return r.killProcess(r.pickIssuer()) }},
	{"issuer frozen", "issuer", false, func(r *round) func() { return pauseProcess(r.pickIssuer()) }},
	{"issuer killed holding the lock", "issuer", true, func(r *round) func() { return r.killProcess(r.pauseIssuerHoldingLock()) }},
	{"issuer frozen holding the lock", "issuer", true, pauseLockHolder},
	{"operator killed", "operator", false, func(r *round) func() { return r.killProcess(r.operator) }},
	{"operator frozen", "operator", false, func(r *round) func() { return pauseProcess(r.operator) }},
	{"operator killed while closing", "operator", true, func(r *round) func() { return r.injectWhileClosing(r.killProcess) }},
	{"operator frozen while closing", "operator", true, func(r *round) func() { return r.injectWhileClosing(pauseProcess) }},
	{"two operators", "operator", true, runTwoOperators},
	{"notifier killed", "notifier", false, func(r *round) func() { return r.killProcess(r.notifier) }},
	{"notifier killed while sending", "notifier", true, killSendingNotifier},
	{"Redis killed", "redis", false, killRedis},
	{"Redis flushed", "redis", false, repeatOnRedis("FLUSHALL")},
	{"Redis scripts flushed", "redis", false, repeatOnRedis("SCRIPT FLUSH")},
	{"Redis frozen", "redis", false, pauseRedis},
	{"Redis out of memory", "redis", false, limitRedisMemory("noeviction")},
	{"Redis evicting", "redis", false, limitRedisMemory("volatile-lru")},
	{"Redis failed over to a stale replica", "redis", false, failOverToStaleRedis},
	{"PostgreSQL killed", "postgres", false, killPostgres},
	{"PostgreSQL replies to COMMIT cut", "postgres", false, dropCommitReplies},
	{"PostgreSQL failed over", "postgres", false, failOverPostgres},
	{"PostgreSQL failed over past unreplicated commits", "postgres", true, failOverPastUnreplicatedCommits},
	{restoreFault, "postgres", true, restorePostgres},
	{"Kafka stopped", "kafka", false, stopKafka},
	{"Kafka's acknowledgements withheld", "kafka", false, withholdAcknowledgements},
	{"Kafka redelivering everything", "kafka", true, resetConsumerOffsets},
	{"Redis flushed while the queue is stalled", "kafka", true, flushRedisBehindStalledQueue},
	{"object lost", "spec", true, deleteObjectWhileOperatorIsDown},
	{"many draws due at once", "spec", true, scheduleSimultaneousDraws},
	{"spec edited", "spec", false, editSpecRandomly},
}

func (r *round) pickIssuer() *process { return r.issuers[r.random.IntN(len(r.issuers))] }

func (r *round) killProcess(p *process) func() {
	p.Kill()
	return func() { p.start(r.T) }
}

func pauseProcess(p *process) func() {
	p.Pause()
	return p.Resume
}

// pauseIssuerHoldingLock pauses and resumes an issuer until it is paused with a campaign's row lock.
func (r *round) pauseIssuerHoldingLock() *process {
	p := r.pickIssuer()
	for attempt := 0; ; attempt++ {
		require.Less(r, attempt, 20_000, "%s was never caught with the lock", p.name)
		p.Pause()
		var holdsLock bool
		require.NoError(r, r.sql.QueryRow(r.Context(), `SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE application_name = $1 AND state = 'idle in transaction' AND backend_xid IS NOT NULL)`, p.name).Scan(&holdsLock))
		if holdsLock {
			return p
		}
		p.Resume()
		r.sleepRandom(0, 2)
	}
}

// pauseLockHolder resumes the issuer only after the other issuers have recovered.
func pauseLockHolder(r *round) func() {
	paused := r.pauseIssuerHoldingLock()
	r.waitForRecovery(paused)
	return paused.Resume
}

// injectWhileClosing calls inject on the operator while its recount is waiting for a lock that the test holds.
func (r *round) injectWhileClosing(inject func(*process) func()) func() {
	r.editSpec(func(s *spec) { s.ClosesAt = timeAfterMillis(700) })
	r.waitForSpec()
	r.operator.Pause()
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND state->>'stage' = 'closed'`, r.key.Name)
	holder := testenv.Must(r.sql.Begin(r.Context()))
	defer func() { require.NoError(r, holder.Rollback(r.Context())) }()
	testenv.Must(holder.Exec(r.Context(), `LOCK firstcome.claims`))
	r.operator.Resume()
	// On a busy machine the operator may have finished before it could be stopped.
	r.waitForRow(`SELECT FROM pg_stat_activity WHERE application_name = 'operator' AND wait_event_type = 'Lock'
		UNION ALL SELECT FROM firstcome.campaigns WHERE name = $1 AND state->'final' IS NOT NULL`, r.key.Name)
	return inject(r.operator)
}

// runTwoOperators pauses either operator during spec edits, so that it resumes with a stale cache.
func runTwoOperators(r *round) func() {
	operators := []*process{r.operator, r.startProcess(r.T, "second-operator", "operator")}
	for range 4 {
		r.editSpec(func(s *spec) { s.Capacity++ })
		r.sleepRandom(0, 15)
		resume := pauseProcess(operators[r.random.IntN(2)])
		r.editSpec(func(s *spec) { s.Capacity++ })
		r.sleepRandom(20, 100)
		resume()
	}
	return func() {
		r.waitForSpec()
		// The capacity only increased, so a decrease in the log is a stale write.
		testenv.WaitUntil(r, func(c *assert.CollectT) {
			assert.NoError(c, r.generator.history.ReadRecords(r.Context(), r.stores.Ledger, r.key))
		})
		var capacities []int
		last := &campaign.Spec{}
		for _, entry := range r.generator.history.Entries {
			for _, event := range entry.Events {
				if event.Spec == nil {
					continue
				}
				// Only a new roster or draw time may log a capacity again.
				hasNewRoster := last.Roster != nil && last.Roster.Digest != event.Spec.Roster.Digest
				hasNewDrawTime := !last.DrawAt.Equal(event.Spec.DrawAt)
				if (!hasNewRoster && !hasNewDrawTime) || event.Spec.Capacity != last.Capacity {
					capacities = append(capacities, event.Spec.Capacity)
				}
				last = event.Spec
			}
		}
		assert.IsIncreasing(r, capacities)
	}
}

func editSpecRandomly(r *round) func() {
	for range 8 {
		r.editSpec(func(s *spec) {
			s.Capacity, s.Paused, s.ClosesAt = 1+r.random.Int32N(maxCapacity), r.random.IntN(4) == 0, ""
			if r.random.IntN(4) == 0 {
				s.ClosesAt = timeAfterMillis(r.random.IntN(40))
			}
		})
		r.sleepRandom(10, 100)
	}
	r.editSpec(func(s *spec) { s.Paused, s.ClosesAt = false, "" })
	return func() {}
}
