package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// ReadTransaction reads one campaign's rows at one revision. It takes no lock, so it blocks no claim.
// Campaign's roster has no students, unless it is a catalog.
type ReadTransaction struct {
	Campaign *campaign.Campaign
	Now      time.Time
	tx       pgx.Tx
}

// ErrNotFound means that the ledger has no campaign of that name.
var ErrNotFound = errors.New("the ledger has no such campaign")

// WithReadTransaction calls read in a repeatable-read transaction on the campaign key. It returns the error of read unchanged.
func (l *Ledger) WithReadTransaction(ctx context.Context, key campaign.Key, read func(*ReadTransaction) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	var readErr error
	err := pgx.BeginTxFunc(ctx, l.pool, options, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		snapshotResult := queueSnapshotRead(batch, CampaignSnapshots{key: nil})
		if err := errors.Join(tx.SendBatch(ctx, batch).Close(), snapshotResult.Unreadable[key]); err != nil {
			return err
		}
		if snapshotResult.Changed[key] == nil {
			return ErrNotFound
		}
		r := &ReadTransaction{snapshotResult.Changed[key], snapshotResult.Now, tx}
		if key.IsCatalog() {
			if err := l.loadMembers(ctx, r); err != nil {
				return err
			}
		}
		readErr = read(r)
		return readErr
	})
	if readErr != nil || errors.Is(err, ErrNotFound) {
		return err
	}
	return wrapError(err, "reading campaign %s", key)
}

// ScanClaimants calls visit with each student who has a live claim or was removed.
func (r *ReadTransaction) ScanClaimants(ctx context.Context, visit func(student string) error) error {
	var student string
	rows, _ := r.tx.Query(ctx, `SELECT student FROM firstcome.claims WHERE campaign_id = $1 AND ticket > 0 AND replaced_by = 0 AND state IN `+claimantStates, r.Campaign.ID)
	_, err := pgx.ForEachRow(rows, []any{&student}, func() error { return visit(student) })
	return wrapError(err, "scanning the claimants of campaign %s", r.Campaign.Key)
}

// CountClaims counts the claim rows. Extra seats are not issued.
func (r *ReadTransaction) CountClaims(ctx context.Context) (campaign.FinalCounts, error) {
	counts := campaign.FinalCounts{IssuedCounter: r.Campaign.Issued}
	var state string
	var claimCount, redeemedCount int
	rows, _ := r.tx.Query(ctx, `
		SELECT state, count(*) FILTER (WHERE state <> 'granted' OR details->>'extra' IS NULL), count(*) FILTER (WHERE redemptions IS NOT NULL AND redemptions->-1->>'undone' IS NULL)
		FROM firstcome.claims WHERE campaign_id = $1 AND ticket > 0 GROUP BY state`, r.Campaign.ID)
	_, err := pgx.ForEachRow(rows, []any{&state, &claimCount, &redeemedCount}, func() error {
		counts.Add(campaign.ClaimState(state), claimCount)
		counts.Redeemed += redeemedCount
		return nil
	})
	return counts, wrapError(err, "counting the claims of campaign %s", r.Campaign.Key)
}

// CountWrongBlocks counts the blocks of the waitlist whose stored count is not that of their waiters.
func (r *ReadTransaction) CountWrongBlocks(ctx context.Context) (blockCount int, err error) {
	err = r.tx.QueryRow(ctx, `SELECT count(*) FROM (SELECT FROM (
			SELECT bits, block, waiters FROM firstcome.waitlist_blocks WHERE campaign_id = $1
			UNION ALL
			SELECT bits, place >> bits, -1 FROM firstcome.claims, unnest(ARRAY[8, 14]) bits WHERE campaign_id = $1 AND state = 'waitlisted'
		) counted GROUP BY bits, block HAVING sum(waiters) <> 0) wrong`, r.Campaign.ID).Scan(&blockCount)
	return blockCount, wrapError(err, "checking the waitlist blocks of campaign %s", r.Campaign.Key)
}

// HasSameClaims reports whether revision is in the campaign's event log, and no claim has changed since.
func (r *ReadTransaction) HasSameClaims(ctx context.Context, revision campaign.Revision) (isSame bool, err error) {
	err = r.tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM firstcome.events WHERE campaign_id = $1 AND seq = $2 AND position_id = $3)
		AND NOT EXISTS (SELECT FROM firstcome.claims WHERE campaign_id = $4 AND ticket > 0 AND seqs[cardinality(seqs)] > $2)`,
		r.Campaign.LogID(), revision.Seq, revision.ID, r.Campaign.ID).Scan(&isSame)
	return isSame, wrapError(err, "finding the claims of campaign %s that changed after seq %d", r.Campaign.Key, revision.Seq)
}

// ScanDecodedEntries is ScanEntries for callers that need every event: it fails at an entry that cannot be decoded.
func (r *ReadTransaction) ScanDecodedEntries(ctx context.Context, afterSeq int64, visit func(*campaign.LogEntry) error) error {
	return r.ScanEntries(ctx, afterSeq, func(entry *campaign.LogEntry) error {
		if entry.DecodeError != nil {
			return fmt.Errorf("decoding the event row of campaign %s with seq %d: %w", r.Campaign.Key, entry.Revision.Seq, entry.DecodeError)
		}
		return visit(entry)
	})
}

// ScanEntries calls visit with each entry whose seq is greater than afterSeq, in order, including those with DecodeError set.
func (r *ReadTransaction) ScanEntries(ctx context.Context, afterSeq int64, visit func(*campaign.LogEntry) error) error {
	rows, _ := r.tx.Query(ctx, `SELECT `+entryColumns+` FROM firstcome.events e
		WHERE e.campaign_id = $1 AND e.seq > $2 ORDER BY e.seq`, r.Campaign.ID, afterSeq)
	defer rows.Close()
	for rows.Next() {
		_, entry, err := scanEntry(rows)
		if err != nil {
			return err
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return wrapError(rows.Err(), "reading the event log of campaign %s after seq %d", r.Campaign.Key, afterSeq)
}

// ScanClaims calls visit with every claim, ended ones too, in their order of arrival.
func (r *ReadTransaction) ScanClaims(ctx context.Context, visit func(campaign.Claim) error) error {
	rows, _ := r.tx.Query(ctx, `SELECT place FROM firstcome.claims WHERE campaign_id = $1 AND state = 'waitlisted' ORDER BY place`, r.Campaign.ID)
	sortKeys, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return fmt.Errorf("reading the waitlist of campaign %s: %w", r.Campaign.Key, err)
	}
	rows, _ = r.tx.Query(ctx, `SELECT `+claimColumns+`, 0 FROM firstcome.claims k WHERE campaign_id = $1 AND ticket > 0 ORDER BY ticket`, r.Campaign.ID)
	defer rows.Close()
	for rows.Next() {
		_, claim, err := scanClaim(rows)
		if err != nil {
			return fmt.Errorf("scanning a claim of campaign %s: %w", r.Campaign.Key, err)
		}
		if claim.State == campaign.Waitlisted {
			index, _ := slices.BinarySearch(sortKeys, claim.SortKey)
			claim.WaitlistPosition = index + 1
		}
		if err := visit(claim); err != nil {
			return err
		}
	}
	return wrapError(rows.Err(), "reading the claims of campaign %s", r.Campaign.Key)
}
