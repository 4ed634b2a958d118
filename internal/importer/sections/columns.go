package sections

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firstcome/firstcome/internal/importer/table"
)

// Field is what a column can be mapped to.
type Field string

// The fields.
const (
	FieldID         Field = "id"
	FieldCourse     Field = "course"
	FieldSection    Field = "section"
	FieldComponent  Field = "component"
	FieldParent     Field = "parent"
	FieldTitle      Field = "title"
	FieldCredits    Field = "credits"
	FieldCapacity   Field = "capacity"
	FieldMeetings   Field = "meetings"
	FieldDays       Field = "days"
	FieldTime       Field = "time"
	FieldStart      Field = "start"
	FieldEnd        Field = "end"
	FieldDates      Field = "dates"
	FieldInstructor Field = "instructor"
	FieldLocation   Field = "location"
)

var (
	// sectionFields have one value for a section, however many rows it has.
	sectionFields = []Field{FieldID, FieldCourse, FieldSection, FieldComponent, FieldParent, FieldTitle, FieldCredits, FieldCapacity}
	timeFields    = []Field{FieldMeetings, FieldDays, FieldTime, FieldStart, FieldEnd}
	allFields     = slices.Concat(sectionFields, timeFields, []Field{FieldDates, FieldInstructor, FieldLocation})
)

// columnMap has the indexes of each field's columns.
type columnMap struct {
	header  table.Row
	indexes map[Field][]int
}

// readTable finds the header by the capacity column, which every table must have.
func readTable(data []byte, options Options) (table.Table, columnMap, error) {
	headers := map[Field]string{}
	for _, entry := range options.Columns {
		name, header, hasSeparator := strings.Cut(entry, "=")
		field := Field(table.FoldHeader(name))
		if !hasSeparator || !slices.Contains(allFields, field) {
			return table.Table{}, columnMap{}, fmt.Errorf("--column %q is not FIELD=HEADER; the fields are %s", entry, allFields)
		}
		if _, isRepeated := headers[field]; isRepeated {
			return table.Table{}, columnMap{}, fmt.Errorf("--column maps %s twice; to join two columns, write %[1]s=A+B", field)
		}
		headers[field] = strings.TrimSpace(header)
	}
	capacityHeader := string(FieldCapacity)
	if header := headers[FieldCapacity]; header != "" {
		capacityHeader = header
	}
	file, err := table.ParseSheet(data, options.Encoding, capacityHeader, options.Sheet)
	switch {
	case errors.Is(err, table.ErrAmbiguousSheet):
		return file, columnMap{}, fmt.Errorf("%w, or select one with --sheet", err)
	case err != nil:
		return file, columnMap{}, err
	case file.Header.Cells == nil && len(file.Rows) == 0:
		return file, columnMap{}, errors.New("the file is empty")
	case file.Header.Cells == nil:
		header := slices.MaxFunc(file.Rows[:min(len(file.Rows), 20)], func(a, b table.Row) int { return len(listValues(a)) - len(listValues(b)) })
		return file, columnMap{}, fmt.Errorf("no row has the header %q; set --column capacity=HEADER. Line %d has %.40q",
			capacityHeader, header.Line, listValues(header))
	}
	columns, err := mapColumns(file.Header, headers)
	return file, columns, err
}

func listValues(row table.Row) []string {
	return slices.DeleteFunc(slices.Clone(row.Cells), func(cell string) bool { return cell == "" })
}

