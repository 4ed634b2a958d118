// Package table parses XLSX workbooks and delimited text, as spreadsheets and databases export it, into rows with line numbers.
// Errors name a line, a cause and a fix. They never quote a row, since rows contain personal data.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Row is a record with at least one non-empty cell. Line is the 1-based line on which it starts.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the cell at index, or "" if the row is shorter.
func (r Row) Cell(index int) string {
	if index >= len(r.Cells) {
		return ""
	}
	return r.Cells[index]
}

// FirstIndex returns the index of the first non-empty cell.
func (r Row) FirstIndex() int {
	return slices.IndexFunc(r.Cells, func(cell string) bool { return cell != "" })
}

// HasOneValue reports whether exactly one cell is non-empty.
func (r Row) HasOneValue() bool { return strings.Join(r.Cells[r.FirstIndex()+1:], "") == "" }

func (r Row) findCell(foldedName string) int {
	return slices.IndexFunc(r.Cells, func(cell string) bool { return FoldHeader(cell) == foldedName })
}

// Table is a file split at its header. Without a header, Header.Cells is nil and Rows has every row.
type Table struct {
	Titles      []Row
	Header      Row
	Rows        []Row
	ColumnIndex int
}

// Parse splits data at the first row that contains column. An empty or absent column is not an error:
// the table then has no header. encoding defaults to UTF-8, and a byte order mark overrides it.
// In a workbook, it reads the only visible sheet that contains column, or else the only one that has cells.
func Parse(data []byte, encoding, column string) (Table, error) {
	return ParseSheet(data, encoding, column, "")
}

// ParseSheet is Parse for the workbook's sheet of that name. If sheet is empty, it equals Parse.
func ParseSheet(data []byte, encoding, column, sheet string) (Table, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return parseWorkbook(data, column, sheet)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0\xa1\xb1")):
		return Table{}, errors.New("the file is an .xls workbook, or has a password; save it as .xlsx without a password, or as CSV UTF-8")
	case sheet != "":
		return Table{}, fmt.Errorf("the file is not an .xlsx workbook, so it has no sheet %.40q", sheet)
	}
	text, err := decodeText(data, encoding)
	if err != nil {
		return Table{}, err
	}
	delimiters, text := rankDelimiters(text)
	name := FoldHeader(column)
	for _, delimiter := range delimiters {
		if name == "" {
			break
		}
		rows, _ := splitRows(text, delimiter) // An error may only mean that the delimiter is wrong.
		if index := slices.IndexFunc(rows, func(row Row) bool { return row.findCell(name) >= 0 }); index >= 0 {
			return SplitAtHeader(rows, index, column)
		}
	}
	rows, err := splitRows(text, delimiters[0])
	return Table{Rows: rows}, err
}

// SplitAtHeader uses rows[index], which must contain column, as the header, and drops its repetitions.
func SplitAtHeader(rows []Row, index int, column string) (Table, error) {
	name := FoldHeader(column)
	// A title can equal the column's name, such as "Student ID".
	if rows[index].HasOneValue() && index+1 < len(rows) && rows[index+1].findCell(name) >= 0 {
		index++
	}
	header := rows[index]
	table := Table{Titles: rows[:index], Header: header, ColumnIndex: header.findCell(name)}
	if (Row{Cells: header.Cells[table.ColumnIndex+1:]}).findCell(name) >= 0 {
		return Table{}, ErrorAt(header.Line, "column %.40q is there twice; rename or remove one", column)
	}
	headerNames := map[string]bool{}
	for _, cell := range header.Cells {
		headerNames[FoldHeader(cell)] = cell != ""
	}
	for _, row := range rows[index+1:] {
		switch value := FoldHeader(row.Cell(table.ColumnIndex)); {
		case value == name:
			continue
		case headerNames[value] && row.findCell(name) >= 0:
			return Table{}, ErrorAt(row.Line, "repeats the header in another order; give all rows the same columns")
		case len(row.Cells) > len(header.Cells) && strings.Join(row.Cells[len(header.Cells):], "") != "":
			// An unquoted delimiter shifts another cell into the column.
			return Table{}, ErrorAt(row.Line, "has more cells than the header; quote any cell that contains the delimiter")
		}
		table.Rows = append(table.Rows, row)
	}
	return table, nil
}

