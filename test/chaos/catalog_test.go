package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
)

// catalogFaultNames lists the faults that do not edit the round's campaign.
var catalogFaultNames = []string{
	"issuer killed holding the lock", "issuer frozen holding the lock", "PostgreSQL replies to COMMIT cut", "PostgreSQL killed",
	"PostgreSQL failed over", "Redis flushed", "operator killed",
}

func TestCatalogInvariantsHoldUnderFaults(t *testing.T) {
	s := startSystem(t)
	results := map[string][]roundResult{}
	for seed := *firstSeed; seed < *firstSeed+uint64(max(len(catalogFaultNames), *rounds/5)) && !t.Failed(); seed++ {
		name := catalogFaultNames[seed%uint64(len(catalogFaultNames))]
		t.Run(fmt.Sprintf("seed %d: %s", seed, name), func(t *testing.T) {
			selected := faults[slices.IndexFunc(faults, func(f fault) bool { return f.name == name })]
			results[name] = append(results[name], newCatalogRound(t, s, seed, fmt.Sprint("term-", seed)).runSwaps(selected))
		})
	}
	t.Run("draw killed midway", func(t *testing.T) { newCatalogRound(t, s, *firstSeed, "drawn-term").runKilledDraw() })
	printSummary(results)
	s.checkSecrets(t)
}

// catalogRound runs one catalog. The key of its round is that of one member.
type catalogRound struct {
	*round
	catalogKey campaign.Key
	clients    catalogClients
}

func newCatalogRound(t *testing.T, s *system, seed uint64, name string) *catalogRound {
	r := &catalogRound{round: &round{T: t, system: s, random: rand.New(rand.NewPCG(seed, 0))}, catalogKey: campaign.CatalogKey("default", name)}
	r.key = campaign.Key{Namespace: "default", Name: r.formatMemberName("lecture-0")}
	r.generator, r.clients.round = &loadGenerator{round: r.round, coupons: map[string]coupon{}}, r
	return r
}

func (r *catalogRound) formatMemberName(section string) string {
	return r.catalogKey.ObjectName() + "-" + section
}

// createCatalog creates two lectures of one course with a lab each, and three electives of which two meet at the same time.
func (r *catalogRound) createCatalog(catalogSpec v1alpha1.CampaignCatalogSpec, capacity int32) *v1alpha1.CampaignCatalog {
	catalog := &v1alpha1.CampaignCatalog{Namespace: r.catalogKey.Namespace, Name: r.catalogKey.ObjectName(), Spec: catalogSpec}
	require.NoError(r, r.cluster.Create(r.Context(), catalog))
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE name = $1 AND spec->'rules' IS NOT NULL`, r.catalogKey.Name)
	meetings := []v1alpha1.Meeting{{Days: []v1alpha1.Weekday{"Mon"}, Start: "09:00", End: "10:15"}}
	sections := map[string]*v1alpha1.Section{
		"lecture-0": {Course: "CS", Credits: 3}, "lab-0": {Course: "CS", Component: "lab", Parent: r.formatMemberName("lecture-0")},
		"lecture-1": {Course: "CS", Credits: 3}, "lab-1": {Course: "CS", Component: "lab", Parent: r.formatMemberName("lecture-1")},
		"elective-0": {Credits: 3, Meetings: meetings}, "elective-1": {Credits: 3, Meetings: meetings}, "elective-2": {Credits: 3},
	}
	for name, section := range sections {
		require.NoError(r, r.cluster.Create(r.Context(), &v1alpha1.CouponCampaign{Namespace: catalog.Namespace, Name: r.formatMemberName(name), Spec: spec{
			Catalog: catalog.Name, Section: section, Capacity: capacity, Waitlist: &v1alpha1.Waitlist{Size: 3},
		}}))
	}
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE spec->>'catalog' = $1 HAVING count(*) = $2`, catalog.Name, len(sections))
	return catalog
}

func (r *catalogRound) runSwaps(selected fault) roundResult {
	catalogSpec := v1alpha1.CampaignCatalogSpec{Limits: []v1alpha1.Limit{{MaxCredits: new(6.0), MaxWaitlists: new(int32(1))}}}
	if r.random.IntN(3) == 0 {
		catalogSpec.ReleaseDelay = &v1alpha1.ReleaseDelay{MaxSeconds: 1}
	}
	r.createCatalog(catalogSpec, 5+r.random.Int32N(4))
	stop := r.clients.start()
	defer stop()
	r.allowTraffic()
	revert := selected.inject(r.round)
	r.sleepRandom(50, 700)
	revert()
	r.waitForRecovery(nil)
	r.allowTraffic()
	stop()
	r.checkCatalog()

	result := roundResult{requests: len(r.clients.history.Operations), recovery: r.recovery}
	for _, op := range r.clients.history.Operations {
		if op.Unknown {
			result.unknown++
		}
	}
	require.True(r, slices.ContainsFunc(r.clients.history.Entries, func(entry *campaign.LogEntry) bool {
		return slices.ContainsFunc(entry.Events, func(event campaign.Event) bool { return event.Type == campaign.EventGranted })
	}), "no change was granted")
	return result
}

func (r *catalogRound) checkCatalog() {
	history := &r.clients.history
	testenv.WaitUntil(r, func(c *assert.CollectT) {
		assert.NoError(c, history.ReadRecords(r.Context(), r.stores.Ledger, r.catalogKey))
	})
	require.Empty(r, history.Check())
	for _, claims := range history.Claims {
		for _, claim := range claims {
			r.codes[claim.Code] = true
		}
	}
	verify := exec.CommandContext(r.Context(), r.binary, "verify", "--catalog", "default/"+r.catalogKey.ObjectName())
	verify.Env = append(os.Environ(), r.env...)
	output, err := verify.CombinedOutput()
	require.NoError(r, err, string(output))
	r.Log(string(output))
}

// runKilledDraw kills every process that can continue a draw, after its first transaction and before its last.
func (r *catalogRound) runKilledDraw() {
	catalog := r.createCatalog(v1alpha1.CampaignCatalogSpec{Draw: &v1alpha1.CatalogDraw{At: timeAfterMillis(int(time.Hour.Milliseconds()))}}, 400)
	stored, students := r.fillCarts()
	lastStudent := slices.MaxFunc(students, func(a, b string) int {
		return cmp.Compare(campaign.ComputeDrawSortKey(stored.Seed, a), campaign.ComputeDrawSortKey(stored.Seed, b))
	})
	// The transaction that writes the last student's results blocks on this lock.
	holder := testenv.Must(r.sql.Begin(r.Context()))
	testenv.Must(holder.Exec(r.Context(), `SELECT FROM firstcome.catalog_students WHERE campaign_id = $1 AND student = $2 FOR UPDATE`, stored.ID, lastStudent))
	due := catalog.DeepCopy()
	due.Spec.Draw.At = timeAfterMillis(0)
	require.NoError(r, r.cluster.Patch(r.Context(), due, client.MergeFrom(catalog)))
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE id = $1 AND state->>'drawing' = 'true' AND state->'drawStep' IS NOT NULL`, stored.ID)

	var restarts []func()
	for _, p := range append([]*process{r.operator}, r.issuers...) {
		restarts = append(restarts, r.killProcess(p))
	}
	require.NoError(r, holder.Rollback(r.Context()))
	for _, restart := range restarts {
		restart()
	}
	r.waitForRow(`SELECT FROM firstcome.campaigns WHERE id = $1 AND state->'drawing' IS NULL`, stored.ID)
	r.checkCatalog()
	require.Len(r, r.clients.history.DrawSnapshot.Students, len(students))
}