// mapColumns maps the explicit headers, and then each remaining field to the header of its own name.
func mapColumns(header table.Row, explicitHeaders map[Field]string) (columnMap, error) {
	c := columnMap{header, map[Field][]int{}}
	var problems []string
	for _, field := range allFields {
		if name := explicitHeaders[field]; name != "" {
			if c.indexes[field] = c.findJoinedColumns(name); c.indexes[field] == nil {
				problems = append(problems, fmt.Sprintf("--column %s=%s names a header that is missing or repeated", field, name))
			}
		}
	}
	hasMeetings, hasTime, hasStart := c.hasField(FieldMeetings), c.hasField(FieldTime), c.hasField(FieldStart)
	isSuperseded := map[Field]bool{
		FieldMeetings: hasTime || hasStart, FieldDays: hasMeetings && !hasTime && !hasStart,
		FieldTime: hasMeetings || hasStart, FieldStart: hasMeetings || hasTime, FieldEnd: !hasStart && (hasMeetings || hasTime),
	}
	for _, field := range allFields {
		indexes := c.findColumns(string(field))
		if _, isExplicit := explicitHeaders[field]; isExplicit || indexes == nil || isSuperseded[field] {
			continue
		}
		if len(indexes) > 1 {
			problems = append(problems, fmt.Sprintf("column %q is there twice; rename or remove one", field))
		}
		// With course=ID, the column ID is not the id. With id=Course+Section, Course is still the course.
		if !c.isUsed(indexes[0]) || field != FieldID && slices.Contains(sectionFields, field) {
			c.indexes[field] = indexes
		}
	}
	if problems = append(problems, c.findMissingFields(explicitHeaders)...); len(problems) > 0 {
		return c, table.ErrorAt(header.Line, "%s\nThe headers are %.40q", strings.Join(problems, "\n"), listValues(header))
	}
	return c, nil
}

func (c columnMap) findMissingFields(explicitHeaders map[Field]string) (problems []string) {
	has := func(field Field) bool { return c.hasField(field) || explicitHeaders[field] != "" }
	if !has(FieldID) && (!has(FieldCourse) || !has(FieldSection)) {
		problems = append(problems, "no column identifies a section; set --column id=HEADER, or both course and section")
	}
	if !has(FieldCapacity) {
		problems = append(problems, "capacity is required; set --column capacity=HEADER")
	}
	switch {
	case has(FieldStart) != has(FieldEnd):
		problems = append(problems, "start and end are both needed; set --column start=HEADER and --column end=HEADER")
	case has(FieldDays) && !has(FieldTime) && !has(FieldStart) && !has(FieldMeetings):
		problems = append(problems, "there are days but no times; set --column time=HEADER, or start and end")
	case has(FieldStart) && !has(FieldDays):
		problems = append(problems, "there are times but no days; set --column days=HEADER")
	}
	return problems
}

func (c columnMap) findColumns(name string) (indexes []int) {
	for index, cell := range c.header.Cells {
		if cell != "" && table.FoldHeader(cell) == table.FoldHeader(name) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// findJoinedColumns resolves A+B, or returns nil. The longest header wins, so that a header may contain "+".
func (c columnMap) findJoinedColumns(name string) []int {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '+') {
		indexes := c.findColumns(name[:end])
		if len(indexes) != 1 {
			continue
		}
		if end == len(name) {
			return indexes
		}
		if rest := c.findJoinedColumns(name[end+1:]); rest != nil {
			return append(indexes, rest...)
		}
	}
	return nil
}

func (c columnMap) hasField(field Field) bool { return c.indexes[field] != nil }

func (c columnMap) isUsed(index int) bool {
	return slices.ContainsFunc(allFields, func(field Field) bool { return slices.Contains(c.indexes[field], index) })
}

// readCell joins the non-empty cells of field's columns.
func (c columnMap) readCell(row table.Row, field Field) string {
	var values []string
	for _, index := range c.indexes[field] {
		if value := row.Cell(index); value != "" {
			values = append(values, value)
		}
	}
	if field == FieldDates || field == FieldTime {
		return strings.Join(values, " - ")
	}
	return strings.Join(values, " ")
}

func (c columnMap) formatHeader(field Field) string {
	var names []string
	for _, index := range c.indexes[field] {
		names = append(names, c.header.Cells[index])
	}
	return strings.Join(names, "+")
}
