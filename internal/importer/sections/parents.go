package sections

import (
	"cmp"
	"errors"
)

// resolveParents links each section to its parent, given as an id, a section of the same course,
// a course and a section, or a campaign's name.
func (p *parser) resolveParents() {
	catalog := p.options.Catalog
	byCourseSection := map[string][]*section{}
	for _, s := range p.sections {
		if s.values[FieldSection] != "" {
			name := buildName(catalog, s.values[FieldCourse]+" "+s.values[FieldSection])
			byCourseSection[name] = append(byCourseSection[name], s)
		}
	}
	findUnique := func(key string) *section {
		if matches := byCourseSection[buildName(catalog, key)]; len(matches) == 1 {
			return matches[0]
		}
		return nil
	}
	for _, s := range p.sections {
		if value := s.values[FieldParent]; value != "" {
			s.parent = cmp.Or(p.sections[buildName(catalog, value)], findUnique(s.values[FieldCourse]+" "+value), findUnique(value), p.sections[value])
			if s.parent == nil {
				p.addError(s.rows[FieldParent], FieldParent, errors.New("does not identify a section in this file; write the parent's id, or its section"))
			}
		}
	}
	for _, s := range p.sections {
		ancestor := s.parent
		for depth := 0; ancestor != nil && ancestor != s && depth < len(p.sections); depth++ {
			ancestor = ancestor.parent
		}
		if ancestor == s {
			p.addError(s.rows[FieldParent], FieldParent, errors.New("makes the section its own ancestor"))
		}
	}
}