// FoldHeader returns the form in which headers are compared: NFKC, lower case, without padding, "-" and "_".
func FoldHeader(cell string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || isPadding(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(cell))
}

// ErrorAt returns an error whose message starts with the line number.
func ErrorAt(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

var (
	separatorHint = regexp.MustCompile(`^[" ]*(?i:sep)=([\t;,|:]).*`)
	quotedText    = regexp.MustCompile(`"[^"\n]*"`)
	// quotedCell includes the address in Outlook's `"Ames, Ana" <ana@example.edu>`.
	quotedCell = regexp.MustCompile(`^"((?:[^"]|"")*)"( *<[^<>\n]*>)?`)
)

// rankDelimiters returns the candidate delimiters, most likely first, and text with its sep= line emptied.
func rankDelimiters(text string) ([]rune, string) {
	if hint := separatorHint.FindStringSubmatch(text); hint != nil {
		return []rune(hint[1]), text[len(hint[0]):]
	}
	// Lines are counted, not characters, so that a few cells with many commas do not decide.
	delimiters, lineCounts := []rune("\t;,"), map[rune]int{}
	for line := range strings.Lines(quotedText.ReplaceAllString(text, "")) {
		for _, delimiter := range delimiters {
			if strings.ContainsRune(line, delimiter) {
				lineCounts[delimiter]++
			}
		}
	}
	// The comma loses a tie and "|" is always last, since both occur in values such as "auth0|5f7c".
	slices.SortStableFunc(delimiters, func(a, b rune) int { return lineCounts[b] - lineCounts[a] })
	return append(delimiters[:max(1, len(lineCounts))], '|'), text
}

// splitRows omits blank rows and rulers such as "+----+". It does not use encoding/csv, which either rejects
// padded quotes and ="00123" or, with LazyQuotes, silently merges the rows after an unclosed quote.
func splitRows(text string, delimiter rune) ([]Row, error) {
	isEnd := func(r rune) bool { return r == '\n' || r == delimiter }
	isGap := func(r rune) bool { return !isEnd(r) && isPadding(r) }
	var rows []Row
	row, line := Row{Line: 1}, 1
	for text += "\n"; text != ""; {
		text = strings.TrimLeftFunc(text, isGap)
		end := strings.IndexFunc(text, isEnd)
		cell := text[:end]
		if text[0] == '"' {
			match := quotedCell.FindStringSubmatch(text)
			if match != nil {
				text = strings.TrimLeftFunc(text[len(match[0]):], isGap)
			}
			if !isEnd(rune(text[0])) {
				return nil, ErrorAt(line, "a quote opens a cell but does not close it; fix or remove the quote")
			}
			cell, end = strings.ReplaceAll(match[1], `""`, `"`)+match[2], 0
			line += strings.Count(cell, "\n")
		}
		row.Cells = append(row.Cells, cleanCell(cell))
		if text[end] == '\n' {
			content := strings.Join(row.Cells, "")
			if content != "" && (!strings.Contains(content, "--") || strings.Trim(content, "-+|: ") != "") {
				rows = append(rows, row)
			}
			line++
			row = Row{Line: line}
		}
		text = text[end+1:]
	}
	return rows, nil
}

// cleanCell removes padding, and the ="…" or apostrophe that makes Excel keep a cell as text.
func cleanCell(cell string) string {
	cell = strings.TrimFunc(cell, isPadding)
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = cell[2 : len(cell)-1]
	} else if strings.HasPrefix(cell, "'") {
		cell = strings.TrimSuffix(cell[1:], "'")
	}
	return strings.TrimFunc(cell, isPadding)
}

// isPadding includes the invisible characters of pasted text and concatenated files.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}
