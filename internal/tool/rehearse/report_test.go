package rehearse

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firstcome/firstcome/internal/tool/load"
)

func TestReportNamesEachViolatedInvariant(t *testing.T) {
	newGrant := func(status, number int) load.Response {
		return load.Response{Status: status, Body: fmt.Sprintf(`{"number": %d, "code": "C%[1]d"}`, number)}
	}
	soldOut, noResponse := load.Response{Status: 409, Body: `{"reason": "SoldOut"}`}, load.Response{}
	type responses = []load.Response
	for expected, test := range map[string]struct {
		first, retries responses
		finalCount     int
	}{
		"PASSED: every":          {responses{newGrant(201, 1), soldOut}, responses{newGrant(200, 1), noResponse}, 1},
		"1 students had to ask":  {responses{noResponse, soldOut}, responses{newGrant(200, 1), noResponse}, 1},
		"oversold":               {responses{newGrant(201, 1), newGrant(201, 2)}, responses{newGrant(200, 1), newGrant(200, 2)}, 2},
		"told SoldOut, but only": {responses{soldOut}, responses{noResponse}, 0},
		"the final count is 0":   {responses{newGrant(201, 1)}, responses{newGrant(200, 1)}, 0},
		"shown something else":   {responses{newGrant(201, 1)}, responses{soldOut}, 1},
		"never got a decision":   {responses{noResponse}, responses{noResponse}, 0},
	} {
		assert.Contains(t, buildReport(1, load.Result{Responses: test.first, Duration: time.Second}, test.retries, test.finalCount).String(), expected)
	}
}
