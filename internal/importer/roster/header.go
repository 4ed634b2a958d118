package roster

import (
	"regexp"
	"slices"
	"strings"

	"github.com/firstcome/firstcome/internal/importer/table"
)

var (
	// knownHeader matches, after table.FoldHeader, the usual headers of a column of ids.
	knownHeader = regexp.MustCompile(`^(?:` +
		`(?:student|user|member|login|account|campus|school|university|sis|sisuser|sislogin|net|roll|matric)?` +
		`(?:ids?|no\.?|numbers?|names?|code|#|e?mails?|emailaddress)|` +
		`students?|users?|login|uid|sid|sub|upn|eppn|userprincipalname|samaccountname|` +
		`학번|학생|학생번호|아이디|이메일|学号|學號|学籍番号|学生番号|matrikelnummer|matr[ií]cula|matricule)$`)
	// ambiguousHeader matches headers that are also plausible user names.
	ambiguousHeader = regexp.MustCompile(`^(?:sid|sub|handle|alias|nick(?:name)?|account|member|person)$`)
	nonLatinLetter  = regexp.MustCompile(`[^\PL\p{Latin}]`)
)

func isKnownHeader(cell string) bool { return knownHeader.MatchString(table.FoldHeader(cell)) }

func firstValue(row table.Row) string { return row.Cells[row.FirstIndex()] }

func isIDRow(row table.Row) bool { return row.HasOneValue() && extractID(firstValue(row), false) != "" }

// inferColumn locates the ids in rows that do not contain column. Only a single column is accepted.
func inferColumn(rows []table.Row, column string) (table.Table, error) {
	isHeaderRow := func(row table.Row) bool { return row.HasOneValue() && isKnownHeader(firstValue(row)) }
	isWideRow := func(row table.Row) bool { return !row.HasOneValue() && !totalLabel.MatchString(firstValue(row)) }
	headerIndex, wideIndex := slices.IndexFunc(rows, isHeaderRow), slices.IndexFunc(rows, isWideRow)
	// With column set, any header or word above the ids may belong to another column.
	if column != "" && (wideIndex >= 0 || !isIDRow(rows[0]) || classifyID(extractID(firstValue(rows[0]), false)).kind == kindWord) {
		return table.Table{}, table.ErrorAt(rows[max(wideIndex, 0)].Line,
			"column %.40q is not on this or any other line; set column to the header above the ids", column)
	}
	start := headerIndex
	if start < 0 {
		start = max(slices.IndexFunc(rows, isIDRow), 0)
	}
	first := firstValue(rows[start])
	file := table.Table{Titles: rows[:start], Rows: rows[start:], ColumnIndex: rows[start].FirstIndex()}
	prefix, _, hasPipe := strings.Cut(first, "|")
	switch index := slices.IndexFunc(file.Rows, isWideRow); {
	case index >= 0 || hasPipe && isKnownHeader(prefix) || headerIndex < 0 && containsRecords(file.Titles, first):
		if index >= 0 {
			wideIndex = start + index
		}
		return file, table.ErrorAt(rows[max(wideIndex, 0)].Line,
			"has several columns; set column to the header above the ids, or put one id on each line")
	case isFirstRowAmbiguous(file):
		return file, table.ErrorAt(rows[start].Line, "may be a title, a header or a student; put a header right above the ids and set column to it")
	case headerIndex >= 0:
		return table.SplitAtHeader(rows, start, first)
	}
	return file, nil
}

// containsRecords reports whether rows of several cells have a header or repeat a format, and so are not titles.
func containsRecords(titles []table.Row, firstID string) bool {
	formats := map[idFormat]bool{classifyID(firstID): true}
	for _, row := range titles {
		for _, cell := range row.Cells {
			if format := classifyID(cell); !row.HasOneValue() && cell != "" {
				if formats[format] || isKnownHeader(cell) {
					return true
				}
				formats[format] = format.kind != kindWord
			}
		}
	}
	return false
}

// isFirstRowAmbiguous reports whether file.Rows[0] could be either a header or a student.
func isFirstRowAmbiguous(file table.Table) bool {
	first := firstValue(file.Rows[0])
	file.Rows = file.Rows[1:]
	below, isUserName := analyzeColumn(file), ambiguousHeader.MatchString(table.FoldHeader(first))
	switch kind := classifyID(extractID(first, true)).kind; {
	case below.idCount == 0 || reformattedNumber.MatchString(first):
		return false
	case isKnownHeader(first):
		return below.kindCounts[kindWord] > 0 && isUserName || below.commonFormat.kind == kindWord &&
			slices.ContainsFunc(file.Titles, func(row table.Row) bool { return isIDRow(row) && classifyID(firstValue(row)).kind == kindWord })
	case kind == kindWord:
		isOtherScript := nonLatinLetter.MatchString(first) && !slices.ContainsFunc(below.ids, nonLatinLetter.MatchString)
		return isUserName || isOtherScript || below.kindCounts[kindWord] == 0
	default:
		return kind == kindMixed && max(below.kindCounts[kindNumber], below.kindCounts[kindAddress]) == below.idCount
	}
}
