//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/tool/load"
)

const (
	connectionCount = 32
	// studentsPerSecond leaves a small machine enough CPU to start pods.
	studentsPerSecond = 500
	lectureSeats      = 2000
	// couponSeats never sells out, so that every fault and the upgrade overlap with grants.
	couponSeats = 500_000
)

var (
	lecture = campaign.Key{Namespace: campaignNamespace, Name: "lecture"}
	coupons = campaign.Key{Namespace: campaignNamespace, Name: "coupons"}
)

// loadGenerator has each new student claim in both campaigns, and retries until the outcome is known.
type loadGenerator struct {
	url          string
	auth         auth.Config
	studentCount atomic.Int64

	mu sync.Mutex
	// codes has the code that each granted student received.
	codes map[campaign.Key]map[string]string
	// failures counts the requests that got a 503 or no response, by status and error.
	failures map[string]int
}

func (c *loadGenerator) sendWithClient(client *load.Client, method, path, student string) load.Response {
	token, err := auth.Sign(c.auth, auth.Identity{Student: student}, time.Hour)
	if err != nil {
		return load.Response{Err: err}
	}
	return client.Do(load.Request{Method: method, Path: path, Token: token})
}

// runUnderLoad generates load from before action until after it, and returns the failure counts.
func (tc *testCluster) runUnderLoad(action func()) map[string]int {
	tc.Helper()
	c := tc.generator
	c.failures = map[string]int{}
	loadCtx, stop := context.WithCancel(tc.ctx)
	limiter := rate.NewLimiter(studentsPerSecond, connectionCount)
	var group errgroup.Group
	for range connectionCount {
		group.Go(func() error { return c.runClient(loadCtx, limiter) })
	}
	finish := sync.OnceValue(func() error { stop(); return group.Wait() })
	defer func() { assert.NoError(tc, finish()) }()
	waitForMoreStudents := func() {
		before := c.studentCount.Load()
		tc.waitUntil(func(t *assert.CollectT) { assert.Greater(t, c.studentCount.Load(), before+studentsPerSecond) })
	}
	waitForMoreStudents()
	action()
	waitForMoreStudents()
	require.NoError(tc, finish())
	tc.Logf("%d students so far; failed requests: %v", c.studentCount.Load(), c.failures)
	return c.failures
}

func (c *loadGenerator) runClient(ctx context.Context, limiter *rate.Limiter) error {
	client, err := load.NewClient(c.url)
	if err != nil {
		return err
	}
	defer client.Close()
	for c.studentCount.Load() < couponSeats-connectionCount {
		if err := limiter.Wait(ctx); err != nil {
			break
		}
		student := fmt.Sprint("s", c.studentCount.Add(1))
		for _, key := range []campaign.Key{lecture, coupons} {
			if err := c.claimWithRetry(client, key, student); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *loadGenerator) claimWithRetry(client *load.Client, key campaign.Key, student string) error {
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(100 * time.Millisecond) {
		response := c.sendWithClient(client, http.MethodPut, load.ClaimPath(key), student)
		switch {
		case response.Status == http.StatusCreated, response.Status == http.StatusOK:
			c.mu.Lock()
			c.codes[key][student] = response.Claim().Code
			c.mu.Unlock()
			return nil
		case key == lecture && response.Reason() == campaign.SoldOut:
			return nil
		case (response.Status != 0 && response.Status != http.StatusServiceUnavailable) || time.Now().After(deadline):
			return fmt.Errorf("%s in %s got %+v", student, key, response)
		}
		c.mu.Lock()
		c.failures[fmt.Sprint(response.Status, " ", unwrapRootCause(response.Err))]++
		c.mu.Unlock()
	}
}

// unwrapRootCause strips the wrappers' addresses, which differ each time.
func unwrapRootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
