package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

const (
	maxCapacity = 60
	// lateStudentCount is how many students may be needed to sell a campaign out.
	lateStudentCount = 10 * maxCapacity
)

type spec = v1alpha1.CouponCampaignSpec

// round runs one campaign from creation to deletion.
type round struct {
	*testing.T
	*system
	random      *rand.Rand
	key         campaign.Key
	generator   *loadGenerator
	subscribers []*subscriber
	// roster is nil in a round without one.
	roster *corev1.ConfigMap
	// recovery is the longest that an issuer took to serve again once it could.
	recovery  time.Duration
	stepStart time.Time
}

func runRound(t *testing.T, s *system, seed uint64, random *rand.Rand, selected []fault) roundResult {
	r := &round{T: t, system: s, random: random, stepStart: time.Now(), key: campaign.Key{Namespace: "default", Name: fmt.Sprint("round-", seed)}}
	r.generator = &loadGenerator{round: r, coupons: map[string]coupon{}}
	object := r.newObject()
	object.Spec = spec{Capacity: 3 + random.Int32N(maxCapacity/2), OpensAt: timeAfterMillis(random.IntN(200))}
	if slices.ContainsFunc(selected, func(f fault) bool { return f.target == "kafka" }) ||
		(random.IntN(4) == 0 && selected[0].name != restoreFault) {
		object.Spec.Mode = v1alpha1.Queued
	}
	r.pickRules(&object.Spec)
	if seed%rosterInterval == 0 {
		r.addRoster(&object.Spec)
	}
	// A draw that has passed by the time the operator first sees it would be rejected.
	draw := object.Spec.Draw
	if draw != nil {
		object.Spec.Draw = &v1alpha1.Draw{At: timeAfterMillis(int(time.Hour.Milliseconds()))}
	}
	require.NoError(t, s.cluster.Create(t.Context(), object))
	r.waitForSpec()
	if draw != nil {
		r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND state->>'stage' = 'open'`, r.key.Name)
		r.editSpec(func(s *spec) { s.Draw = draw })
		r.waitForSpec()
	}

	r.generator.start()
	defer r.generator.stop()
	defer r.openStreams()()
	r.allowTraffic()
	var reverts []func()
	for _, f := range selected {
		reverts = append(reverts, f.inject(r))
		r.logSlowStep("injecting " + f.name)
	}
	if r.roster != nil {
		r.replaceRoster()
	}
	r.sleepRandom(50, 700)
	for i, revert := range reverts {
		revert()
		r.logSlowStep("healing " + selected[i].name)
	}
	r.waitForRecovery(nil)
	r.waitForGate()
	r.allowTraffic()
	r.generator.stop()
	r.logSlowStep("recovering")

	r.sellOut()
	r.logSlowStep("selling out")
	r.closeAndCheck()
	result := roundResult{requests: len(r.generator.history.Operations), recovery: r.recovery}
	for _, op := range r.generator.history.Operations {
		if op.Unknown {
			result.unknown++
		}
	}
	return result
}

// logSlowStep logs step if it took more than three seconds.
func (r *round) logSlowStep(step string) {
	if elapsed := time.Since(r.stepStart); elapsed > 3*time.Second {
		r.Logf("%s took %s", step, elapsed.Round(time.Second))
	}
	r.stepStart = time.Now()
}

// sleepRandom sleeps for a seeded duration from minMillis to maxMillis. It shapes the load and does not synchronize.
func (r *round) sleepRandom(minMillis, maxMillis int) {
	time.Sleep(time.Duration(minMillis*1000+r.random.IntN((maxMillis-minMillis)*1000)) * time.Microsecond)
}

func (r *round) allowTraffic() { r.sleepRandom(150, 350) }

func timeAfterMillis(milliseconds int) v1alpha1.Time {
	return v1alpha1.Time(time.Now().Add(time.Duration(milliseconds) * time.Millisecond).Format(time.RFC3339Nano))
}

func (r *round) newObject() *v1alpha1.CouponCampaign {
	return &v1alpha1.CouponCampaign{Namespace: r.key.Namespace, Name: r.key.Name}
}

func (r *round) getObject() *v1alpha1.CouponCampaign {
	object := r.newObject()
	assert.NoError(r, r.cluster.Get(r.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (r *round) editSpec(change func(*spec)) {
	before := r.getObject()
	after := before.DeepCopy()
	change(&after.Spec)
	clampSpec(&after.Spec)
	require.NoError(r, r.cluster.Patch(r.Context(), after, client.MergeFrom(before)))
}

// waitForSpec waits until the ledger has the object's latest spec and roster.
func (r *round) waitForSpec() {
	object := r.getObject()
	source := fmt.Sprintf("%s/%d", object.UID, object.Generation)
	if r.roster != nil {
		source += "/" + r.roster.ResourceVersion
	}
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE source = $1 AND capacity = $2`, source, object.Spec.Capacity)
}

