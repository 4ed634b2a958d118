// Package roster extracts student ids from a class list.
//
// A misread roster locks students out, so every suspect row is reported and an ambiguous file is an error.
// Messages name a line and never quote a row, since rows contain names.
package roster

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firstcome/firstcome/internal/importer/table"
)

const (
	maxBytes    = 1 << 20 // the size limit of a ConfigMap
	maxWarnings = 10
	// maxNoteCount is how many cells without an id are tolerated when they outnumber the ids.
	maxNoteCount = 5
)

var (
	errNoStudents = errors.New("the roster has no students; save it as CSV, or as text with one id and nothing else on each line")
	// totalLabel requires a separator before the figure, because "total3" can be a user name.
	totalLabel = regexp.MustCompile(`(?i)^(?:(?:(?:grand |sub-?)?total[es]?|(?:head|row |record )?count|summe|gesamt|anzahl|totaal|average|` +
		`[합총소] *계|총 *인?원|合計|合计|总计)(?: (?:students?|enrolled|records|rows))?(?: ?:|[ :(=]+\d+ ?\pL*\)?)?|총? ?\d+ ?[명건人名]|n=\d+)$`)
	dateValue = regexp.MustCompile(`^(?:\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4})`)
)

// Options says how to read a roster. Both fields are optional.
type Options struct {
	// Column is the header above the ids. Case, spaces, hyphens and underscores are ignored.
	Column string
	// Encoding names the charset, UTF-8 if empty. A byte order mark overrides it.
	Encoding string
}

// Result is a parsed roster.
type Result struct {
	// Students is normalized, sorted, distinct and not empty.
	Students []string
	// SkippedRowCount excludes blank rows, headers, and the titles above a header.
	SkippedRowCount int
	// Warnings describes the first 10 skipped or suspect rows, in line order.
	Warnings []string
}

func (r *Result) addWarning(row table.Row, message string) {
	if len(r.Warnings) < maxWarnings {
		r.Warnings = append(r.Warnings, fmt.Sprintf("line %d: %s", row.Line, message))
	}
}

func (r *Result) skipRow(row table.Row, reason string) {
	r.SkippedRowCount++
	r.addWarning(row, "skipped, "+reason)
}

// Parse returns the students that data lists.
func Parse(data []byte, options Options) (Result, error) {
	if len(data) > maxBytes {
		return Result{}, errors.New("the roster is larger than 1 MiB; keep only the column of ids")
	}
	file, err := table.Parse(data, options.Encoding, options.Column)
	if err == nil && file.Header.Cells == nil && len(file.Rows) > 0 {
		file, err = inferColumn(file.Rows, strings.TrimSpace(options.Column))
	}
	if err != nil {
		return Result{}, err
	}
	return collectStudents(file, analyzeColumn(file))
}

// idColumn has the id of each row, and the statistics that a row is compared with.
type idColumn struct {
	ids                []string // "" for a row without an id
	allowSpaces        bool
	idCount, minNumber int
	kindCounts         [kindWord + 1]int
	formatCounts       map[idFormat]int
	// commonFormat is the most frequent format. commonCount rows have it, the last at lastCommonIndex.
	commonFormat                 idFormat
	commonCount, lastCommonIndex int
}

func analyzeColumn(file table.Table) idColumn {
	// A "#" prefix (Brightspace) or a space belongs to the ids only if most cells have it.
	hashCount, spacedCount := 0, 0
	for _, row := range file.Rows {
		if cell := row.Cell(file.ColumnIndex); strings.HasPrefix(cell, "#") && !strings.Contains(cell, " ") {
			hashCount++
		} else if strings.Contains(cell, " ") && extractID(cell, false) != extractID(cell, true) {
			spacedCount++
		}
	}
	column := idColumn{allowSpaces: file.Header.Cells != nil && 2*spacedCount > len(file.Rows)}
	column.minNumber, column.formatCounts = math.MaxInt, map[idFormat]int{}
	for index, row := range file.Rows {
		cell := row.Cell(file.ColumnIndex)
		if 2*hashCount > len(file.Rows) {
			cell = strings.TrimPrefix(cell, "#")
		}
		id := extractID(cell, column.allowSpaces)
		column.ids = append(column.ids, id)
		format := classifyID(id)
		if id == "" || hasTotalLabel(row, id) || format.kind == kindWord && isKnownHeader(id) {
			continue
		}
		if number, err := strconv.Atoi(id); err == nil {
			column.minNumber = min(column.minNumber, number)
		}
		column.idCount++
		column.kindCounts[format.kind]++
		if column.formatCounts[format]++; column.formatCounts[format] > column.commonCount {
			column.commonFormat, column.commonCount, column.lastCommonIndex = format, column.formatCounts[format], index
		}
	}
	return column
}

