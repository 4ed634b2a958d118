package sections

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/firstcome/firstcome/api/v1alpha1"
)

// The values of Options.DateOrder.
const (
	monthFirst = "mdy"
	dayFirst   = "dmy"
)

const (
	monthNames   = "janfebmaraprmayjunjulaugsepoctnovdec"
	monthPattern = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?`
	dayPattern   = `\d\d?(?:st|nd|rd|th)?`
	// minTermGap is the number of days without classes that separates a term's end from its start in a calendar year.
	minTermGap = 150
)

var (
	dateValue = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?`,
		`(?:\d{4} ?[년年] ?)?\d\d? ?[월月] ?\d\d? ?[일日]`,
		`\d\d?-` + monthPattern + `-(?:\d{4}|\d\d)\b(?:$|[ ~,;\n]|-)??`,
		dayPattern + `\.?[ -]?` + monthPattern + `(?:,? ?\d{4})?`,
		monthPattern + ` ?` + dayPattern + `(?:,? \d{4}|,\d{4})?`,
		`\d\d?/\d\d?(?:/\d{4}|/\d\d)?`,
		`\d\d?\.\d\d?(?:\.\d{4}|\.\d\d|\.)?`,
		`\d\d?-\d\d?(?:-\d{4}|-\d\d)?`,
		`\d{8}|\d{5}`,
	}, "|"))
	// dateDecoration matches a weekday in parentheses, and the midnight of a timestamp.
	dateDecoration = regexp.MustCompile(` ?\(\pL{1,3}\)|[ T]0?0:00(?::00)?Z?|[()]`)
	dateRangeSign  = regexp.MustCompile(`^(?i:-+|~|to|through|thru|until)$`)
	monthName      = regexp.MustCompile(`(?i)` + monthPattern)
	headerOrder    = regexp.MustCompile(`(?i)(mm[-/.]dd)|dd[-/.]mm`)
	weekMask       = regexp.MustCompile(`^[01]*1[01]*$`)
	errNotDates    = errors.New("is not a list of dates or ranges; write it as 2027-03-02 - 2027-06-18")
)

// calendarDate is a date as it was written. year is 0 if it has none.
type calendarDate struct{ year, month, day int }

func (d calendarDate) toTime() time.Time {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
}

// dayOfYear counts as in a leap year.
func (d calendarDate) dayOfYear() int { return calendarDate{2000, d.month, d.day}.toTime().YearDay() }

// dateParser reads dates. It infers the order of day and month, and the start of the term, from the whole file.
type dateParser struct {
	year      int
	order     string
	firstWeek time.Time
	// termStart is a day of the year. A date before it that has no year is in year+1.
	termStart int
}

func newDateParser(texts []string, header string, options Options) dateParser {
	p := dateParser{year: options.Year, order: options.DateOrder, firstWeek: options.FirstWeek}
	if match := headerOrder.FindStringSubmatch(header); match != nil && p.order == "" {
		if p.order = dayFirst; match[1] != "" {
			p.order = monthFirst
		}
	}
	if p.order == "" {
		p.order = inferDateOrder(texts)
	}
	p.termStart = p.findTermStart(texts)
	return p
}

// inferDateOrder returns the only order in which all dates are valid, or "".
func inferDateOrder(texts []string) string {
	var isDayFirst, isMonthFirst bool
	for _, text := range texts {
		for _, value := range dateValue.FindAllString(text, -1) {
			if numbers := digitRun.FindAllString(value, -1); isOrderDependent(value, numbers) {
				isDayFirst, isMonthFirst = isDayFirst || parseDigits(numbers[0]) > 12, isMonthFirst || parseDigits(numbers[1]) > 12
			}
		}
	}
	switch {
	case isDayFirst == isMonthFirst:
		return ""
	case isDayFirst:
		return dayFirst
	}
	return monthFirst
}

func isOrderDependent(value string, numbers []string) bool {
	return len(numbers) > 1 && len(numbers[0]) <= 2 && strings.Trim(value, "0123456789-/.") == ""
}

// findTermStart returns the day after the longest gap between classes, if the term passes New Year, and otherwise 0.
func (p dateParser) findTermStart(texts []string) int {
	var hasClass [367]bool
	passesNewYear := false
	for _, text := range texts {
		ranges, _ := p.splitRanges(text)
		for _, r := range ranges {
			first, last := r[0].dayOfYear(), r[1].dayOfYear()
			passesNewYear = passesNewYear || last < first
			for day := first; day != last; day = day%366 + 1 {
				hasClass[day] = true
			}
			hasClass[last] = true
		}
	}
	var start, longestGap, previous int
	for day, isSet := range hasClass {
		if !isSet {
			continue
		}
		if gap := day - previous - 1; previous > 0 && gap > longestGap {
			start, longestGap = day, gap
		}
		previous = day
	}
	if newYearGap := slices.Index(hasClass[:], true) + 365 - previous; passesNewYear || longestGap >= minTermGap && longestGap > newYearGap {
		return start
	}
	return 0
}

// parseDates returns sorted, distinct ranges.
func (p dateParser) parseDates(text string) ([]v1alpha1.DateRange, error) {
	if unscheduled.MatchString(text) {
		return nil, nil
	}
	split := p.splitRanges
	if !p.firstWeek.IsZero() {
		split = p.splitWeeks
	}
	ranges, err := split(text)
	if err != nil {
		return nil, err
	}
	var result []v1alpha1.DateRange
	for _, r := range ranges {
		completed, err := p.completeRange(r[0], r[1])
		if err != nil {
			return nil, err
		}
		result = append(result, completed)
	}
	slices.SortFunc(result, compareDateRanges)
	if result = slices.Compact(result); len(result) > maxDateRangeCount {
		return nil, fmt.Errorf("has %d ranges of dates, and the limit is %d", len(result), maxDateRangeCount)
	}
	return result, nil
}

