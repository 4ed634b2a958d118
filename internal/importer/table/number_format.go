package table

import (
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// The ids of built-in number formats (ECMA-376, 18.8.30).
const (
	formatGeneral  = 0
	formatDate     = 14
	formatTime     = 20
	formatDateTime = 22
)

var (
	// formatLiteral matches the parts of a format code that are not placeholders, and the names of weekdays.
	formatLiteral = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^h\]][^\]]*\]|d{3,}`)
	groupedDigits = regexp.MustCompile(`[#0],[#0]|e[+-]0`)
)

// normalizeNumberFormats makes dates read as 2027-03-02, times as 14:00, and numbers without grouping or an exponent,
// whatever the author's locale. Other formats stay, so that 123 in the format 00000 reads as 00123.
func normalizeNumberFormats(file *excelize.File) {
	styles := file.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	replacements := map[int]int{}
	for replacement, ids := range map[int][]int{
		formatGeneral:  {1, 3, 4, 11, 37, 38, 39, 40, 41, 42, 43, 44, 48},
		formatDate:     {14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58},
		formatTime:     {18, 19, 20, 21, 32, 33, 46},
		formatDateTime: {22},
	} {
		for _, id := range ids {
			replacements[id] = replacement
		}
	}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			code := formatLiteral.ReplaceAllString(strings.ToLower(format.FormatCode), "")
			switch hasDate, hasTime := strings.ContainsAny(code, "yd"), strings.Contains(code, "h"); {
			case hasDate && hasTime:
				replacements[format.NumFmtID] = formatDateTime
			case hasDate:
				replacements[format.NumFmtID] = formatDate
			case hasTime:
				replacements[format.NumFmtID] = formatTime
			case groupedDigits.MatchString(code) || strings.TrimSpace(code) == "0":
				replacements[format.NumFmtID] = formatGeneral
			}
		}
	}
	for index, style := range styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		if replacement, ok := replacements[*style.NumFmtID]; ok {
			styles.CellXfs.Xf[index].NumFmtID = &replacement
		}
	}
}
