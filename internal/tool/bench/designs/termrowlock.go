package designs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/store"
)

// TermRowLockPool is the default number of TermRowLock's connections to PostgreSQL.
const TermRowLockPool = 8

// TermRowLock decides a change in one transaction, which locks the student and then the sections in id order. It checks the
// rules in memory, against a timetable that the transaction confirms under the student's lock. A student's first change
// therefore takes one round trip, and no lock is held across the network. It only adds sections.
type TermRowLock struct {
	stores   *stores
	catalogs map[campaign.Key]*campaign.Campaign
}

// OpenTermRowLock returns one server's decider. It does not see later edits to specs.
func OpenTermRowLock(ctx context.Context, urls store.URLs, pool int) (*TermRowLock, error) {
	s, err := connectStores(ctx, urls, pool)
	if err != nil {
		return nil, err
	}
	catalogs, err := s.loadCatalogs(ctx)
	if err != nil {
		s.close()
		return nil, err
	}
	return &TermRowLock{s, catalogs}, nil
}

// Close closes the connections.
func (d *TermRowLock) Close() { d.stores.close() }

// errStale means that the student's claims or a section's seats changed, so the change must be decided again.
var errStale = errors.New("the change was decided on stale rows")

// DecideAndRead implements httpapi.CatalogDecider.
func (d *TermRowLock) DecideAndRead(ctx context.Context, key campaign.Key, request campaign.Request) (campaign.Outcome, *campaign.Campaign, error) {
	catalog, change := d.catalogs[key], request.Change
	if catalog == nil {
		return campaign.Outcome{Refusal: campaign.NotFound}, nil, nil
	}
	if len(change.Drop) > 0 || change.Waitlist || change.DryRun {
		return campaign.Outcome{}, nil, errors.ErrUnsupported
	}
	ctx = context.WithoutCancel(ctx) // As in claimFunc.Decide.
	student := campaign.StudentView{Student: request.Student}
	for {
		outcome, err := d.addSections(ctx, catalog, student, change.Add)
		if err == nil {
			return campaign.Outcome{Refusal: outcome.Reason, Catalog: outcome}, catalog, nil
		}
		if errors.Is(err, errStale) {
			student.Claims, err = d.readClaims(ctx, catalog, request.Student)
		}
		if err != nil {
			return campaign.Outcome{}, nil, err
		}
	}
}

// addSections fails with errStale unless student.Claims is current.
func (d *TermRowLock) addSections(ctx context.Context, catalog *campaign.Campaign, student campaign.StudentView, names []string) (*campaign.CatalogOutcome, error) {
	heldCount := len(student.Claims)
	for _, name := range names {
		member := catalog.Members.Find(name)
		if member == nil {
			return &campaign.CatalogOutcome{Reason: campaign.NotFound, Campaign: name}, nil
		}
		if !slices.ContainsFunc(student.Claims, func(held campaign.MemberClaim) bool { return held.MemberID == member.ID }) {
			claim := campaign.Claim{Student: student.Student, State: campaign.Granted, Code: campaign.NewCode()}
			student.Claims = append(slices.Grow(student.Claims, len(names)), campaign.MemberClaim{MemberID: member.ID, Claim: claim})
		}
	}
	added := student.Claims[heldCount:]
	slices.SortFunc(added, func(a, b campaign.MemberClaim) int { return cmp.Compare(a.MemberID, b.MemberID) })
	violations := catalog.ListViolations(&student.StudentRecord, student.Claims, time.Now())
	if len(violations) > 0 {
		added = nil // The call then only confirms the timetable.
	}
	fullID, err := d.insertClaims(ctx, catalog.ID, student.Student, heldCount, added)
	switch {
	case err != nil:
		return nil, err
	case len(violations) > 0:
		return &campaign.CatalogOutcome{Violation: violations[0]}, nil
	case fullID != 0:
		return &campaign.CatalogOutcome{Reason: campaign.SoldOut, Campaign: catalog.Members.FindID(fullID).Key.Name}, nil
	}
	for i := range student.Claims {
		student.Credits += catalog.Members.FindID(student.Claims[i].MemberID).Spec.Section.Credits
	}
	return &campaign.CatalogOutcome{State: campaign.Granted, Student: student}, nil
}

// insertClaims runs the transaction, and sets the number and time of each of added. If it inserts none, fullID may name a full section.
func (d *TermRowLock) insertClaims(ctx context.Context, catalogID int64, student string, heldCount int, added []campaign.MemberClaim) (fullID int64, err error) {
	const checkViolation = "23514"
	ids, codes := make([]int32, len(added)), make([]string, len(added))
	for i := range added {
		ids[i], codes[i] = int32(added[i].MemberID), added[i].Code
	}
	var (
		isStale   bool
		numbers   []int32
		grantedAt time.Time
	)
	err = d.stores.db.QueryRow(ctx, "SELECT * FROM add_sections($1, $2, $3, $4, $5)", catalogID, student, heldCount, ids, codes).
		Scan(&isStale, &fullID, &numbers, &grantedAt)
	if postgresErr, ok := errors.AsType[*pgconn.PgError](err); isStale || (ok && postgresErr.Code == checkViolation) {
		return 0, errStale
	}
	for i, number := range numbers {
		added[i].Ticket, added[i].Number, added[i].ClaimedAt = int64(number), int64(number), grantedAt
	}
	return fullID, err
}

func (d *TermRowLock) readClaims(ctx context.Context, catalog *campaign.Campaign, student string) (claims []campaign.MemberClaim, err error) {
	row := campaign.MemberClaim{Student: student, State: campaign.Granted}
	rows, _ := d.stores.db.Query(ctx, "SELECT section, number, code, claimed_at FROM claims WHERE student = $1", student) // ForEachRow returns the error.
	_, err = pgx.ForEachRow(rows, []any{&row.MemberID, &row.Number, &row.Code, &row.ClaimedAt}, func() error {
		if catalog.Members.FindID(row.MemberID) != nil {
			row.Ticket = row.Number
			claims = append(claims, row)
		}
		return nil
	})
	return claims, err
}
