package enroll

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/firstcome/firstcome/internal/campaign"
)

// Outcome is the result of one row.
type Outcome string

// The outcomes. In a dry run they are predictions.
const (
	Enrolled        Outcome = "enrolled"
	AlreadyEnrolled Outcome = "already-enrolled"
	Refused         Outcome = "refused"
	// NotProcessed is a row without a response when the run stopped. It may have been applied.
	NotProcessed Outcome = "not-processed"
)

// Row is a row of the file and its outcome.
type Row struct {
	Line     int     `json:"line"`
	Student  string  `json:"student"`
	Campaign string  `json:"campaign"`
	Outcome  Outcome `json:"outcome"`
	// These explain a refusal, which may be caused by another row of the same course.
	Reason        campaign.Reason `json:"reason,omitempty"`
	ConflictsWith string          `json:"conflictsWith,omitempty"`
	Detail        string          `json:"detail,omitempty"`

	// index is the row's position in the file, and wasHeld is set if the student had the seat before the run.
	index   int
	wasHeld bool
}

// Report has the outcome of each row, in the file's order.
type Report struct {
	DryRun bool            `json:"dryRun"`
	Counts map[Outcome]int `json:"counts"`
	Rows   []*Row          `json:"rows"`
}

func newReport(rows []*Row, isDryRun bool) *Report {
	report := &Report{isDryRun, map[Outcome]int{Enrolled: 0, AlreadyEnrolled: 0, Refused: 0, NotProcessed: 0}, rows}
	for _, row := range rows {
		report.Counts[row.Outcome]++
	}
	return report
}

// String returns a table of the rows, and a summary.
func (r *Report) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LINE\tSTUDENT\tCAMPAIGN\tOUTCOME")
	for _, row := range r.Rows {
		outcome := string(row.Outcome)
		if row.Outcome == Refused {
			outcome += fmt.Sprintf(" (%s): %s", row.Reason, strings.Join(strings.Fields(row.Detail), " "))
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", row.Line, row.Student, row.Campaign, outcome)
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	fmt.Fprintf(&text, "%d enrolled, %d already enrolled, %d refused", r.Counts[Enrolled], r.Counts[AlreadyEnrolled], r.Counts[Refused])
	if count := r.Counts[NotProcessed]; count > 0 {
		fmt.Fprintf(&text, ", %d not processed", count)
	}
	if r.DryRun {
		text.WriteString(". This was a dry run, so nothing was changed")
	}
	return text.String() + "."
}
