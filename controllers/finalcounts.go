package controllers

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store/ledger"
)

// finalizeCounts recounts the claims of a closed campaign and stores the final counts. A catalog has no claims of its own.
// It does not correct a counter that differs, so that an administrator can investigate.
func (r *Reconciler) finalizeCounts(ctx context.Context, state *reconcileState) error {
	c := state.campaign
	if state.key.IsCatalog() || c.Stage != campaign.StageClosed || (c.FinalCounts != nil && c.FinalCounts.Issued == c.Issued && c.FinalCounts.IssuedCounter == c.Issued) {
		return nil
	}
	var final campaign.FinalCounts
	var counted *campaign.Campaign
	// The gate is read first, so that it cannot be ahead of the transaction. After a read error it is not compared.
	contents, _ := r.gate.ReadOne(ctx, state.key)
	var isGateCurrent bool
	err := r.ledger.WithReadTransaction(ctx, state.key, func(tx *ledger.ReadTransaction) (err error) {
		counted = tx.Campaign
		if final, err = tx.CountClaims(ctx); err == nil {
			isGateCurrent, err = tx.HasSameClaims(ctx, contents.Revision)
		}
		return err
	})
	if err != nil || (c.FinalCounts != nil && *c.FinalCounts == final) {
		return err
	}
	if isGateCurrent && contents.Issued != counted.Issued {
		r.recordEvent(state, corev1.EventTypeWarning, reasonGateMismatch, fmt.Sprintf(
			"Redis had %d seats issued, but PostgreSQL has %d. PostgreSQL's count stands, and the gate is rebuilt from it", contents.Issued, counted.Issued))
	}
	if err := r.editCampaign(ctx, state, func(tx *campaign.Transaction) { tx.Finalize(counted.Revision, final) }); err != nil {
		return err
	}
	if state.campaign.FinalCounts == nil {
		state.requeueAfter = retryDelay
	}
	return nil
}
