package load

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Generator is a closed-loop load generator: each connection sends its next request when it has a response.
type Generator struct {
	// Clients share the connections between them.
	Clients     []*Client
	Connections int
	Requests    []Request
	// Done counts the responses so far, for showing progress.
	Done atomic.Int64
}

// Result is the outcome of Generator.Run. Responses are in request order, and omit the requests that were not sent before ctx
// was canceled.
type Result struct {
	Responses []Response
	Duration  time.Duration
}

// Run sends each request once.
func (g *Generator) Run(ctx context.Context) Result {
	responses := make([]Response, len(g.Requests))
	var next atomic.Int64
	var workers sync.WaitGroup
	start := time.Now()
	for connection := range g.Connections {
		client := g.Clients[connection%len(g.Clients)]
		workers.Go(func() {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(responses) {
					return
				}
				responses[i] = client.Do(g.Requests[i])
				g.Done.Add(1)
			}
		})
	}
	workers.Wait()
	return Result{responses[:min(len(responses), int(next.Load()))], time.Since(start)}
}

// CountStatuses counts the responses by status, with 0 for transport errors.
func (r Result) CountStatuses() map[int]int {
	counts := map[int]int{}
	for _, response := range r.Responses {
		counts[response.Status]++
	}
	return counts
}

// Percentile is by nearest rank, in milliseconds.
func Percentile(sorted []time.Duration, percent float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return float64(sorted[int(math.Ceil(float64(len(sorted))*percent/100))-1]) / float64(time.Millisecond)
}
