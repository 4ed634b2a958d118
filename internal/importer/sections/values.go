package sections

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The limits of the CouponCampaign CRD.
const (
	maxCapacity       = 10_000_000
	maxWaitlistSize   = 1_000_000
	maxCredits        = 1000
	maxMeetingCount   = 32
	maxDateRangeCount = 32
	minYear, maxYear  = 2000, 2998
)

var maxLengths = map[Field]int{FieldCourse: 100, FieldComponent: 100, FieldTitle: 200, FieldInstructor: 200, FieldLocation: 200}

const (
	placeholderPattern = `(?i:\b(?:t\.?b\.?[ad]\b\.?|to be (?:announced|arranged|determined)|by (?:arrangement|appointment|appt\b\.?)|` +
		`arr(?:anged|ngd)?\b\.?|n/a\b|none\b|null\b)|미정|추후 ?공지|없음|未定)`
	unscheduledPattern = placeholderPattern + `|(?i:\b(?:online|async(?:hronous)?)\b|온라인)`
	// creditsPattern accepts a decimal comma only where it cannot be a list such as 1,3.
	creditsPattern = `(\d+(?:\.\d+(?:e[+-]0\d)?|,(?:[27]5|[05])0*)?|\.\d+)`
)

var (
	placeholder    = regexp.MustCompile(`^(?:` + placeholderPattern + `|[-–—\s])*$`)
	unscheduled    = regexp.MustCompile(`^(?:` + unscheduledPattern + `|[-\s()])*$`)
	unscheduledAny = regexp.MustCompile(unscheduledPattern)
	capacityValue  = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:[.,]00?)? ?(?i:명|名|人|seats?)?$`)
	creditsValue   = regexp.MustCompile(`^(?i)` + creditsPattern + `(?: ?(?:-|~|to|or) ?` + creditsPattern + `)? ?(?:credits?|cr\.?|units?|hours?|hrs?\.?|ects|학점|単位|学分)?$`)
	rangeSigns     = strings.NewReplacer("‐", "-", "‒", "-", "–", "-", "—", "-", "―", "-", "−", "-", "∼", "~", "〜", "~")
)

// cleanText returns cell in NFC on one line, since the CRD refuses control characters.
func cleanText(cell string) string {
	return strings.Join(strings.FieldsFunc(norm.NFC.String(cell), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// foldSymbols replaces full-width characters and dashes with ASCII, and keeps line breaks.
func foldSymbols(cell string) string {
	lines := strings.Split(rangeSigns.Replace(norm.NFKC.String(cell)), "\n")
	for index, line := range lines {
		lines[index] = cleanText(line)
	}
	return strings.Join(lines, "\n")
}

// parseDigits converts digits that a pattern has matched. "" is 0, and an overflow is the maximum int.
func parseDigits(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}

func parseCapacity(cell string) (int32, error) {
	if match := capacityValue.FindStringSubmatch(foldSymbols(cell)); match != nil {
		if capacity := parseDigits(nonAlphanumeric.ReplaceAllString(match[1], "")); capacity <= maxCapacity {
			return int32(capacity), nil
		}
	}
	return 0, fmt.Errorf("is not a capacity; write an integer from 0 to %d", maxCapacity)
}

// parseCredits returns a number, or the lower bound of a range.
func parseCredits(cell string) (credits float64, isRange bool, err error) {
	match := creditsValue.FindStringSubmatch(foldSymbols(cell))
	if match == nil {
		return 0, false, errors.New("is not a number of credits; write it as 3, 1.5 or 1-4")
	}
	credits, _ = strconv.ParseFloat(strings.Replace(match[1], ",", ".", 1), 64)
	upperBound, _ := strconv.ParseFloat(strings.Replace(match[2], ",", ".", 1), 64)
	switch {
	case credits > maxCredits:
		return 0, false, fmt.Errorf("is more than %d credits", maxCredits)
	case match[2] != "" && upperBound < credits:
		return 0, false, errors.New("is not a range of credits; write the lowest first")
	}
	return math.Round(credits*1000) / 1000, upperBound > credits, nil
}
