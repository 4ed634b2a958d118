package batch_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/issuer/batch"
)

// drainQueue stops the queue and returns the batches that were in it.
func drainQueue(t *testing.T, q *batch.Queue[int], size int) (batches [][]int) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	q.Run(ctx, size, func(items []int) { batches = append(batches, items) })
	return batches
}

func TestASingleItemIsNotDelayedAndLaterItemsFormTheNextBatch(t *testing.T) {
	q := batch.NewQueue[int](10)
	batches, proceed := make(chan []int, 2), make(chan struct{})
	go q.Run(t.Context(), 10, func(items []int) { batches <- items; <-proceed })

	q.Push(1)
	require.Equal(t, []int{1}, <-batches)
	q.Push(2)
	q.Push(3, 4)
	close(proceed)
	assert.Equal(t, []int{2, 3, 4}, <-batches)
}

func TestAFullQueueReturnsRejectedItems(t *testing.T) {
	q := batch.NewQueue[int](3)
	assert.Empty(t, q.Push(1, 2))
	assert.Equal(t, []int{4, 5}, q.Push(3, 4, 5))
	assert.Equal(t, []int{6}, q.Push(6))
	assert.Equal(t, 3, q.Len())
}

func TestAStoppedQueueDrainsAndRejectsNewItems(t *testing.T) {
	q := batch.NewQueue[int](10)
	q.Push(1, 2, 3, 4, 5)
	assert.Equal(t, [][]int{{1, 2}, {3, 4}, {5}}, drainQueue(t, q, 2))
	assert.Equal(t, []int{6}, q.Push(6))
}

func TestAppendingToABatchDoesNotModifyTheQueue(t *testing.T) {
	q := batch.NewQueue[int](10)
	q.Push(1, 2, 3)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var actual []int
	q.Run(ctx, 1, func(items []int) { actual = append(actual, append(items, 0)...) })
	assert.Equal(t, []int{1, 0, 2, 0, 3, 0}, actual)
}

func TestEveryItemIsHandledInOrderOrRejectedDuringAStop(t *testing.T) {
	const senderCount, itemsPerSender = 8, 2000
	q := batch.NewQueue[[2]int](64)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var accepted, handled [senderCount][]int
	var workers sync.WaitGroup
	workers.Go(func() {
		q.Run(ctx, 16, func(items [][2]int) {
			for _, item := range items {
				handled[item[0]] = append(handled[item[0]], item[1])
			}
		})
	})
	for sender := range senderCount {
		workers.Go(func() {
			for i := range itemsPerSender {
				if len(q.Push([2]int{sender, i})) == 0 {
					accepted[sender] = append(accepted[sender], i)
				}
				if sender == 0 && i == itemsPerSender/2 {
					cancel()
				}
			}
		})
	}
	workers.Wait()
	assert.Equal(t, accepted, handled)
}

func TestAHandlerThatRequeuesItemsDoesNotPreventAStop(t *testing.T) {
	q := batch.NewQueue[int](1)
	q.Push(1)
	ctx, cancel := context.WithCancel(t.Context())
	handled := 0
	q.Run(ctx, 1, func(items []int) {
		cancel()
		handled++
		if handled < 100 {
			q.Push(items...)
		}
	})
	assert.Equal(t, 2, handled)
}
