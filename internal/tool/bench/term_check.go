package bench

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// timetables maps a student to the names of the sections in which they have a granted claim.
type timetables map[string][]string

func (d design) readTimetables(ctx context.Context, url string) (timetables, error) {
	stored := timetables{}
	return stored, withPostgres(ctx, url, func(conn *pgx.Conn) error {
		var student, name string
		rows, _ := conn.Query(ctx, `SELECT student, split_part(campaign, '/', 2) FROM (`+d.claimsQuery+`) AS held`) // ForEachRow returns the error.
		_, err := pgx.ForEachRow(rows, []any{&student, &name}, func() error {
			stored[student] = append(stored[student], name)
			return nil
		})
		return err
	})
}

func (t *termTrial) checkDatabase(ctx context.Context) error {
	counts, err := t.design.countClaims(ctx, t.urls.Postgres, termKey.Namespace)
	if err != nil {
		return err
	}
	if err := counts.checkDistinct(); err != nil {
		return err
	}
	stored, err := t.design.readTimetables(ctx, t.urls.Postgres)
	if err != nil {
		return err
	}
	err = stored.checkAgainst(t.sections, t.selections, t.statuses)
	if err == nil && t.design.isProduct {
		err = verifyRecords(ctx, t.urls, []campaign.Key{termKey})
	}
	return err
}

// checkAgainst checks that no section is oversold, that each change was applied whole or not at all, and that each status is true.
// selections and statuses are by student index.
func (stored timetables) checkAgainst(sections []termSection, selections [][]string, statuses map[int]int) error {
	freeSeats := map[string]int{}
	for _, section := range sections {
		freeSeats[section.key.Name] = section.spec.Capacity
	}
	for _, names := range stored {
		for _, name := range names {
			if freeSeats[name]--; freeSeats[name] < 0 {
				return fmt.Errorf("section %s has more claims than seats", name)
			}
		}
	}
	holderCount := 0
	for index, status := range statuses {
		student, selection := formatStudentID(index), selections[index]
		held := stored[student]
		if len(held) > 0 {
			holderCount++
			if !slices.Equal(slices.Sorted(slices.Values(held)), slices.Sorted(slices.Values(selection))) {
				return fmt.Errorf("student %s asked for %v, but holds %v", student, selection, held)
			}
		}
		switch {
		case isFailed(load.Sample{Status: status}):
		case (status == http.StatusOK) != (len(held) > 0):
			return fmt.Errorf("student %s got status %d, but holds %d sections", student, status, len(held))
		// No seat is ever freed, so a section that was full at the refusal is still full.
		case len(held) == 0 && !slices.ContainsFunc(selection, func(name string) bool { return freeSeats[name] == 0 }):
			return fmt.Errorf("student %s got status %d, but each of %v has a free seat", student, status, selection)
		}
	}
	if holderCount != len(stored) {
		return fmt.Errorf("%d students hold sections without having sent a request", len(stored)-holderCount)
	}
	return nil
}