// waitForRecovery waits until the ledger has decided a request from each issuer but excluded, and records the duration.
func (r *round) waitForRecovery(excluded *process) {
	startTime := time.Now()
	for _, issuer := range slices.DeleteFunc(slices.Clone(r.issuers), func(p *process) bool { return p == excluded }) {
		for {
			op := r.generator.sendAndRecord(issuer, campaign.Request{Action: campaign.ActionRead, Student: "probe"})
			if !op.Unknown {
				break
			}
			require.Less(r, time.Since(startTime), testenv.DefaultTimeout, "%s did not recover", issuer.name)
			time.Sleep(5 * time.Millisecond)
		}
	}
	r.recovery = max(r.recovery, time.Since(startTime))
}

// waitForGate waits until the gate has reached the ledger's current revision.
func (r *round) waitForGate() {
	var target campaign.Revision
	testenv.WaitUntil(r, func(c *assert.CollectT) {
		if target.Seq == 0 {
			current, _, err := r.stores.Ledger.Load(r.Context(), r.key)
			require.NoError(c, err)
			target = current.Revision
		}
		contents, err := r.stores.Gate.ReadOne(r.Context(), r.key)
		require.NoError(c, err)
		assert.GreaterOrEqual(c, contents.Revision.Seq, target.Seq)
	})
}

// sellOut has new students take every seat that is left. A leaked seat would make the last refusal incorrect.
func (r *round) sellOut() {
	r.editSpec(func(s *spec) { s.ClosesAt = "" })
	r.waitForSpec()
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND (spec->'drawAt' IS NULL OR state->'drawnAt' IS NOT NULL)`, r.key.Name)
	for n := 0; ; n++ {
		require.Less(r, n, lateStudentCount, "the campaign does not sell out")
		student := fmt.Sprint("late", n)
		op := r.generator.sendAndRecord(r.pickIssuer(), campaign.Request{Action: campaign.ActionClaim, Student: student, Groups: []string{eligibleGroup, seniorGroup}})
		if op.Outcome.Refusal == campaign.SoldOut {
			return
		}
		if op.Unknown {
			time.Sleep(100 * time.Millisecond)
		}
		// Once more students have claimed than any capacity, the consumer is behind: a killed issuer
		// keeps its partitions until its session times out.
		if n > 2*maxCapacity && op.Outcome.Claim.State == campaign.Pending {
			testenv.WaitUntil(r, func(c *assert.CollectT) {
				read := r.generator.sendAndRecord(r.issuers[0], campaign.Request{Action: campaign.ActionRead, Student: student})
				assert.False(c, read.Unknown || read.Outcome.Claim.State == campaign.Pending, "the claim of %s is still pending", student)
			})
		}
	}
}

func (r *round) closeAndCheck() {
	r.editSpec(func(s *spec) { s.ClosesAt = timeAfterMillis(0) })
	var object *v1alpha1.CouponCampaign
	testenv.WaitUntil(r, func(c *assert.CollectT) {
		object = r.getObject()
		assert.Equal(c, object.Generation, object.Status.ObservedGeneration)
		assert.True(c, meta.IsStatusConditionTrue(object.Status.Conditions, v1alpha1.Reconciled), "%+v", object.Status)
	})
	history := &r.generator.history
	testenv.WaitUntil(r, func(c *assert.CollectT) { assert.NoError(c, history.ReadRecords(r.Context(), r.stores.Ledger, r.key)) })
	r.logSlowStep("closing")
	r.checkStreams()
	r.logSlowStep("checking the streams")
	require.Empty(r, history.Check())
	r.logSlowStep("checking the history")
	r.receiver.expectNotifications(r.key.Name, history.Entries)
	for _, claim := range history.Claims {
		r.codes[claim.Code] = true
	}
	assert.EqualValues(r, history.Campaign.Issued, object.Status.Issued)
	assert.EqualValues(r, history.Campaign.Spec.Capacity, object.Spec.Capacity)

	verify := exec.CommandContext(r.Context(), r.binary, "verify", r.key.String())
	verify.Env = append(os.Environ(), r.env...)
	output, err := verify.CombinedOutput()
	require.NoError(r, err, string(output))
	// Otherwise a restarted operator would have every earlier round to reconcile first.
	require.NoError(r, r.cluster.Delete(r.Context(), object))
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND state->>'retired' = 'true'`, r.key.Name)
}
