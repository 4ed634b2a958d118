package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
)

// catalogRead is what a transaction has read of one catalog under its lock.
type catalogRead struct {
	rows     *catalogRows
	students []string
	stored   campaign.StudentRows
}

func (l *Ledger) queueCatalogWork(batch *pgx.Batch, work UnitWork) *catalogRead {
	read := &catalogRead{rows: queueCatalogRead(batch, work.Campaign.ID, l.getCachedCatalog(work.Campaign.ID))}
	for _, request := range work.Requests {
		if request.Student != "" {
			read.students = append(read.students, request.Student)
		}
	}
	slices.Sort(read.students)
	if read.students = slices.Compact(read.students); len(read.students) > 0 {
		queueStudentRows(batch, work.Campaign.ID, read.students, &read.stored)
	}
	return read
}

// queueStudentRows adds the queries for the records and the newest claims of students in a catalog.
func queueStudentRows(batch *pgx.Batch, catalogID int64, students []string, stored *campaign.StudentRows) {
	queueRows(batch, func(row pgx.Rows) error {
		var record campaign.StudentRecord
		var encoded []byte
		if err := row.Scan(&record.Student, &encoded); err != nil {
			return err
		}
		err := decodeStrictly(encoded, &record)
		stored.Records = append(stored.Records, record)
		return wrapError(err, "decoding a student's record in catalog ID %d", catalogID)
	}, `SELECT s.student, s.record FROM unnest($2::text[]) AS asked (student),
		LATERAL (SELECT * FROM firstcome.catalog_students WHERE campaign_id = $1 AND student = asked.student LIMIT 1) s`, catalogID, students)
	queueRows(batch, func(row pgx.Rows) error {
		id, claim, err := scanClaim(row)
		stored.Claims = append(stored.Claims, campaign.MemberClaim{MemberID: id, Claim: claim})
		return err
	}, `SELECT `+claimColumns+`, `+waitlistPositionColumn+` FROM unnest($2::text[]) AS asked (student),
		LATERAL (SELECT * FROM firstcome.claims WHERE student = asked.student AND catalog_id = $1 AND replaced_by = 0 OFFSET 0) k`, catalogID, students)
}

// catalogLoader reads a locked catalog's students and waiters on demand.
type catalogLoader struct {
	*lockedConnection
	catalogID int64
	drawPlan  *campaign.DrawPlan
}

func (l *catalogLoader) LoadStudents(ids []string) (stored campaign.StudentRows) {
	batch := &pgx.Batch{}
	queueStudentRows(batch, l.catalogID, ids, &stored)
	l.err = cmp.Or(l.err, l.conn.SendBatch(l.ctx, batch).Close())
	return stored
}

func (l *catalogLoader) FindWaitingStudents(name string, limit int) []string {
	rows, _ := l.conn.Query(l.ctx, `SELECT DISTINCT k.student FROM firstcome.campaigns c,
		LATERAL (SELECT student, details FROM firstcome.claims WHERE campaign_id = c.id AND state = 'waitlisted' ORDER BY place OFFSET 0) k
		WHERE c.catalog_id = $1 AND c.catalog_id <> 0 AND c.spec->>'catalog' IS NOT NULL AND (k.details->'wait'->'add')::jsonb ? $2 LIMIT $3`, l.catalogID, name, limit)
	students, err := pgx.CollectRows(rows, pgx.RowTo[string])
	l.err = cmp.Or(l.err, err)
	return students
}

func (l *catalogLoader) NewClaimLoader(memberID int64) campaign.ClaimLoader {
	return &claimLoader{l.lockedConnection, memberID}
}

func (l *catalogLoader) FindDrawPlan() *campaign.DrawPlan { return l.drawPlan }

// decideCatalogWork is decideWork for a catalog.
func (l *Ledger) decideCatalogWork(work UnitWork, locked *lockedRows, db *lockedConnection, budget *campaign.MoveBudget, changes *writeSet) Result {
	read := locked.catalogs[work.Campaign.ID]
	before, err := l.decodeCatalog(db.ctx, db.conn, read.rows)
	if err != nil {
		return Result{Err: err}
	}
	loader := &catalogLoader{db, before.ID, l.findDrawPlan(before)}
	transaction := campaign.BeginCatalogTransaction(before, read.students, read.stored, loader, budget, locked.now)
	var edited *campaign.Transaction
	switch {
	case work.edit == nil:
	case transaction.IsDrawing():
		// An edit would change the draw's inputs.
		err = ErrBusy
	case work.member == nil:
		err = transaction.EditCatalog(work.edit)
	default:
		var member *campaign.Campaign
		if member, err = locked.decodeMember(work.member.ID, before); err == nil {
			edited, err = transaction.EditMember(member, work.edit)
		}
	}
	if err != nil {
		return Result{Err: err}
	}
	outcomes := transaction.DecideAll(work.Requests)
	collected := transaction.CollectChanges()
	// The write set cannot be undone, so an error must fail the whole transaction.
	db.err = cmp.Or(db.err, changes.addCatalogChanges(collected))
	result := Result{Campaign: collected.Campaign, Outcomes: outcomes, Entry: collected.Entry, Now: locked.now}
	if edited != nil {
		result.member = new(*edited.Campaign())
	}
	return result
}

// decodeMember returns the locked row of the campaign id, which must be a member of catalog or a tombstone.
func (locked *lockedRows) decodeMember(id int64, catalog *campaign.Campaign) (*campaign.Campaign, error) {
	stored := locked.campaigns[id]
	if stored == nil {
		return nil, ErrGone
	}
	if member := catalog.Members.FindID(id); member != nil {
		return member, nil
	}
	c, err := stored.decodeJSON(nil)
	if err == nil && c.Stage != campaign.StageErased {
		err = ErrGone
	}
	return c, err
}

func (w *writeSet) addCatalogChanges(changes campaign.CatalogChanges) error {
	memberIDs := make([]int64, 0, len(changes.Members))
	for _, member := range changes.Members {
		if err := w.addRows(member, ""); err != nil {
			return err
		}
		if memberIDs != nil {
			memberIDs = append(memberIDs, member.Campaign.ID)
		}
		if member.Before.IsMember() && !member.Campaign.IsMember() {
			memberIDs = nil
		}
	}
	for _, record := range changes.Students {
		encoded, err := json.Marshal(record)
		if err != nil {
			return fmt.Errorf("encoding a student's record in %s: %w", changes.Campaign.Key, err)
		}
		s := &w.students
		s.catalogID, s.student, s.record = append(s.catalogID, changes.Campaign.ID), append(s.student, record.Student), append(s.record, string(encoded))
	}
	return w.addChanges(changes.Changes, formatArray(memberIDs))
}

// formatArray returns PostgreSQL's text form of ids, or "" for nil.
func formatArray(ids []int64) string {
	if ids == nil {
		return ""
	}
	text, _ := json.Marshal(ids)
	text[0], text[len(text)-1] = '{', '}'
	return string(text)
}

// preloadCatalogs reads the catalogs of batch that are not cached, so that they are not read whole under their lock.
func (l *Ledger) preloadCatalogs(ctx context.Context, batch []UnitWork) {
	for _, work := range batch {
		if work.isCatalog() && l.getCachedCatalog(work.Campaign.ID) == nil {
			_, _ = l.readCatalog(ctx, work.Campaign.ID) // The transaction meets the same error, and reports it.
		}
	}
}
