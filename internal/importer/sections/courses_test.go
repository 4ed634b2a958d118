package sections_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/importer/sections"
)

func TestSectionsThatNoStudentCouldHoldAreNotImportedSilently(t *testing.T) {
	const header = "id,course,component,parent,capacity\n"
	for rows, expected := range map[string]string{
		"a,CHEM 101,,,1\nb,Chem101,,,1\n":   `line 3, column "course": "Chem101" differs only in case or spaces from "CHEM 101" on line 2`,
		"a,C,LAB,,1\nb,C,Lab,,1\n":          `"Lab" differs only in case`,
		"a,C,lecture,,1\nb,C,lecture,a,1\n": "no student could hold both",
	} {
		_, err := sections.Parse([]byte(header+rows), sections.Options{Catalog: "t"})
		assert.ErrorContains(t, err, expected)
	}
	result, err := sections.Parse([]byte(header+"a,C,,,1\nb,C,,a,1\n"), sections.Options{Catalog: "t"})
	require.NoError(t, err)
	assert.Equal(t, "linked", result.Campaigns[1].Spec.Section.Component)
	assert.Contains(t, result.Summary, `Gave the component "linked" to children that have none (line 3).`)
}
