package sections

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/importer/table"
)

var errNotMeetings = errors.New("is not a list of meetings; write it as Mon/Wed 9:00-10:15, 월(10:00~10:50) or TBA")

// meeting is a weekly class. start and end are minutes from midnight.
type meeting struct {
	days       daySet
	start, end int
	location   string
	dates      []v1alpha1.DateRange
}

// scheduleParser reads the meetings in a row.
type scheduleParser struct {
	columns columnMap
	days    *dayParser
	clock   clockParser
	dates   dateParser
}

func newScheduleParser(rows []table.Row, columns columnMap, options Options) (*scheduleParser, error) {
	listDistinct := func(fields ...Field) []string {
		values := map[string]bool{}
		for _, row := range rows {
			for _, field := range fields {
				values[columns.readCell(row, field)] = true
			}
		}
		texts := slices.Collect(maps.Keys(values))
		for index, text := range texts {
			texts[index] = foldSymbols(text)
		}
		return texts
	}
	dayTexts := listDistinct(FieldMeetings, FieldDays, FieldTime)
	for index, text := range dayTexts {
		dayTexts[index] = timeRange.ReplaceAllString(text, " ")
	}
	days, err := newDayParser(dayTexts, options.DayAliases)
	return &scheduleParser{
		columns: columns,
		days:    days,
		clock:   newClockParser(listDistinct(FieldMeetings, FieldTime, FieldStart, FieldEnd), options.Clock),
		dates:   newDateParser(listDistinct(FieldDates), columns.formatHeader(FieldDates), options),
	}, err
}

// parseRow reads a row's meetings. If its times take several lines, each belongs to the same line of the other cells.
func (p *scheduleParser) parseRow(row table.Row) (meetings []meeting, cellErrors []cellError) {
	cells := map[Field]string{FieldLocation: p.columns.readCell(row, FieldLocation), FieldDates: foldSymbols(p.columns.readCell(row, FieldDates))}
	for _, field := range timeFields {
		cells[field] = foldSymbols(p.columns.readCell(row, field))
	}
	lineCount := 1 + strings.Count(cmp.Or(cells[FieldTime], cells[FieldStart], cells[FieldMeetings]), "\n")
	// In "Mon/Wed", then "9:00-10:15" on the next line, the lines are one meeting.
	if text := cells[FieldMeetings]; text != "" && len(timeRange.FindAllString(text, -1))+len(unscheduledAny.FindAllString(text, -1)) < lineCount {
		lineCount = 1
	}
	addError := func(field Field, err error) {
		if err != nil {
			cellErrors = append(cellErrors, cellError{row, field, err})
		}
	}
	for index := range lineCount {
		values := maps.Clone(cells)
		for field, cell := range cells {
			if lines := strings.Split(cell, "\n"); len(lines) == lineCount {
				values[field] = lines[index]
			} else if len(lines) > 1 && lineCount > 1 {
				addError(field, fmt.Errorf("has %d lines for %d lines of times; write one, or one for each time", len(lines), lineCount))
			}
		}
		dates, err := p.dates.parseDates(values[FieldDates])
		addError(FieldDates, err)
		location := cleanText(values[FieldLocation])
		addError(FieldLocation, checkLength(FieldLocation, location))
		if placeholder.MatchString(location) {
			location = ""
		}
		for _, m := range p.parseTimeCells(values, addError) {
			m.location, m.dates = location, dates
			meetings = append(meetings, m)
		}
	}
	return meetings, cellErrors
}