func collectStudents(file table.Table, column idColumn) (Result, error) {
	var result Result
	var noteLines []int
	for _, row := range file.Titles {
		format := classifyID(extractID(row.Cell(file.ColumnIndex), false))
		if file.Header.Cells == nil {
			result.skipRow(row, "it has no id")
		} else if format.kind != kindWord && format == column.commonFormat && row.HasOneValue() == file.Header.HasOneValue() {
			return Result{}, table.ErrorAt(row.Line, "looks like a student but is above the header on line %d; move or remove it", file.Header.Line)
		}
	}
	for index, row := range file.Rows {
		id := column.ids[index]
		switch {
		case hasTotalLabel(row, id) || id != "" && len(result.Students) > 0 && column.isSummary(file.Rows, index, len(result.Students)):
			result.skipRow(row, "it is a total or a footer")
		case id == "" || column.commonFormat.kind <= kindAddress && classifyID(id).kind == kindWord && isKnownHeader(id):
			result.skipRow(row, "it has no id")
			if row.Cell(file.ColumnIndex) != "" {
				noteLines = append(noteLines, row.Line)
			}
		case !isNumber(id) && reformattedNumber.MatchString(id):
			return Result{}, table.ErrorAt(row.Line, "id %.24q was reformatted as a number; format the column as text, restore the ids and save again", id)
		default:
			if anomaly := column.describeAnomaly(index, len(result.Students), file.Header.Cells != nil); anomaly != "" {
				result.addWarning(row, "admitted, but "+anomaly)
			}
			result.Students = append(result.Students, id)
		}
	}
	switch studentCount := len(result.Students); {
	case len(noteLines) > studentCount && (studentCount == 0 || len(noteLines) > maxNoteCount):
		return Result{}, table.ErrorAt(noteLines[0], "is not an id, nor are most rows; save the roster as CSV, with one id and nothing else in each cell")
	case studentCount == 0:
		return Result{}, errNoStudents
	}
	slices.Sort(result.Students)
	result.Students = slices.Compact(result.Students)
	return result, nil
}

func hasTotalLabel(row table.Row, id string) bool {
	return !isNumber(firstValue(row)) && totalLabel.MatchString(firstValue(row)) || !isNumber(id) && totalLabel.MatchString(id)
}

// isSummary recognizes a total or a footer by its structure. studentCount (> 0) students precede rows[index].
func (c idColumn) isSummary(rows []table.Row, index, studentCount int) bool {
	row, id, count := rows[index], c.ids[index], strconv.Itoa(studentCount)
	format, isClosing := classifyID(id), index >= c.lastCommonIndex
	isOutlier := format != c.commonFormat && 2*c.commonCount >= c.idCount
	isSparse := countValues(row) < countValues(rows[index-1])
	if format.kind != kindNumber {
		isText := dateValue.MatchString(id) || format.kind == kindWord && c.commonFormat.kind <= kindAddress
		return isText && isOutlier && isClosing && (isSparse || row.HasOneValue() || slices.Contains(row.Cells, count))
	}
	// A number is a total if it is the count, or far too short for an id, unless the ids are small numbers too.
	isCount := isClosing && id == count && (isSparse || c.minNumber >= studentCount && (isOutlier || studentCount >= 10))
	isSerial := c.formatCounts[idFormat{kindNumber, format.pattern + "0"}] > 0 && c.formatCounts[idFormat{kindNumber, format.pattern + "00"}] > 0
	isShort := isOutlier && !isSerial && len(id) <= 4 && 2*len(id) < len(c.ids[c.lastCommonIndex])
	return isCount || isShort && (isClosing || isSparse)
}

func countValues(row table.Row) int {
	return len(slices.DeleteFunc(slices.Clone(row.Cells), func(cell string) bool { return cell == "" }))
}

// describeAnomaly returns why ids[index] is suspect, or "". studentCount students precede it.
func (c idColumn) describeAnomaly(index, studentCount int, hasHeader bool) string {
	id := c.ids[index]
	format, hasMajority := classifyID(id), 2*c.commonCount >= c.idCount
	switch {
	case studentCount == 0 && c.allowSpaces:
		return "most ids contain spaces; check that column names the ids"
	case studentCount == 0 && !hasHeader && format.kind == kindWord:
		return "it may be a header; put a header above the ids and set column to it"
	case index == c.lastCommonIndex && id == strconv.Itoa(studentCount):
		return "its id equals the number of students above it, and may be a total"
	case format == c.commonFormat || !hasMajority || format.kind >= kindMixed && c.commonFormat.kind == kindWord:
		return ""
	case format.kind == kindNumber && c.commonFormat.kind == kindNumber && len(id) < len(c.commonFormat.pattern):
		return "its id is shorter than the others and may have lost a leading zero"
	case c.idCount-c.commonCount <= max(2, c.idCount/10):
		return "its id is unlike the others"
	}
	return ""
}
