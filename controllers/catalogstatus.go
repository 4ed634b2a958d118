package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/campaign"
)

var catalogPhaseMessages = map[campaign.Phase]string{
	campaign.PhaseScheduled: "The next window has not opened yet",
	campaign.PhaseOpen:      "A window is open",
	campaign.PhasePaused:    "New claims are refused while spec.paused is set",
	campaign.PhaseClosed:    "The last window has closed",
}

// copyCatalogState sets the phase, the times, the totals, and the Issuing, Reconciled and Drawn conditions.
func (state *reconcileState) copyCatalogState(status *v1alpha1.CampaignCatalogStatus) {
	c := state.campaign
	phase, location := c.Phase(), c.Spec.Rules.Location()
	status.Phase, status.RosterSize = string(phase), getRosterSize(c)
	status.OpensAt, status.ClosesAt = formatTime(c.FirstOpening(), location), formatTime(c.ClosingTime(), location)
	if phase == campaign.PhaseOpen && c.IsDrawPending() {
		state.setCondition(v1alpha1.Issuing, false, reasonDrawPending, "Only staff add claims until the draw is complete")
	} else {
		state.setCondition(v1alpha1.Issuing, phase == campaign.PhaseOpen, status.Phase, catalogPhaseMessages[phase])
	}
	state.copyTotals(status)
	state.copyDrawState(status)
}

// copyTotals sets the totals and the Reconciled condition from the members that are not retired.
func (state *reconcileState) copyTotals(status *v1alpha1.CampaignCatalogStatus) {
	status.Campaigns, status.Capacity, status.Issued, status.Extra, status.Waitlisted = 0, 0, 0, 0, 0
	var isRecounting bool
	var mismatched *campaign.Campaign
	for _, member := range listMembers(state.campaign) {
		if member.Retired {
			continue
		}
		status.Campaigns++
		if !member.IsCancelled() {
			status.Capacity += int64(member.Spec.Capacity)
		}
		status.Issued += int64(countIssued(member))
		status.Extra += int64(member.ExtraSeats)
		status.Waitlisted += int64(member.Waitlisted)
		if member.FinalCounts == nil {
			isRecounting = true
		} else if hasCounterMismatch(member) && mismatched == nil {
			mismatched = member
		}
	}
	switch {
	case mismatched != nil:
		state.setCondition(v1alpha1.Reconciled, false, reasonCounterMismatch, fmt.Sprintf("Campaign %s: %s", mismatched.Key.Name, formatMismatch(mismatched.FinalCounts)))
	case state.campaign.Stage != campaign.StageClosed:
		state.setCondition(v1alpha1.Reconciled, false, reasonNotClosed, "The final counts are stored when the last window closes")
	case isRecounting:
		state.setCondition(v1alpha1.Reconciled, false, reasonRecounting, "The campaigns' claims are being recounted")
	default:
		state.setCondition(v1alpha1.Reconciled, true, reasonCountsAgree, fmt.Sprintf("Final counts: %d issued, %d extra, %d left waiting", status.Issued, status.Extra, status.Waitlisted))
	}
}

func (state *reconcileState) copyDrawState(status *v1alpha1.CampaignCatalogStatus) {
	c := state.campaign
	status.Draw = nil
	switch {
	case c.IsDrawing:
		state.setCondition(v1alpha1.Drawn, false, reasonDrawing, "The carts are being allocated; edits and changes wait until that is complete")
	case !c.DrawnAt.IsZero():
		state.setCondition(v1alpha1.Drawn, true, reasonDrawComplete, "The draw is complete")
	case c.Spec.DrawAt.IsZero():
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.Drawn)
		return
	default:
		state.setCondition(v1alpha1.Drawn, false, reasonDrawPending,
			fmt.Sprintf("The draw is due at %s. A pause or an unreadable roster postpones it", *formatTime(c.Spec.DrawAt, c.Spec.Rules.Location())))
	}
	draw := c.Draw()
	status.Draw = &v1alpha1.CatalogDrawStatus{SeedHash: draw.SeedHash, Seed: draw.Seed}
}