func compareDateRanges(a, b v1alpha1.DateRange) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Until, b.Until))
}

// splitWeeks converts a digit for each week, such as 1100, to ranges.
func (p dateParser) splitWeeks(text string) (ranges [][2]calendarDate, _ error) {
	if !weekMask.MatchString(text) {
		return nil, errors.New("is not a 0 or 1 for each week, as --first-week requires")
	}
	for index, digit := range text {
		if digit == '0' {
			continue
		}
		if index == 0 || text[index-1] == '0' {
			ranges = append(ranges, [2]calendarDate{toCalendarDate(p.firstWeek.AddDate(0, 0, 7*index))})
		}
		ranges[len(ranges)-1][1] = toCalendarDate(p.firstWeek.AddDate(0, 0, 7*index+6))
	}
	return ranges, nil
}

func toCalendarDate(t time.Time) calendarDate { return calendarDate{t.Year(), int(t.Month()), t.Day()} }

// splitRanges returns the first and last date of each range. A single date is a range of one day.
func (p dateParser) splitRanges(text string) (ranges [][2]calendarDate, _ error) {
	text = dateDecoration.ReplaceAllString(text, "")
	offset, isOpen := 0, false
	for _, span := range dateValue.FindAllStringIndex(text, -1) {
		date, err := p.parseDate(text[span[0]:span[1]])
		switch separator := strings.Trim(text[offset:span[0]], " "); {
		case err != nil:
			return nil, err
		case isOpen && dateRangeSign.MatchString(separator):
			ranges[len(ranges)-1][1], isOpen = date, false
		case offset == 0 && separator == "" || offset > 0 && slices.Contains([]string{",", ";", "\n", ",\n", ";\n", "&", "and"}, separator):
			ranges, isOpen = append(ranges, [2]calendarDate{date, date}), true
		default:
			return nil, errNotDates
		}
		offset = span[1]
	}
	if offset < len(text) {
		return nil, errNotDates
	}
	return ranges, nil
}

func (p dateParser) parseDate(value string) (calendarDate, error) {
	numbers := digitRun.FindAllString(value, -1)
	first, second, third := parseDigits(numbers[0]), parseDigits(append(numbers, "")[1]), parseDigits(append(numbers, "", "")[2])
	var d calendarDate
	switch month := monthName.FindString(value); {
	case month != "":
		d = calendarDate{second, strings.Index(monthNames, strings.ToLower(month[:3]))/3 + 1, first}
	case len(value) == 8 && len(numbers) == 1:
		d = calendarDate{first / 10000, first / 100 % 100, first % 100}
	case len(numbers) == 1: // a spreadsheet's serial number
		d = toCalendarDate(time.Date(1899, 12, 30+first, 0, 0, 0, 0, time.UTC))
	case len(numbers[0]) == 4:
		d = calendarDate{first, second, third}
	case len(numbers) == 3 && len(numbers[2]) == 2 && !strings.Contains(value, "/") && third != p.year%100 && third != (p.year+1)%100:
		return d, errors.New("is ambiguous: the year may be first or last; write it with four digits, or set --year if it is last")
	case !isOrderDependent(value, numbers) || p.order == monthFirst || first == second:
		d = calendarDate{third, first, second}
	case p.order == dayFirst:
		d = calendarDate{third, second, first}
	default:
		return d, errors.New("is ambiguous: the file does not show whether the day or the month is first; set --date-order mdy or --date-order dmy")
	}
	if d.year > 0 && d.year < 100 {
		d.year += 2000
	}
	if inLeapYear := (calendarDate{2000, d.month, d.day}); toCalendarDate(inLeapYear.toTime()) != inLeapYear {
		return d, fmt.Errorf("has no valid date: there is no day %d in month %d", d.day, d.month)
	}
	return d, nil
}

// completeRange supplies missing years. A range whose end precedes its start in the calendar passes New Year.
func (p dateParser) completeRange(from, until calendarDate) (v1alpha1.DateRange, error) {
	yearDifference := 0
	if until.dayOfYear() < from.dayOfYear() {
		yearDifference = 1
	}
	switch {
	case from.year != 0:
	case until.year != 0:
		from.year = until.year - yearDifference
	case p.year == 0:
		return v1alpha1.DateRange{}, errors.New("has no year; set --year to the year in which the term starts")
	case from.dayOfYear() < p.termStart:
		from.year = p.year + 1
	default:
		from.year = p.year
	}
	until.year = cmp.Or(until.year, from.year+yearDifference)
	for _, d := range []calendarDate{from, until} {
		if toCalendarDate(d.toTime()) != d || d.year < minYear || d.year > maxYear+1 {
			return v1alpha1.DateRange{}, fmt.Errorf("has %04d-%02d-%02d, which is not a date from the year %d to %d", d.year, d.month, d.day, minYear, maxYear+1)
		}
	}
	if until.toTime().Before(from.toTime()) {
		return v1alpha1.DateRange{}, errors.New("ends before it starts")
	}
	return v1alpha1.DateRange{From: v1alpha1.Date(from.toTime().Format(time.DateOnly)), Until: v1alpha1.Date(until.toTime().Format(time.DateOnly))}, nil
}
