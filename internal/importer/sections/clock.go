package sections

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	noon     = 12 * 60
	midnight = 24 * 60
	// maxInferredDuration limits a class whose am or pm is inferred, so that 10:00-9:00 is an error.
	maxInferredDuration = 10 * 60

	meridiemPrefix = `(오전|오후|午前|午後|上午|下午)`
	meridiemSuffix = `(?: ?([ap])(?:\.? ?m)?\b\.?)?`
	digitsPattern  = `(\d{1,2}(?::\d\d(?::00(?:\.0+)?)?|[.h]\d\d|h\b| ?[시時](?: ?\d{1,2} ?[분分]| ?반)?)|\d{1,4}(?: ?(?:noon|n)\b)?|noon|midnight)`
	clockPattern   = `(?:` + meridiemPrefix + ` ?)?` + digitsPattern + meridiemSuffix
)

var (
	clockValue = regexp.MustCompile(`(?i)^(?:(am|pm) ?)?` + clockPattern + `(?: ?(?:noon|hrs|uhr))?$`)
	// timeRange has the start in group 1 and the end in group 5.
	timeRange = regexp.MustCompile(`(?i)(` + clockPattern + `)(?: ?(?:-+|~|to|until|부터) ?| )(` + clockPattern + `)(?: ?(?:noon|까지))?`)
	// epochDate is the date that spreadsheets and databases put before a time that has none.
	epochDate     = regexp.MustCompile(`^(?:1899-12-3[01]|1900-01-0[01]|1970-01-01)[ T]`)
	dayFraction   = regexp.MustCompile(`^0?[.,]\d+$`)
	digitRun      = regexp.MustCompile(`\d+`)
	errNotTime    = errors.New("is not a time; write it as 14:00, 2:00 pm or 1400")
	errNotRange   = errors.New("is not a range of times; write it as 14:00-15:15, 2:00-3:15 pm or TBA")
	errHalfOfDay  = errors.New("is ambiguous without am or pm; add it, or set --clock 12 (1:00 to 7:59 are pm) or --clock 24")
	errNotOrdered = errors.New("does not end after it starts; check am and pm, and write a class that passes midnight as two meetings")
)

// clockTime is a time as it was written.
type clockTime struct {
	// minutes counts from midnight. Unless isExact, the time may also be 12 hours later.
	minutes int
	isExact bool
	// is24Hour is true for 13:00 and later without pm, hasLeadingZero for 07:00, and isHourOnly for 9.
	is24Hour, hasLeadingZero, isHourOnly bool
}

func parseClockTime(text string) (clockTime, error) {
	text = strings.ToLower(epochDate.ReplaceAllString(text, ""))
	if dayFraction.MatchString(text) {
		return parseDayFraction(text)
	}
	match := clockValue.FindStringSubmatch(text)
	if match == nil {
		return clockTime{}, errNotTime
	}
	meridiem, digits := match[1]+match[2]+match[4], match[3]
	switch digits {
	case "noon":
		return clockTime{minutes: noon, isExact: true}, nil
	case "midnight":
		return clockTime{isExact: true}, nil
	}
	numbers := append(digitRun.FindAllString(digits, 2), "")
	hour, minute := parseDigits(numbers[0]), parseDigits(numbers[1])
	if len(numbers[0]) > 2 {
		hour, minute = hour/100, hour%100
	} else if strings.HasSuffix(digits, "반") {
		minute = 30
	}
	t := clockTime{minutes: hour*60 + minute, isExact: meridiem != "" || hour == 0 || hour > 12, hasLeadingZero: digits[0] == '0'}
	isAM := slices.Contains([]string{"a", "am", "오전", "午前", "上午"}, meridiem)
	switch {
	case minute > 59 || t.minutes > midnight || isAM && hour > 12:
		return t, errNotTime
	case meridiem == "":
		t.is24Hour, t.isHourOnly = hour > 12, len(digits) <= 2
	case isAM:
		t.minutes %= noon
	case hour < 12:
		t.minutes += noon
	}
	return t, nil
}

// parseDayFraction reads a spreadsheet's time that lost its format: 0.375 is 09:00.
func parseDayFraction(text string) (clockTime, error) {
	fraction, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	minutes := math.Round(fraction * midnight)
	if math.Abs(fraction*midnight-minutes) > 0.1 {
		return clockTime{}, errNotTime
	}
	return clockTime{minutes: int(minutes), isExact: minutes >= noon || minutes == 0, is24Hour: minutes >= 13*60, hasLeadingZero: true}, nil
}

// clockParser decides the half of the day for times without am or pm.
type clockParser struct {
	// clock is Options.Clock. has24HourTime is true if any time in the file is 13:00 or later.
	clock         int
	has24HourTime bool
}

func newClockParser(texts []string, clock int) clockParser {
	p := clockParser{clock: clock}
	for _, text := range texts {
		values := []string{text}
		for _, match := range timeRange.FindAllStringSubmatch(text, -1) {
			values = append(values, match[1], match[5])
		}
		for _, value := range values {
			if t, err := parseClockTime(value); err == nil && t.is24Hour {
				p.has24HourTime = true
			}
		}
	}
	return p
}

// resolveRange returns the start and end in minutes from midnight.
func (p clockParser) resolveRange(start, end clockTime) (from, until int, err error) {
	from, until = start.minutes, end.minutes
	if until == 0 {
		until = midnight
	}
	isInferred := false
	switch {
	case start.isHourOnly && end.isHourOnly && p.clock == 0:
		return 0, 0, errors.New("is ambiguous: it may be hours or class periods; write times such as 9:00-10:15, or set --clock if they are hours")
	case start.isExact:
	case end.isExact && !end.is24Hour && end.minutes != 0:
		// In 1:00-2:15pm and 11:00-12:15pm, the start is the latest reading before the end.
		if from < noon && from+noon < until {
			from += noon
		}
		isInferred = true
	case p.clock == 24 || from >= 8*60:
	case p.clock == 12:
		from += noon
	case from >= 6*60 && (start.hasLeadingZero || p.has24HourTime), start.hasLeadingZero && p.has24HourTime:
	default:
		return 0, 0, errHalfOfDay
	}
	isEnd24Hour := p.clock == 24 || start.is24Hour || end.hasLeadingZero && !start.isExact && p.clock == 0
	if !end.isExact && until <= from && until < noon && !isEnd24Hour {
		until, isInferred = until+noon, true
	}
	if until <= from || isInferred && until-from > maxInferredDuration {
		return 0, 0, errNotOrdered
	}
	// 12:00 is noon, so 9:00-12:00 am would silently last until midnight.
	if end.minutes == 0 && from < noon {
		return 0, 0, errors.New("ends at midnight but starts in the morning; write noon as 12:00 pm, and midnight as 24:00")
	}
	return from, until, nil
}
