package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// SeqRange selects the log entries with After < seq <= Through.
type SeqRange struct{ After, Through int64 }

// maxRangeLength limits the entries that are read for one campaign.
const maxRangeLength = 1000

// ReadEntries reads ranges of several campaigns' logs, by campaign ID, in one query. It omits a range longer than maxRangeLength.
// An entry that cannot be decoded is included, with DecodeError set.
func (l *Ledger) ReadEntries(ctx context.Context, seqRanges map[int64]SeqRange) (map[int64][]*campaign.LogEntry, error) {
	var ids, afterSeqs, throughSeqs []int64
	for id, seqRange := range seqRanges {
		if seqRange.Through-seqRange.After <= maxRangeLength {
			ids, afterSeqs, throughSeqs = append(ids, id), append(afterSeqs, seqRange.After), append(throughSeqs, seqRange.Through)
		}
	}
	entries, batch := map[int64][]*campaign.LogEntry{}, &pgx.Batch{}
	batch.Queue("SELECT " + plannerSettings)
	queueRows(batch, func(row pgx.Rows) error {
		id, entry, err := scanEntry(row)
		if err == nil {
			entries[id] = append(entries[id], entry)
		}
		return err
	}, `SELECT `+entryColumns+` FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) AS span (id, after, through),
		LATERAL (SELECT * FROM firstcome.events
			WHERE campaign_id = span.id AND seq > span.after AND seq <= span.through ORDER BY seq OFFSET 0) e`, ids, afterSeqs, throughSeqs)
	return entries, wrapError(l.sendBatch(ctx, batch), "reading the event logs of %d campaigns", len(ids))
}
