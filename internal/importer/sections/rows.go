package sections

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/internal/importer/table"
)

var (
	totalLabel = regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?totals?|sum|[합총소] *계|合計|合计|总计)(?:$|[ :(])`)
	// footnote matches text that is too long to be an id.
	footnote         = regexp.MustCompile(`^[*#※]|: |\S+ \S+ \S+`)
	scientificNumber = regexp.MustCompile(`^\d[.,]\d+E\+\d+$`)
)

// section is the union of the rows that have one name.
type section struct {
	name     string
	key      [2]string
	firstRow table.Row
	// values has the first non-empty value of each of sectionFields, and rows has the row that it is in.
	values      map[Field]string
	rows        map[Field]table.Row
	capacity    int32
	credits     float64
	parent      *section
	instructors []string
	meetings    []meeting
}

func (p *parser) readText(row table.Row, field Field) string {
	return cleanText(p.columns.readCell(row, field))
}

func (p *parser) hasAnyValue(row table.Row, fields ...Field) bool {
	return slices.ContainsFunc(fields, func(field Field) bool { return p.columns.readCell(row, field) != "" })
}

// removeFooters drops totals, and the notes below the last section.
func (p *parser) removeFooters(rows []table.Row) []table.Row {
	isNote := func(row table.Row) bool {
		return row.HasOneValue() && row.FirstIndex() == 0 && footnote.MatchString(row.Cells[0]) && !p.hasAnyValue(row, timeFields...)
	}
	end := len(rows)
	for end > 0 && isNote(rows[end-1]) {
		end--
	}
	var remainingRows []table.Row
	for index, row := range rows {
		isLabel := row.FirstIndex() == 0 && !slices.Contains(p.columns.indexes[FieldTitle], 0) || !p.hasAnyValue(row, FieldID, FieldCourse)
		if index >= end || isLabel && totalLabel.MatchString(row.Cells[row.FirstIndex()]) && !p.hasAnyValue(row, timeFields...) {
			p.footerLines = append(p.footerLines, row.Line)
		} else if p.hasAnyValue(row, allFields...) {
			remainingRows = append(remainingRows, row)
		}
	}
	return remainingRows
}

func (p *parser) addRow(row table.Row) {
	s := p.findSection(row)
	if p.previous = s; s == nil {
		// The row's other cells are still checked.
		s = newSection(row)
	}
	for _, field := range sectionFields {
		p.addValue(s, row, field)
	}
	for line := range strings.Lines(p.columns.readCell(row, FieldInstructor)) {
		if name := cleanText(line); !placeholder.MatchString(name) && !slices.Contains(s.instructors, name) {
			s.instructors = append(s.instructors, name)
		}
	}
	meetings, cellErrors := p.schedule.parseRow(row)
	s.meetings, p.cellErrors = append(s.meetings, meetings...), append(p.cellErrors, cellErrors...)
}

func newSection(row table.Row) *section {
	return &section{firstRow: row, values: map[Field]string{}, rows: map[Field]table.Row{}}
}

// findSection returns the section that row starts or continues. It reports an error and returns nil if there is none.
func (p *parser) findSection(row table.Row) *section {
	keyField, key := FieldID, [2]string{p.readText(row, FieldID)}
	isComplete := key[0] != ""
	if !p.columns.hasField(FieldID) {
		keyField, key = FieldSection, [2]string{p.readText(row, FieldCourse), p.readText(row, FieldSection)}
		if isComplete = key[0] != "" && key[1] != ""; key[0] == "" {
			keyField = FieldCourse
		}
	}
	name := buildName(p.options.Catalog, key[0]+" "+key[1])
	s := p.sections[name]
	switch {
	case !isComplete && p.isContinuation(row):
		return p.previous
	case !isComplete:
		p.addError(row, keyField, errors.New("is empty, and the row does not continue the section above it"))
	case name == "":
		p.addError(row, keyField, errors.New("has no letter or digit to make a name from"))
	case scientificNumber.MatchString(key[0]):
		p.addError(row, keyField, errors.New("is in a row whose id or course was reformatted as a number; format the column as text and restore it"))
	case s == nil:
		s = newSection(row)
		s.name, s.key, p.sections[name] = name, key, s
		return s
	case s.key != key:
		p.addError(row, keyField, fmt.Errorf("gives the name %s, which collides with %q on line %d; change one",
			name, strings.TrimSpace(s.key[0]+" "+s.key[1]), s.firstRow.Line))
	default:
		return s
	}
	return nil
}

// isContinuation reports whether a row without a key only adds meetings or instructors to the previous section.
func (p *parser) isContinuation(row table.Row) bool {
	return p.previous != nil && !p.hasAnyValue(row, FieldCapacity) && !slices.ContainsFunc(sectionFields, func(field Field) bool {
		value := p.readText(row, field)
		return value != "" && value != p.previous.values[field]
	})
}

// addValue stores the section's first value of field, and checks that a later one equals it.
func (p *parser) addValue(s *section, row table.Row, field Field) {
	value := p.readText(row, field)
	if value == "" || (field == FieldParent || field == FieldComponent) && placeholder.MatchString(value) {
		return
	}
	first, isSet := s.values[field]
	if !isSet {
		s.values[field], s.rows[field] = value, row
	}
	isEqual, err := value == first, checkLength(field, value)
	switch field {
	case FieldCapacity:
		var capacity int32
		if capacity, err = parseCapacity(value); !isSet {
			s.capacity = capacity
		}
		isEqual = capacity == s.capacity
	case FieldCredits:
		var credits float64
		var isRange bool
		if credits, isRange, err = parseCredits(value); !isSet {
			s.credits = credits
		}
		if isEqual = credits == s.credits; isRange && !isSet {
			p.creditRangeLines = append(p.creditRangeLines, row.Line)
		}
	case FieldTitle:
		if isSet && !isEqual {
			p.otherTitleLines, isEqual = append(p.otherTitleLines, row.Line), true
		}
	default:
	}
	if err == nil && isSet && !isEqual {
		err = fmt.Errorf("differs from %q on line %d, which is the same section; make them equal, or give each section its own id", first, s.rows[field].Line)
	}
	p.addError(row, field, err)
}

func checkLength(field Field, value string) error {
	if limit, length := maxLengths[field], utf8.RuneCountInString(value); limit > 0 && length > limit {
		return fmt.Errorf("gives %s %d characters, and the limit is %d", field, length, limit)
	}
	return nil
}

func (p *parser) buildCampaign(s *section) Campaign {
	details := v1alpha1.Section{
		Course: s.values[FieldCourse], Component: s.values[FieldComponent], Credits: s.credits,
		Instructor: strings.Join(s.instructors, "; "), Meetings: mergeMeetings(s.meetings),
	}
	if s.parent != nil {
		details.Parent = s.parent.name
	}
	p.addError(s.firstRow, FieldInstructor, checkLength(FieldInstructor, details.Instructor))
	if s.values[FieldCapacity] == "" {
		p.addError(s.firstRow, FieldCapacity, errors.New("is empty; every section needs a capacity, which may be 0"))
	}
	if count := len(details.Meetings); count > maxMeetingCount {
		field := timeFields[slices.IndexFunc(timeFields, p.columns.hasField)]
		p.addError(s.firstRow, field, fmt.Errorf("starts a section of %d meetings, and the limit is %d", count, maxMeetingCount))
	}
	spec := v1alpha1.CouponCampaignSpec{Catalog: p.options.Catalog, Capacity: s.capacity, Title: s.values[FieldTitle], Waitlist: p.options.Waitlist}
	if !reflect.ValueOf(details).IsZero() {
		spec.Section = &details
	}
	return Campaign{s.name, spec}
}
