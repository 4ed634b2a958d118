package sections

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/firstcome/firstcome/api/v1alpha1"
)

// buildSummary returns the totals and assumptions that a registrar can compare with the file.
func (p *parser) buildSummary(campaigns []Campaign, rowCount int) []string {
	var seatCount, unscheduledCount int
	var from, until v1alpha1.Date
	for _, campaign := range campaigns {
		seatCount += int(campaign.Spec.Capacity)
		if campaign.Spec.Section == nil || len(campaign.Spec.Section.Meetings) == 0 {
			unscheduledCount++
			continue
		}
		for _, m := range campaign.Spec.Section.Meetings {
			for _, dates := range m.Dates {
				from, until = min(cmp.Or(from, dates.From), dates.From), max(until, dates.Until)
			}
		}
	}
	lines := []string{fmt.Sprintf("Read %s with %s from %s; %d without a meeting time.",
		formatCount(len(campaigns), "section"), formatCount(seatCount, "seat"), formatCount(rowCount, "row"), unscheduledCount)}
	if from != "" {
		lines = append(lines, fmt.Sprintf("Meetings run from %s until %s.", from, until))
	}
	if count := len(p.creditRangeLines); count > 0 {
		lines = append(lines, fmt.Sprintf("A range of credits counts as its lowest in %s (%s).", formatCount(count, "section"), formatLines(p.creditRangeLines)))
	}
	if len(p.otherTitleLines) > 0 {
		lines = append(lines, fmt.Sprintf("Kept a section's first title where another follows (%s).", formatLines(p.otherTitleLines)))
	}
	if len(p.linkedLines) > 0 {
		lines = append(lines, fmt.Sprintf("Gave the component %q to children that have none (%s).", linkedComponent, formatLines(p.linkedLines)))
	}
	if len(p.footerLines) > 0 {
		lines = append(lines, fmt.Sprintf("Skipped totals and notes (%s).", formatLines(p.footerLines)))
	}
	var unusedHeaders []string
	for index, header := range p.columns.header.Cells {
		if header != "" && !p.columns.isUsed(index) {
			unusedHeaders = append(unusedHeaders, strconv.Quote(header))
		}
	}
	if len(unusedHeaders) > 0 {
		lines = append(lines, "Unused columns: "+strings.Join(unusedHeaders, ", ")+".")
	}
	return lines
}

func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// formatLines lists the first five line numbers.
func formatLines(lines []int) string {
	var numbers []string
	for _, line := range lines[:min(len(lines), 5)] {
		numbers = append(numbers, strconv.Itoa(line))
	}
	if len(lines) == 1 {
		return "line " + numbers[0]
	}
	if len(lines) > len(numbers) {
		numbers = append(numbers, "…")
	}
	return "lines " + strings.Join(numbers, ", ")
}
