package sections

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// linkedComponent is that of a child for which the file has none. With its parent's, the two could never be held together.
const linkedComponent = "linked"

// checkCourses rejects courses and components that would make a catalog's rules misjudge a timetable.
func (p *parser) checkCourses() {
	sections := slices.SortedFunc(maps.Values(p.sections), func(a, b *section) int { return cmp.Compare(a.firstRow.Line, b.firstRow.Line) })
	firstSpellings := map[[3]string]*section{}
	for _, s := range sections {
		for field, course := range map[Field]string{FieldCourse: "", FieldComponent: s.values[FieldCourse]} {
			key := [3]string{string(field), course, strings.ToLower(strings.Join(strings.Fields(s.values[field]), ""))}
			if first := cmp.Or(firstSpellings[key], s); first.values[field] == s.values[field] {
				firstSpellings[key] = first
			} else {
				p.addError(s.rows[field], field, fmt.Errorf("differs only in case or spaces from %q on line %d; write both the same way", first.values[field], first.rows[field].Line))
			}
		}
	}
	for _, s := range sections {
		if s.parent != nil && s.values[FieldComponent] == "" && s.parent.parent == nil && s.sharesComponent(s.parent) {
			s.values[FieldComponent], p.linkedLines = linkedComponent, append(p.linkedLines, s.firstRow.Line)
		}
	}
	for _, s := range sections {
		if s.parent != nil && s.parent != s && (s.sharesComponent(s.parent) || (s.parent.parent != nil && s.sharesComponent(s.parent.parent))) {
			p.addError(s.rows[FieldParent], FieldParent, errors.New("has the same course and component as this section, so no student could hold both; give them different components"))
		}
	}
}

func (s *section) sharesComponent(other *section) bool {
	return s.values[FieldCourse] != "" && s.values[FieldCourse] == other.values[FieldCourse] && s.values[FieldComponent] == other.values[FieldComponent]
}
