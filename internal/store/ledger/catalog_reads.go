package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// loadMembers sets the Members of the transaction's catalog. It uses no cached snapshot, so that a check sees the rows themselves.
func (l *Ledger) loadMembers(ctx context.Context, r *ReadTransaction) (err error) {
	batch := &pgx.Batch{}
	rows := queueCatalogRead(batch, r.Campaign.ID, nil)
	if err = r.tx.SendBatch(ctx, batch).Close(); err == nil {
		r.Campaign, err = l.decodeCatalog(ctx, r.tx, rows)
	}
	return err
}

// memberClaims joins the members c of the catalog $1 with all their claims k.
const memberClaims = `firstcome.campaigns c, LATERAL (SELECT * FROM firstcome.claims WHERE campaign_id = c.id AND ticket > 0 ORDER BY ticket OFFSET 0) k
	WHERE c.catalog_id = $1 AND c.catalog_id <> 0 AND c.spec->>'catalog' IS NOT NULL`

// ScanMemberClaims calls visit with every claim in a catalog, ended ones too, by member name and then by ticket.
func (r *ReadTransaction) ScanMemberClaims(ctx context.Context, visit func(member *campaign.Campaign, claim campaign.Claim) error) error {
	var ids []int64
	for _, member := range r.Campaign.Members.List() {
		ids = append(ids, member.ID)
	}
	rows, _ := r.tx.Query(ctx, `SELECT `+claimColumns+`, `+waitlistPositionColumn+` FROM unnest($1::bigint[]) AS member (id),
		LATERAL (SELECT * FROM firstcome.claims WHERE campaign_id = member.id AND ticket > 0 ORDER BY ticket OFFSET 0) k`, ids)
	defer rows.Close()
	for rows.Next() {
		id, claim, err := scanClaim(rows)
		if err != nil {
			return fmt.Errorf("scanning a claim of %s: %w", r.Campaign.Key, err)
		}
		if err := visit(r.Campaign.Members.FindID(id), claim); err != nil {
			return err
		}
	}
	return wrapError(rows.Err(), "reading the claims of %s", r.Campaign.Key)
}

// studentPageSize is the number of students that ScanStudents reads in one round trip.
const studentPageSize = 1000

// ScanStudents calls visit with each student who has a record or a claim in a catalog, in the order of their ids, and their newest claims.
func (r *ReadTransaction) ScanStudents(ctx context.Context, visit func(*campaign.StudentRecord, []campaign.MemberClaim) error) error {
	rows, _ := r.tx.Query(ctx, `SELECT k.student FROM `+memberClaims+` UNION SELECT student FROM firstcome.catalog_students WHERE campaign_id = $1`, r.Campaign.ID)
	students, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return fmt.Errorf("listing the students of %s: %w", r.Campaign.Key, err)
	}
	slices.Sort(students)
	for page := range slices.Chunk(students, studentPageSize) {
		batch, stored := &pgx.Batch{}, campaign.StudentRows{}
		queueStudentRows(batch, r.Campaign.ID, page, &stored)
		if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
			return fmt.Errorf("reading the students of %s: %w", r.Campaign.Key, err)
		}
		records, claims := map[string]campaign.StudentRecord{}, map[string][]campaign.MemberClaim{}
		for _, record := range stored.Records {
			records[record.Student] = record
		}
		for _, claim := range stored.Claims {
			claims[claim.Student] = append(claims[claim.Student], claim)
		}
		for _, student := range page {
			record := records[student]
			record.Student = student
			if err := visit(&record, claims[student]); err != nil {
				return err
			}
		}
	}
	return nil
}

// ScrubLog removes the events of a catalog's ErasedMembers from its log and their messages from the outbox, in one pass for all of them.
// It needs no lock, because nothing writes to an entry again.
func (l *Ledger) ScrubLog(ctx context.Context, catalog *campaign.Campaign) error {
	var ids []int64
	var names []string
	for _, member := range catalog.ErasedMembers {
		ids, names = append(ids, member.ID), append(names, member.Name)
	}
	// In chunks, so that a pass that times out keeps its progress.
	for afterSeq := int64(0); afterSeq < catalog.Revision.Seq; afterSeq += 100 {
		_, err := l.pool.Exec(ctx, `UPDATE firstcome.events e SET
			members = ARRAY(SELECT unnest(e.members) EXCEPT SELECT unnest($2::bigint[])),
			events = (SELECT coalesce(json_agg(event ORDER BY n), '[{"kind": "advanced", "actor": "operator"}]')
				FROM json_array_elements(e.events) WITH ORDINALITY AS logged (event, n)
				WHERE coalesce(event->>'campaign', '') NOT IN (SELECT name FROM unnest($2::bigint[], $3::text[]) AS erased (id, name) JOIN unnest(e.members) id USING (id)))
			WHERE campaign_id = $1 AND seq > $4 AND seq <= $4 + 100 AND members && $2::bigint[]`, catalog.ID, ids, names, afterSeq)
		if err != nil {
			return fmt.Errorf("removing %d erased campaigns from the log of %s: %w", len(ids), catalog.Key, err)
		}
	}
	return l.deleteErasedItems(ctx)
}
