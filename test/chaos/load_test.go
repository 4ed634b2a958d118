package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
	"github.com/firstcome/firstcome/internal/tool/verify"
)

const (
	clientCount  = 18
	studentCount = 120
)

// loadGenerator runs the clients of one round and records their responses.
type loadGenerator struct {
	round   *round
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	history verify.History
	coupons map[string]coupon
}

func (c *loadGenerator) start() {
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(c.round.Context())
	for n := range clientCount {
		random := rand.New(rand.NewPCG(c.round.random.Uint64(), 0))
		c.running.Go(func() { c.runStudentClient(ctx, c.round.issuers[n%len(c.round.issuers)], random) })
	}
	for _, issuer := range c.round.issuers[:2] {
		random := rand.New(rand.NewPCG(c.round.random.Uint64(), 0))
		c.running.Go(func() { c.runStaffClient(ctx, issuer, random) })
	}
	c.running.Go(func() { c.pollRevision(ctx) })
}

func (c *loadGenerator) stop() {
	c.cancel()
	c.running.Wait()
}

// runStudentClient claims, reads and cancels for random students. It retries an unknown outcome once.
func (c *loadGenerator) runStudentClient(ctx context.Context, issuer *process, random *rand.Rand) {
	actions := []campaign.Action{campaign.ActionClaim, campaign.ActionClaim, campaign.ActionClaim, campaign.ActionRead, campaign.ActionCancel, campaign.ActionCancel}
	var request campaign.Request
	for isRetry := false; ctx.Err() == nil; {
		if !isRetry {
			request = campaign.Request{Action: actions[random.IntN(len(actions))], Student: fmt.Sprint("s", random.IntN(studentCount))}
			request.Groups = computeGroups(request.Student)
		}
		delay := time.Duration(random.IntN(30)) * time.Millisecond
		unknown := c.sendAndRecord(issuer, request).Unknown
		isRetry = unknown && !isRetry
		if unknown {
			delay += 100 * time.Millisecond
		}
		time.Sleep(delay)
	}
}

var methods = map[campaign.Action]string{
	campaign.ActionClaim: http.MethodPut, campaign.ActionRead: http.MethodGet, campaign.ActionCancel: http.MethodDelete,
	campaign.ActionEnroll: http.MethodPut, campaign.ActionRemove: http.MethodDelete, campaign.ActionRedeem: http.MethodPut, campaign.ActionUndoRedemption: http.MethodDelete,
}

func (c *loadGenerator) sendRequest(issuer *process, request campaign.Request) load.Response {
	if request.Staff != nil {
		return c.sendAsStaff(issuer, request)
	}
	return issuer.client.Do(load.Request{
		Method: methods[request.Action], Path: load.ClaimPath(c.round.key), Token: testenv.SignToken(request.Student, request.Groups...),
	})
}

// sendAndRecord sends request and appends the operation to the history.
func (c *loadGenerator) sendAndRecord(issuer *process, request campaign.Request) verify.Operation {
	start := time.Now()
	response := c.sendRequest(issuer, request)
	op := testenv.NewOperation(request, start, response)
	if !errors.Is(response.Err, syscall.ECONNREFUSED) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.history.Operations = append(c.history.Operations, op)
		c.recordCoupon(request.Student, response)
	}
	return op
}

// pollRevision records the campaign's revision over time, which dates the changes that no client made.
func (c *loadGenerator) pollRevision(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		var observation verify.Observation
		if err := c.round.sql.QueryRow(ctx, `SELECT seq, position_id FROM firstcome.campaigns WHERE name = $1`, c.round.key.Name).Scan(&observation.Revision.Seq, &observation.Revision.ID); err == nil {
			observation.At = time.Now()
			c.mu.Lock()
			c.history.Observations = append(c.history.Observations, observation)
			c.mu.Unlock()
		}
	}
}

// countOperations and truncateHistory require a stopped generator.
func (c *loadGenerator) countOperations() int { return len(c.history.Operations) }

func (c *loadGenerator) truncateHistory(count int) {
	c.history.Operations = c.history.Operations[:count]
}
