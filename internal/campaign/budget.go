package campaign

// MaxMoves is the largest MoveBudget. It bounds how long a transaction holds the row lock.
const MaxMoves = 5000

// MoveBudget counts the moves that one transaction may still make, over all its campaigns.
// A move is a promotion, a drawn entrant, a skipped waiter, a cancelled claim or an update of a catalog's member.
type MoveBudget struct{ Moves int }

// consumeBudget takes one move. If none is left it returns false and sets HasBacklog, which makes the campaign due.
func (tx *Transaction) consumeBudget() bool {
	if tx.budget.Moves == 0 {
		tx.campaign.HasBacklog = true
		return false
	}
	tx.budget.Moves--
	return true
}

// chargeMoves takes moves for work that has been done. It leaves one, so that every transaction makes progress.
func (b *MoveBudget) chargeMoves(moves int) { b.Moves = max(min(b.Moves, 1), b.Moves-moves) }

// chargeRoundTrip bounds the queries of a cascade, which may need some for every move.
func (b *MoveBudget) chargeRoundTrip() { b.chargeMoves(20) }
