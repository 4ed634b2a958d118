package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/gate"
)

const (
	preloadLeadTime = 5 * time.Minute
	// preloadInterval is how often a key is written again before the opening, since Redis may lose it.
	preloadInterval   = 15 * time.Second
	preloadRetryDelay = 5 * time.Second
	// preloadBatchSize keeps one pipeline within the gate's timeout.
	preloadBatchSize = 200
)

// preloadGate publishes a campaign to the gate, from preloadLeadTime before its opening. A catalog has
// no gate entry, and publishes its scheduled members, so that they need no timers of their own.
func (r *Reconciler) preloadGate(ctx context.Context, state *reconcileState) {
	campaigns := []*campaign.Campaign{state.campaign}
	if state.key.IsCatalog() {
		campaigns = slices.DeleteFunc(slices.Clone(listMembers(state.campaign)), func(member *campaign.Campaign) bool { return member.Stage != campaign.StageScheduled })
	}
	delay := r.publishToGate(ctx, campaigns, state.now)
	if !state.isMember() {
		state.requeueAfter = min(state.requeueAfter, delay)
	}
}

// publishToGate returns the delay until campaigns must be published again. The gate is only a cache, so an error is not returned.
func (r *Reconciler) publishToGate(ctx context.Context, campaigns []*campaign.Campaign, now time.Time) time.Duration {
	var updates []gate.Update
	delay := resyncInterval
	for _, c := range campaigns {
		if c.Stage == campaign.StageScheduled {
			if untilPreload := c.FirstOpening().Sub(now) - preloadLeadTime; c.FirstOpening().After(now) && untilPreload > 0 {
				delay = min(delay, untilPreload)
				continue
			}
			delay = min(delay, preloadInterval)
		}
		updates = append(updates, gate.Update{Campaign: c})
	}
	for batch := range slices.Chunk(updates, preloadBatchSize) {
		if _, err := r.gate.Publish(ctx, now, batch...); err != nil {
			if !errors.Is(err, gate.ErrDown) {
				log.FromContext(ctx).Info("could not preload the gate", "error", err.Error())
			}
			return min(delay, preloadRetryDelay)
		}
	}
	return delay
}
