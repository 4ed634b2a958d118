package campaign

import (
	"cmp"
	"slices"
)

// Cancellation ends a campaign and all its claims, except for redeemed coupons.
type Cancellation struct {
	Message string `json:"message,omitempty"`
}

// cancellationDone is the State.CancellationCursor of a campaign whose claims have all been ended.
const cancellationDone = -1

// Cancellation returns the campaign's own cancellation or an ancestor's, or nil.
func (c *Campaign) Cancellation() *Cancellation {
	return cmp.Or(c.Spec.Cancellation, c.Inherited.Cancellation)
}

// IsCancelled reports whether the campaign or an ancestor is cancelled.
func (c *Campaign) IsCancelled() bool {
	return c.Spec.Cancellation != nil || c.Inherited.Cancellation != nil
}

func (c *Campaign) isCancelling() bool {
	return c.IsCancelled() && c.CancellationCursor != cancellationDone
}

// cancelClaims ends the live claims in the order of their tickets, as far as the budget allows.
func (tx *Transaction) cancelClaims() {
	tx.campaign.HasBacklog = tx.loader == nil
	for !tx.campaign.HasBacklog {
		limit := tx.budget.Moves + 1
		tx.budget.chargeRoundTrip()
		claims := tx.loader.LoadLiveClaims(tx.campaign.CancellationCursor, limit)
		rows := tx.loadRows(claims)
		if len(claims) < limit {
			for _, row := range tx.dirtyRows {
				if !row.IsStored {
					rows = append(rows, row)
				}
			}
		}
		for _, row := range rows {
			hasBudget := tx.consumeBudget()
			if !hasBudget {
				return
			}
			tx.campaign.CancellationCursor = row.Ticket
			tx.cancelWithCampaign(row)
		}
		if len(claims) < limit {
			if tx.cancelOtherWaits(); !tx.campaign.HasBacklog {
				tx.campaign.CancellationCursor = cancellationDone
			}
			return
		}
		tx.campaign.CancellationCursor = claims[len(claims)-1].Ticket
	}
}

// cancelOtherWaits ends the waits that add a cancelled member, but are only in the lines of other members.
func (tx *Transaction) cancelOtherWaits() {
	ct, name := tx.parent, tx.campaign.Key.Name
	if ct == nil {
		return
	}
	limit := tx.budget.Moves + 1
	students := ct.loader.FindWaitingStudents(name, limit)
	tx.campaign.HasBacklog = len(students) == limit
	ct.loadStudents(slices.Clone(students))
	for _, student := range students {
		for _, row := range ct.students[student].rows {
			if row.State == Waitlisted && slices.Contains(row.Wait.Add, name) {
				tx.cancelWithCampaign(row)
			}
		}
	}
	tx.budget.chargeMoves(len(students))
}

// cancelWithCampaign ends row, if it is live and not redeemed, because its campaign is cancelled.
func (tx *Transaction) cancelWithCampaign(row *ClaimRow) {
	if !row.IsLive() || row.ActiveRedemption() != nil {
		return
	}
	event, ct := Event{Actor: ByOperator, Note: tx.campaign.Cancellation().Message}, tx.parent
	if row.Wait != nil {
		ct.endWait(ct.students[row.Student], row.Wait, WasCancelled, event)
		return
	}
	// The student's waits in a catalog are checked again once the cancellation is complete.
	tx.endClaim(row, WasCancelled, event)
}
