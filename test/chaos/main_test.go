// Package chaos injects faults into real firstcome processes and stores under load,
// and checks the clients' responses against the invariants.
package chaos

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

var (
	rounds    = flag.Int("rounds", 0, "how many rounds to run (default: each fault once, and two mixed)")
	firstSeed = flag.Uint64("seed", 0, "the first round's seed; each later round adds one")
)

// selectFaults derives a round's faults from seed: each single fault in order, then mixedRounds combinations.
func selectFaults(seed uint64, random *rand.Rand) []fault {
	if index := int(seed % uint64(len(faults)+mixedRounds)); index < len(faults) {
		return faults[index : index+1]
	}
	var mixed []fault
	for _, i := range random.Perm(len(faults)) {
		hasSameTarget := func(f fault) bool { return f.target == faults[i].target }
		if len(mixed) < 3 && !faults[i].isExclusive && !slices.ContainsFunc(mixed, hasSameTarget) {
			mixed = append(mixed, faults[i])
		}
	}
	// PostgreSQL faults go first: they need commits in progress, which the other faults can stop.
	if i := slices.IndexFunc(mixed, func(f fault) bool { return f.target == "postgres" }); i > 0 {
		mixed[0], mixed[i] = mixed[i], mixed[0]
	}
	return mixed
}

const mixedRounds = 10

func TestInvariantsHoldUnderFaults(t *testing.T) {
	s := startSystem(t)
	count := *rounds
	if count == 0 {
		count = len(faults) + 2
	}
	results := map[string][]roundResult{}
	for seed := *firstSeed; seed < *firstSeed+uint64(count) && !t.Failed(); seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		selected := selectFaults(seed, random)
		var names []string
		for _, f := range selected {
			names = append(names, f.name)
		}
		name := strings.Join(names, " + ")
		t.Run(fmt.Sprintf("seed %d: %s", seed, name), func(t *testing.T) {
			if len(selected) > 1 {
				name = "three faults at once"
			}
			results[name] = append(results[name], runRound(t, s, seed, random, selected))
		})
	}
	printSummary(results)
	// A round that failed has not recorded its expected notifications.
	if !t.Failed() {
		s.checkNotifications(t)
	}
	s.checkSecrets(t)
}

// roundResult holds the statistics of a round that passed.
type roundResult struct {
	requests, unknown int
	recovery          time.Duration
}

func printSummary(results map[string][]roundResult) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\trounds\trequests\tunknown\tmedian recovery\tlongest")
	for _, name := range slices.Sorted(maps.Keys(results)) {
		var requests, unknown int
		var recoveries []time.Duration
		for _, o := range results[name] {
			requests, unknown = requests+o.requests, unknown+o.unknown
			recoveries = append(recoveries, o.recovery.Round(time.Millisecond))
		}
		slices.Sort(recoveries)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\n", name, len(recoveries), requests, unknown,
			recoveries[len(recoveries)/2], slices.Max(recoveries))
	}
	_ = table.Flush()
}
