package campaign

import (
	"slices"
	"strings"
	"unicode"
)

// Groups are the names of a student's groups. Their stored form has one name on each line.
type Groups []string

// NewGroups sorts a token's groups, and drops duplicates and names that no spec can contain.
func NewGroups(names []string) (groups Groups) {
	for _, name := range names {
		if name != "" && !strings.ContainsFunc(name, unicode.IsControl) {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// ParseGroups reads the stored form.
func ParseGroups(text string) Groups {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func (g Groups) String() string { return strings.Join(g, "\n") }

// MarshalText returns the stored form.
func (g Groups) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText reads the stored form.
func (g *Groups) UnmarshalText(text []byte) error {
	*g = ParseGroups(string(text))
	return nil
}

func intersects(a, b []string) bool {
	return slices.ContainsFunc(a, func(group string) bool { return slices.Contains(b, group) })
}
