package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

const (
	swapperCount = 12
	// sharedStudentCount students each send changes to all issuers at once.
	sharedStudentCount = 2
)

// catalogClients runs the clients of a catalogRound and records their responses.
type catalogClients struct {
	round   *catalogRound
	mu      sync.Mutex
	history verify.CatalogHistory
}

func (c *catalogClients) start() (stop func()) {
	r := c.round
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	runClient := func(issuer *process, student string, newChange func(step int, random *rand.Rand) *campaign.Change) {
		random := rand.New(rand.NewPCG(r.random.Uint64(), 0))
		running.Go(func() {
			for step := 0; ctx.Err() == nil; step++ {
				delay := time.Duration(random.IntN(20)) * time.Millisecond
				if isUnknown := c.sendChange(issuer, student, newChange(step, random)); isUnknown {
					delay += 100 * time.Millisecond
				}
				time.Sleep(delay)
			}
		})
	}
	for n := range swapperCount {
		// Odd and even students start in opposite directions.
		runClient(r.issuers[n%len(r.issuers)], fmt.Sprint("swapper", n), func(step int, random *rand.Rand) *campaign.Change {
			return c.newChange(random, c.listCourse((step+n)%2), c.listCourse((step+n+1)%2))
		})
	}
	for n := range sharedStudentCount {
		for _, issuer := range r.issuers {
			runClient(issuer, fmt.Sprint("shared", n), func(_ int, random *rand.Rand) *campaign.Change {
				choices := c.listChoices()
				order := random.Perm(len(choices))
				return c.newChange(random, choices[order[0]], choices[order[1]])
			})
		}
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *catalogClients) listCourse(index int) []string {
	return []string{c.round.formatMemberName(fmt.Sprint("lecture-", index)), c.round.formatMemberName(fmt.Sprint("lab-", index))}
}

func (c *catalogClients) listChoices() [][]string {
	choices := [][]string{c.listCourse(0), c.listCourse(1)}
	for n := range 3 {
		choices = append(choices, []string{c.round.formatMemberName(fmt.Sprint("elective-", n))})
	}
	return choices
}

func (*catalogClients) newChange(random *rand.Rand, adds, drops []string) *campaign.Change {
	change := &campaign.Change{Add: adds, Waitlist: random.IntN(2) == 0}
	for _, name := range drops {
		change.Drop = append(change.Drop, campaign.Drop{Campaign: name})
	}
	return change
}

func (c *catalogClients) sendChange(issuer *process, student string, change *campaign.Change) (isUnknown bool) {
	body := testenv.Must(json.Marshal(map[string]any{"add": change.Add, "drop": change.Drop, "waitlist": change.Waitlist}))
	start := time.Now()
	response := issuer.client.Do(load.Request{
		Method: http.MethodPatch, Path: load.CatalogPath(c.round.catalogKey) + "/claims", Token: testenv.SignToken(student), Body: string(body),
	})
	op := testenv.NewOperation(campaign.Request{Action: campaign.ActionChange, Student: student, Change: change}, start, response)
	op.Outcome.Catalog = &campaign.CatalogOutcome{State: op.Outcome.Claim.State}
	if !errors.Is(response.Err, syscall.ECONNREFUSED) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.history.Operations = append(c.history.Operations, op)
	}
	return op.Unknown
}

// fillCarts saves more random carts than one transaction can draw.
func (r *catalogRound) fillCarts() (catalog *campaign.Campaign, students []string) {
	catalog, _, err := r.stores.Ledger.Load(r.Context(), r.catalogKey)
	require.NoError(r, err)
	var requests []campaign.Request
	for n := range campaign.MaxMoves {
		choices := r.clients.listChoices()
		r.random.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
		students = append(students, fmt.Sprint("entrant", n))
		requests = append(requests, campaign.Request{
			Action: campaign.ActionPutCart, Student: students[n], Cart: []campaign.CartItem{{Choices: choices[:2], Waitlist: true}, {Choices: choices[2:]}},
		})
	}
	for batch := range slices.Chunk(requests, 500) {
		testenv.WaitUntil(r, func(c *assert.CollectT) {
			assert.NoError(c, r.stores.Ledger.Commit(r.Context(), []ledger.UnitWork{{Campaign: catalog, Requests: batch}})[0].Err)
		})
	}
	return catalog, students
}
