// Package batch forms batches without timers: items that arrive while one batch
// is handled form the next, so a single item is never delayed.
package batch

import (
	"context"
	"runtime"
	"sync"
)

// Queue is a bounded queue with one consumer.
type Queue[T any] struct {
	limit  int
	wakeup chan struct{}

	mu        sync.Mutex
	items     []T
	isStopped bool
}

// NewQueue returns a queue that holds up to limit items.
func NewQueue[T any](limit int) *Queue[T] {
	return &Queue[T]{limit: limit, wakeup: make(chan struct{}, 1)}
}

// Push adds items in order. It never blocks: it returns those that did not
// fit, which is all of them once the queue has stopped.
func (q *Queue[T]) Push(items ...T) (rejected []T) {
	q.mu.Lock()
	acceptedCount := min(len(items), q.limit-len(q.items))
	if q.isStopped {
		acceptedCount = 0
	}
	wasEmpty := len(q.items) == 0
	q.items = append(q.items, items[:acceptedCount]...)
	q.mu.Unlock()
	if wasEmpty && acceptedCount > 0 {
		select {
		case q.wakeup <- struct{}{}:
		default:
		}
	}
	return items[acceptedCount:]
}

// Len returns the number of queued items.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.items)
}

// Run passes batches of up to size items to handle, one at a time. Once ctx
// ends it handles what is still queued, and returns.
func (q *Queue[T]) Run(ctx context.Context, size int, handle func([]T)) {
	for ctx.Err() == nil {
		// Yield to runnable producers. Under load that doubles the batch size; when idle it costs nothing.
		runtime.Gosched()
		if items := q.takeBatch(size); len(items) > 0 {
			handle(items)
			continue
		}
		select {
		case <-q.wakeup:
		case <-ctx.Done():
		}
	}
	// Stop before draining, so that a handler that requeues items cannot keep Run from returning.
	q.mu.Lock()
	q.isStopped = true
	q.mu.Unlock()
	for items := q.takeBatch(size); len(items) > 0; items = q.takeBatch(size) {
		handle(items)
	}
}

func (q *Queue[T]) takeBatch(size int) []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(size, len(q.items))
	items := q.items[:n:n]
	q.items = q.items[n:]
	return items
}
