package bench

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTermCheckDetectsEachWrongResult(t *testing.T) {
	const granted, refused, failed = http.StatusOK, http.StatusConflict, http.StatusServiceUnavailable
	sections := generateSections(2)
	sections[0].spec.Capacity = 1
	both, first, second := []string{sections[0].key.Name, sections[1].key.Name}, formatStudentID(0), formatStudentID(1)
	for name, c := range map[string]struct {
		statuses      map[int]int
		stored        timetables
		expectedError string
	}{
		"a grant and a refusal":         {map[int]int{0: granted, 1: refused}, timetables{first: both}, ""},
		"a failed request that applied": {map[int]int{0: failed, 1: refused}, timetables{first: both}, ""},
		"an oversold section":           {map[int]int{0: granted, 1: granted}, timetables{first: both, second: both}, "more claims than seats"},
		"a partial change":              {map[int]int{0: failed}, timetables{first: both[1:]}, "asked for"},
		"a grant without rows":          {map[int]int{0: granted}, timetables{}, "holds 0 sections"},
		"a refusal with rows":           {map[int]int{0: refused}, timetables{first: both}, "holds 2 sections"},
		"a refusal with free seats":     {map[int]int{0: refused}, timetables{}, "has a free seat"},
		"rows without a request":        {map[int]int{0: refused}, timetables{second: both}, "without having sent"},
	} {
		err := c.stored.checkAgainst(sections, [][]string{both, both}, c.statuses)
		if c.expectedError == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.expectedError, name)
		}
	}
}
