package roster

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/firstcome/firstcome/internal/campaign"
)

var (
	// wrappedID matches `Ana Ames <ana@example.edu>`, a mailto: link and a list item.
	wrappedID = regexp.MustCompile(`^(?:[^<>]*<(?:mailto:)?([^<>]+@[^<>]+)>|(?i:mailto|smtp):(.+)|(?:[-*] |•)\s*(\S+))$`)
	// notAnID matches null values, formulas, comments, markup, masked ids, and a number joined to a name.
	notAnID = regexp.MustCompile(`^(?:NULL|null|None|NaN|nan|NA|N/A|n/a|TBD|\\N)$|^[=#]|[!?:]$|[<>()\[\]"*\p{Cf}０-９]|` +
		`^\pL?\d+\||^\d{5,}(?:[/:]\pL+$|[-_]?[\p{Hangul}\p{Han}])|@.*[@/]`)
	distinguishedName = regexp.MustCompile(`^\w+=[^,]+(?:, ?\w+=[^,]+)+$`)
	// spacedID excludes digit runs and addresses, which mean that the cell has an id and other text.
	spacedID = regexp.MustCompile(`^\pL(?:\d{0,4}[^\d@])*\d{0,4}$`)
	// reformattedNumber does not match 12e345 or 2027.15: hexadecimal and dotted ids exist.
	reformattedNumber = regexp.MustCompile(`^(?:` +
		`\d+(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|` + // 2.027E+07
		`\d{1,3}(?:[,.'’\p{Zs}]\d{3})+(?:[.,]\d+)?|` + // 20,270,001
		`\d+[.,]0+)$`) // 20270001.0
	digit, letter = regexp.MustCompile(`\p{Nd}`), regexp.MustCompile(`\pL`)
)

func isNumber(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789") == "" }

// extractID returns the normalized id in cell, or "" if it has none. allowSpaces admits ids such as "Ana Ames".
func extractID(cell string, allowSpaces bool) string {
	if isNumber(cell) && len(cell) <= campaign.MaxStudentBytes {
		return cell // The usual case needs no regular expression.
	}
	if match := wrappedID.FindStringSubmatch(cell); match != nil {
		cell = match[1] + match[2] + match[3]
	}
	id := campaign.NormalizeStudent(cell)
	switch {
	case campaign.CheckStudent(id) != nil, notAnID.MatchString(id), !digit.MatchString(id) && !letter.MatchString(id):
		return ""
	case !strings.ContainsFunc(id, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }),
		distinguishedName.MatchString(id), allowSpaces && spacedID.MatchString(id),
		reformattedNumber.MatchString(id): // Parse refuses it, unless the row is a total.
		return id
	}
	return ""
}

// The kinds of id, from least to most likely to be a header or a note.
const (
	kindNumber  = iota // 20270001
	kindAddress        // ana@example.edu
	kindMixed          // s2027001
	kindWord           // minsu
)

// idFormat is equal for ids of one scheme. pattern is an address's domain or a mask such as "a0000".
type idFormat struct {
	kind    int
	pattern string
}

func classifyID(id string) idFormat {
	switch _, domain, isAddress := strings.Cut(id, "@"); {
	case isNumber(id):
		return idFormat{kindNumber, strings.Repeat("0", len(id))}
	case isAddress:
		return idFormat{kindAddress, strings.ToLower(domain)}
	case !digit.MatchString(id):
		return idFormat{kindWord, ""}
	}
	return idFormat{kindMixed, digit.ReplaceAllString(letter.ReplaceAllString(id, "a"), "0")}
}
