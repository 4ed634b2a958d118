package campaign

import "time"

const (
	// EnqueueTimeout is the maximum time from a claim's admission to Kafka's
	// acknowledgement for which the response may be Pending.
	EnqueueTimeout = 2 * time.Second
	// drainDelay is the time after Cutoff by which all such claims are in Kafka. clockTolerance
	// covers an issuer that observes a spec change late, or whose clock estimate is off.
	drainDelay = EnqueueTimeout + clockTolerance
	// clockTolerance exceeds the error of an issuer's estimate of PostgreSQL's clock.
	clockTolerance = time.Second
)

// PartitionOffset locates a record in Kafka.
type PartitionOffset struct {
	Partition string `json:"log"`
	Offset    int64  `json:"offset"`
}

// QueuedRecord describes a request that came through the queue.
type QueuedRecord struct {
	PartitionOffset PartitionOffset
	AdmittedAt      time.Time
	// Seq is the latest Revision.Seq that the issuer knew when it admitted the claim.
	Seq int64
}

// QueueState is what the issuer knows of a student's records in Kafka.
type QueueState uint8

// The queue states. QueueUnused is for staff, and for an issuer without Kafka.
const (
	QueueUnused QueueState = iota
	QueueNotRead
	QueueRead
	QueueUnreadable
)

// HasApplied reports whether the campaign has consumed the record at offset.
func (c *Campaign) HasApplied(offset PartitionOffset) bool {
	return c.AppliedOffset.Partition == offset.Partition && c.AppliedOffset.Offset >= offset.Offset
}

// applyQueuedRecord decides a record from Kafka. Its student is no longer waiting for a response, so a refusal
// is stored too. A record without a student marks the end of what was queued before the cutoff that it names.
func (tx *Transaction) applyQueuedRecord(r Request) {
	if tx.campaign.HasApplied(r.Record.PartitionOffset) {
		return
	}
	tx.campaign.AppliedOffset = r.Record.PartitionOffset
	switch {
	case r.Student != "" && tx.campaign.Stage != StageClosed:
		tx.decideRecord(r)
	case tx.campaign.Stage == StageClosing && tx.campaign.Cutoff.Equal(r.Record.AdmittedAt):
		tx.enterStage(StageClosed, ByClock)
	}
	// AppliedOffset is stored only together with a log entry.
	if tx.eventCount == 0 && tx.campaign.Stage != StageClosed {
		tx.logEvent(Event{Type: EventAdvanced, Actor: ByClock})
	}
}

func (tx *Transaction) decideRecord(r Request) {
	newest := tx.latest[r.Student]
	if newest != nil && (newest.IsLive() || newest.State == Removed || newest.isCancelledAfter(r.Record)) {
		return
	}
	asAdmitted := tx.campaign
	if tx.campaign.Stage == StageClosing && r.Record.AdmittedAt.Before(tx.campaign.Cutoff) && !isReached(tx.campaign.Spec.Coupon.ValidUntil, tx.now) {
		asAdmitted.Stage = StageOpen
	}
	switch refusal := asAdmitted.admitClaim(r, newest, tx.now); {
	case refusal == "":
		tx.acceptClaim(r)
	case newest != nil && newest.Reason == refusal && (newest.Seq > r.Record.Seq || refusal == TooManyClaims):
		// The record repeats one that was refused.
	default:
		row := tx.newRow(r.Student)
		row.Reason, row.Contact = refusal, r.Contact.Sanitize()
		tx.transitionClaim(row, Refused, Event{Actor: ByStudent})
	}
}

// isCancelledAfter reports whether the claim was cancelled after the record was admitted, so that the record must not revive it.
// The record's Seq may be stale. But after a cancellation that read Kafka, only a write that timed out can be older than it.
func (c *Claim) isCancelledAfter(record *QueuedRecord) bool {
	return c.State == Cancelled && c.Seq > record.Seq &&
		(c.CancelledAt.IsZero() || record.AdmittedAt.Add(clockTolerance).Before(c.CancelledAt))
}

// checkQueue decides a student's request in a Queued campaign if its outcome depends on a record in Kafka.
func (tx *Transaction) checkQueue(r Request, newest *ClaimRow) (outcome Outcome, isDecided bool) {
	hasFinalOutcome := newest != nil && (newest.State == Removed || (newest.IsLive() && r.Action != ActionCancel))
	switch {
	case r.Queue == QueueUnused || !tx.campaign.Spec.Queued || tx.campaign.Stage == StageClosed || hasFinalOutcome:
	case r.Queue == QueueNotRead:
		return Outcome{Refusal: NeedsQueue}, true
	case r.Queue == QueueUnreadable && r.Action != ActionClaim && !newest.isLive():
		return Outcome{Refusal: Unavailable}, true
	case r.LastRecord != nil && !tx.campaign.HasApplied(*r.LastRecord):
		return NewPendingOutcome(r), true
	}
	return Outcome{}, false
}

// NewPendingOutcome returns the outcome of r for a student whose claim is still in Kafka.
func NewPendingOutcome(r Request) Outcome {
	if r.Action == ActionCancel {
		return Outcome{Refusal: IsPending}
	}
	return Outcome{Claim: Claim{Student: r.Student, State: Pending}}
}
