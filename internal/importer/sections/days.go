package sections

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/firstcome/firstcome/api/v1alpha1"
)

// daySet has bit 0 for Monday, up to bit 6 for Sunday.
type daySet uint8

const (
	monday daySet = 1 << iota
	tuesday
	wednesday
	thursday
	friday
	saturday
	sunday
)

var weekdays = []v1alpha1.Weekday{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}

func (s daySet) listDays() (days []v1alpha1.Weekday) {
	for index, day := range weekdays {
		if s&(1<<index) != 0 {
			days = append(days, day)
		}
	}
	return days
}

var (
	// dayName has a group for each weekday. "Tues" and "Thurs" end a word, so that TueSat and ThuSun are two days.
	dayName = regexp.MustCompile(`^(?i:` +
		`(mondays?|mon|mo|m|월|月|(?:周|週|星期)一)|` +
		`(tuesdays?|tues\b|tue|tu|t\b|화|火|(?:周|週|星期)二)|` +
		`(wednesdays?|weds\b|wed|we|w|수|水|(?:周|週|星期)三)|` +
		`(thursdays?|thurs\b|thur|thu|thr\b|th|r|목|木|(?:周|週|星期)四)|` +
		`(fridays?|fri|fr|f|금|金|(?:周|週|星期)五)|` +
		`(saturdays?|sat|sa|s\b|토|土|(?:周|週|星期)六)|` +
		`(sundays?|sun|su|u|일|日|(?:周|週|星期)[日天])|` +
		`(t)|(s))(?:요일|曜日?)?`)
	// groupDays has the day of each group of dayName. The last two are T and S inside a word.
	groupDays    = []daySet{monday, tuesday, wednesday, thursday, friday, saturday, sunday, tuesday, saturday}
	dayWord      = regexp.MustCompile(`[\pL\pN]+`)
	daySeparator = regexp.MustCompile(`(?i)\b(?:and|every|from|at|on)\b|매주|[\s,;/&+|.·・、:_@()\[\]]+`)
	dayRange     = regexp.MustCompile(`^(\pL+) ?(-|~| (?i:to|through|thru) ) ?(\pL+)$`)
	errNotDays   = errors.New("is not a list of weekdays; write it as Mon/Wed, MW or 월/수, or define a name with --day NAME=DAYS")
)

type dayToken struct {
	text string
	days daySet
}

// dayParser reads weekdays. It resolves TH, SU and S by how the rest of the file spells days.
type dayParser struct {
	aliases map[string]daySet
	// spellings has each day name in the file in lower case, "mtwrfsu" if that occurs, and "tth" if a T precedes a TH in one cell.
	spellings map[string]bool
}

func newDayParser(texts, aliasEntries []string) (*dayParser, error) {
	p := &dayParser{aliases: map[string]daySet{}, spellings: map[string]bool{}}
	for _, entry := range aliasEntries {
		name, value, _ := strings.Cut(foldSymbols(entry), "=")
		days, err := (&dayParser{}).parseDays(value)
		if err != nil || days == 0 || name == "" {
			return nil, fmt.Errorf("--day %q is not NAME=DAYS, such as TH=Tue/Thu", entry)
		}
		p.aliases[name] = days
	}
	for _, text := range texts {
		hasT := false
		for _, word := range dayWord.FindAllString(text, -1) {
			p.spellings["mtwrfsu"] = p.spellings["mtwrfsu"] || word == "MTWRFSU"
			for _, token := range p.splitWord(word) {
				spelling := strings.ToLower(token.text)
				p.spellings[spelling] = true
				p.spellings["tth"] = p.spellings["tth"] || hasT && spelling == "th"
				hasT = hasT || spelling == "t"
			}
		}
	}
	return p, nil
}

// splitWord returns the day names that word consists of, or nil.
func (p *dayParser) splitWord(word string) (tokens []dayToken) {
	for word != "" {
		var token dayToken
		if match := dayName.FindStringSubmatch(word); match != nil {
			token = dayToken{match[0], groupDays[slices.IndexFunc(match[1:], func(group string) bool { return group != "" })]}
		}
		for name, days := range p.aliases {
			if strings.HasPrefix(word, name) && len(name) >= len(token.text) {
				token = dayToken{name, days}
			}
		}
		if token.text == "" {
			return nil
		}
		tokens, word = append(tokens, token), word[len(token.text):]
	}
	return tokens
}

// parseDays returns 0 if text has only separators.
func (p *dayParser) parseDays(text string) (daySet, error) {
	text = strings.TrimSpace(daySeparator.ReplaceAllString(text, " "))
	if days, ok := p.aliases[text]; ok {
		return days, nil
	}
	if match := dayRange.FindStringSubmatch(text); match != nil {
		return p.parseRange(match[1], match[2], match[3])
	}
	// Hyphens separate days in M-W-F and fill positions in -T-R---, but in "M-W F" they may be a range.
	if trimmed := strings.Trim(text, "- "); strings.Contains(trimmed, " ") && strings.Count(trimmed, "-") == 1 {
		return 0, errors.New("mixes a range and a list of weekdays; list each day")
	}
	var days daySet
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, "-", " ")) {
		tokens := p.splitWord(word)
		if tokens == nil {
			return 0, errNotDays
		}
		for _, token := range tokens {
			tokenDays, err := p.resolveToken(token)
			if err != nil {
				return 0, err
			}
			if days&tokenDays != 0 && len(token.text) == 1 {
				return 0, fmt.Errorf("has %s twice, which may mean two different days; write Tu, Th, Sa and Su", token.text)
			}
			days |= tokenDays
		}
	}
	return days, nil
}

func (p *dayParser) parseRange(firstName, separator, lastName string) (daySet, error) {
	first, firstErr := p.parseDays(firstName)
	last, lastErr := p.parseDays(lastName)
	switch err := cmp.Or(firstErr, lastErr); {
	case err != nil:
		return 0, err
	case len(first.listDays()) != 1 || len(last.listDays()) != 1 || last <= first:
		return 0, errNotDays
	case separator == "-" && last != first<<1 && (first != monday || last < friday):
		return 0, fmt.Errorf("is ambiguous: %s-%s may be two days or a range; list each day, or set --day %[1]s-%[2]s=DAYS", firstName, lastName)
	}
	return last | (last - first), nil
}

func (p *dayParser) resolveToken(token dayToken) (daySet, error) {
	if _, isAlias := p.aliases[token.text]; isAlias {
		return token.days, nil
	}
	usesAny := func(spellings ...string) bool {
		return slices.ContainsFunc(spellings, func(spelling string) bool { return p.spellings[spelling] })
	}
	switch {
	case token.text == "TH" && !usesAny("tth", "tu", "mo", "we", "fr"):
		return 0, errors.New("is ambiguous: TH may be Thursday, or Tuesday and Thursday; set --day TH=Thu or --day TH=Tue/Thu")
	case token.text == "SU" && !usesAny("sa", "tu", "th"):
		if usesAny("u", "mtwrfsu") {
			return saturday | sunday, nil
		}
		return 0, errors.New("is ambiguous: SU may be Sunday, or Saturday and Sunday; set --day SU=Sun or --day SU=Sat/Sun")
	case strings.EqualFold(token.text, "S") && usesAny("sa") && !usesAny("u", "su"):
		return 0, errors.New("is ambiguous: the file also has Sa, so S may be Sunday; set --day S=Sat or --day S=Sun")
	}
	return token.days, nil
}
