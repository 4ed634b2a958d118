package enroll

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/importer/table"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
)

// The columns of the file.
const (
	columnStudent  = "student"
	columnCampaign = "campaign"
	columnGroups   = "groups"
	columnEmail    = "email"
)

// maxGroupCount and maxGroupLength are the API's limits.
const maxGroupCount, maxGroupLength = 256, 256

// scientificNotation is how a spreadsheet displays, and then exports, a long number.
var scientificNotation = regexp.MustCompile(`^\d[.,]\d+[eE]\+\d+$`)

// student holds the rows of one student, and the groups and the address that any of them has.
type student struct {
	id, email string
	groups    []string
	rows      []*Row
}

// fileParser validates the rows of a file against the catalog's members, and collects all errors.
type fileParser struct {
	members       map[string]*httpapi.Campaign
	columnIndexes map[string]int
	students      map[string]*student
	rows          []*Row
	errors        []error
}

// parseTable reads data, and returns the index of each column that it has.
func parseTable(data []byte, encoding string) (rows []table.Row, columnIndexes map[string]int, err error) {
	parsed, err := table.Parse(data, encoding, columnStudent)
	if err != nil {
		return nil, nil, err
	}
	columnIndexes = map[string]int{}
	for index, cell := range parsed.Header.Cells {
		name := table.FoldHeader(cell)
		if _, isRepeated := columnIndexes[name]; isRepeated {
			return nil, nil, table.ErrorAt(parsed.Header.Line, "column %q is there twice; rename or remove one", name)
		}
		if slices.Contains([]string{columnStudent, columnCampaign, columnGroups, columnEmail}, name) {
			columnIndexes[name] = index
		}
	}
	if _, found := columnIndexes[columnCampaign]; !found {
		return nil, nil, errors.New(`the file needs a header with the columns "student" and "campaign"; "groups" and "email" are optional`)
	}
	if len(parsed.Rows) == 0 {
		return nil, nil, errors.New("the file has no rows after its header")
	}
	return parsed.Rows, columnIndexes, nil
}

func (p *fileParser) readCell(row table.Row, column string) string {
	if index, found := p.columnIndexes[column]; found {
		return row.Cell(index)
	}
	return ""
}

func (p *fileParser) addError(row table.Row, column, problem string) {
	p.errors = append(p.errors, fmt.Errorf("line %d, column %s: %.80q %s", row.Line, column, p.readCell(row, column), problem))
}

func (p *fileParser) parseRow(cells table.Row) {
	row := &Row{
		Line: cells.Line, Outcome: NotProcessed, index: len(p.rows),
		Student: campaign.NormalizeStudent(p.readCell(cells, columnStudent)), Campaign: strings.ToLower(p.readCell(cells, columnCampaign)),
	}
	if err := campaign.CheckStudent(row.Student); err != nil {
		p.addError(cells, columnStudent, err.Error())
	} else if scientificNotation.MatchString(row.Student) {
		p.addError(cells, columnStudent, "is a number that a spreadsheet has rounded; format the column as text")
	}
	if p.members[row.Campaign] == nil {
		p.addError(cells, columnCampaign, "is not the name of a campaign in this catalog")
	}
	s := p.students[row.Student]
	if s == nil {
		s = &student{id: row.Student}
		p.students[row.Student] = s
	}
	s.rows, p.rows = append(s.rows, row), append(p.rows, row)

	switch email := p.readCell(cells, columnEmail); {
	case email == "":
	case !campaign.IsPlainAddress(email):
		p.addError(cells, columnEmail, "is not one address in ASCII, without a name")
	case s.email != "" && !strings.EqualFold(s.email, email):
		p.addError(cells, columnEmail, "differs from the address in an earlier row of this student")
	default:
		s.email = cmp.Or(s.email, email)
	}
	switch groups := splitGroups(p.readCell(cells, columnGroups)); {
	case groups == nil:
	case len(groups) > maxGroupCount || slices.ContainsFunc(groups, isInvalidGroup):
		p.addError(cells, columnGroups, fmt.Sprintf("must have at most %d names, each of one line and up to %d characters", maxGroupCount, maxGroupLength))
	case s.groups != nil && !slices.Equal(s.groups, groups):
		p.addError(cells, columnGroups, "differs from the groups in an earlier row of this student")
	default:
		s.groups = groups
	}
}

// splitGroups returns the sorted names in cell. Commas separate them only if there is no semicolon, since an LDAP name has commas.
func splitGroups(cell string) (groups []string) {
	separator := ","
	if strings.Contains(cell, ";") {
		separator = ";"
	}
	for name := range strings.SplitSeq(cell, separator) {
		if name = strings.TrimSpace(name); name != "" {
			groups = append(groups, name)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func isInvalidGroup(name string) bool {
	return utf8.RuneCountInString(name) > maxGroupLength || strings.ContainsFunc(name, unicode.IsControl)
}