// parseTimeCells reads the meetings column, and the days column with time or with start and end.
func (p *scheduleParser) parseTimeCells(cells map[Field]string, addError func(Field, error)) []meeting {
	var days daySet
	var daysErr error
	if !unscheduled.MatchString(cells[FieldDays]) {
		days, daysErr = p.days.parseDays(cells[FieldDays])
		addError(FieldDays, daysErr)
	}
	var meetings []meeting
	for _, field := range []Field{FieldMeetings, FieldTime} {
		parsed, err := p.parseMeetings(cells[field], field)
		addError(field, err)
		if len(parsed) > 1 && parsed[0].days == 0 && len(days.listDays()) > 1 {
			addError(field, errors.New("is ambiguous: it has several times for several days; write each meeting on its own row"))
		}
		meetings = append(meetings, parsed...)
	}
	if !unscheduled.MatchString(cells[FieldStart]) || !unscheduled.MatchString(cells[FieldEnd]) {
		start, startErr := parseClockTime(cells[FieldStart])
		end, endErr := parseClockTime(cells[FieldEnd])
		addError(FieldStart, startErr)
		addError(FieldEnd, endErr)
		if startErr == nil && endErr == nil {
			from, until, err := p.clock.resolveRange(start, end)
			if err != nil {
				addError(FieldStart, fmt.Errorf("to %q %w", cells[FieldEnd], err))
			}
			meetings = append(meetings, meeting{start: from, end: until})
		}
	}
	if days != 0 && cells[FieldMeetings]+cells[FieldTime]+cells[FieldStart]+cells[FieldEnd] == "" {
		addError(FieldDays, errors.New("has no time; write one, or TBA"))
	}
	for index := range meetings {
		if meetings[index].days = cmp.Or(meetings[index].days, days); meetings[index].days != 0 || daysErr != nil {
			continue
		}
		if !p.columns.hasField(FieldDays) {
			addError(timeFields[slices.IndexFunc(timeFields, func(field Field) bool { return cells[field] != "" })],
				errors.New("has no weekday; add it, or set --column days=HEADER"))
		} else if !unscheduledAny.MatchString(cells[FieldDays]) {
			addError(FieldDays, errors.New("has no weekday for the row's time; write one, or TBA"))
		}
	}
	return slices.DeleteFunc(meetings, func(m meeting) bool { return m.days == 0 })
}

// parseMeetings reads ranges of times, each with the days before it, or each with the days after it.
// A range without days has those of the range before it, or none.
func (p *scheduleParser) parseMeetings(text string, field Field) ([]meeting, error) {
	if unscheduled.MatchString(text) {
		return nil, nil
	}
	errSyntax := errNotMeetings
	if field == FieldTime && p.columns.hasField(FieldDays) {
		errSyntax = errNotRange
	}
	matches := timeRange.FindAllStringSubmatch(text, -1)
	if matches == nil && !unscheduledAny.MatchString(text) {
		return nil, errSyntax
	}
	var daySets []daySet
	for index, between := range timeRange.Split(text, -1) {
		// The days in "F TBA" have no time.
		parts := unscheduledAny.Split(between, -1)
		var days daySet
		for _, part := range parts {
			var err error
			if days, err = p.days.parseDays(part); errors.Is(err, errNotDays) {
				return nil, errSyntax
			} else if err != nil {
				return nil, err
			}
		}
		// In "M 9:00-10:00, TBA 11:00-12:00", the second range must not inherit Monday.
		isDaysAfter := index > 0 && daySets[0] == 0
		if len(parts) > 1 && days == 0 && index > 0 && (index < len(matches) || isDaysAfter && index > 1) {
			return nil, errSyntax
		}
		daySets = append(daySets, days)
	}
	if daySets[0] == 0 {
		daySets = daySets[1:]
	} else if daySets[len(matches)] != 0 {
		return nil, errSyntax
	}
	var meetings []meeting
	var days daySet
	for index, match := range matches {
		start, startErr := parseClockTime(match[1])
		end, endErr := parseClockTime(match[5])
		if startErr != nil || endErr != nil {
			return nil, errSyntax
		}
		from, until, err := p.clock.resolveRange(start, end)
		if err != nil {
			return nil, err
		}
		days = cmp.Or(daySets[index], days)
		meetings = append(meetings, meeting{days: days, start: from, end: until})
	}
	return meetings, nil
}

// mergeMeetings joins meetings that differ only in their days, and sorts them, so that the order of rows has no effect.
func mergeMeetings(meetings []meeting) []v1alpha1.Meeting {
	compareSlots := func(a, b meeting) int {
		return cmp.Or(a.start-b.start, a.end-b.end, slices.CompareFunc(a.dates, b.dates, compareDateRanges), cmp.Compare(a.location, b.location))
	}
	var merged []meeting
	for _, m := range slices.SortedFunc(slices.Values(meetings), compareSlots) {
		if last := len(merged) - 1; last >= 0 && compareSlots(merged[last], m) == 0 {
			merged[last].days |= m.days
		} else {
			merged = append(merged, m)
		}
	}
	slices.SortStableFunc(merged, func(a, b meeting) int { return bits.TrailingZeros8(uint8(a.days)) - bits.TrailingZeros8(uint8(b.days)) })
	var result []v1alpha1.Meeting
	for _, m := range merged {
		result = append(result, v1alpha1.Meeting{Days: m.days.listDays(), Start: formatTime(m.start), End: formatTime(m.end), Location: m.location, Dates: m.dates})
	}
	return result
}

func formatTime(minutes int) v1alpha1.TimeOfDay {
	return v1alpha1.TimeOfDay(fmt.Sprintf("%02d:%02d", minutes/60, minutes%60))
}
