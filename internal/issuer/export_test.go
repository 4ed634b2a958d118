package issuer_test

import (
	"bytes"
	"encoding/csv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/httpapi"
	"github.com/firstcome/firstcome/internal/testenv"
)

func (f *fixture) exportClaims() []httpapi.ExportedClaim {
	f.Helper()
	rows, err := decodeLines[httpapi.ExportedClaim](bytes.NewReader(f.send("GET", claimsPath, staffToken, 200, withHeader("Accept", httpapi.JSONLines))))
	require.NoError(f, err)
	return rows
}

func TestAnExportHasEveryClaimInOrderOfArrival(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 2, WaitlistSize: 2, Pools: newSeniorPools(1)})
	assert.Empty(t, f.exportClaims())
	f.requireClaimOutcome("granted", "=a")
	f.requireClaimOutcome("granted", "senior", "year-4")
	f.requireClaimOutcome("waitlisted 1", "b")
	f.cancelClaim("=a")
	f.requireClaimOutcome("waitlisted 1", "=a")
	var actual []string
	rows := f.exportClaims()
	for n, row := range rows {
		assert.EqualValues(t, n+1, row.Ticket)
		actual = append(actual, row.Student+" "+formatClaimStatus(*row.Claim))
	}
	require.Equal(t, []string{"=a cancelled", "senior granted", "b granted", "=a waitlisted 1"}, actual)
	assert.Equal(t, "seniors", rows[1].Pool)
	assert.Equal(t, f.readClaim("b"), *rows[2].Claim)

	f.send("GET", claimsPath, staffToken, 200, withHeader("Accept", "application/x-ndjson"))
	f.send("GET", claimsPath, staffToken, 406, withHeader("Accept", "application/pdf"))
	f.send("GET", "/v1/campaigns/default/unknown/claims", staffToken, 404)
}

func TestACSVOpensInExcelAsText(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 20})
	cells := map[string]string{
		"김민수": "김민수", "00123": "00123", `a,"b"`: `a,"b"`, "kim-su@example.edu": "kim-su@example.edu",
		"=1+1": "'=1+1", "+82": "'+82", "-1": "'-1", "@sum": "'@sum", "a;=1": "a;'=1",
	}
	expected := []string{"student"}
	for student, cell := range cells {
		f.requireClaimOutcome("granted", student)
		expected = append(expected, cell)
	}
	body, hasBOM := bytes.CutPrefix(f.send("GET", claimsPath, staffToken, 200, withHeader("Accept", "*/*")), []byte("\xEF\xBB\xBF"))
	assert.True(t, hasBOM)
	assert.Equal(t, len(expected), bytes.Count(body, []byte("\r\n")))
	rows, err := csv.NewReader(bytes.NewReader(body)).ReadAll()
	require.NoError(t, err)
	var actual []string
	for _, row := range rows {
		actual = append(actual, row[1])
	}
	assert.Equal(t, expected, actual)
}

func TestAnXLSXExportKeepsIDsAsText(t *testing.T) {
	f := newFixture(t, campaign.Spec{Capacity: 2})
	students := []string{"00123", "=1+1"}
	for _, student := range students {
		f.requireClaimOutcome("granted", student)
	}
	workbook, err := excelize.OpenReader(bytes.NewReader(f.send("GET", claimsPath, staffToken, 200, withHeader("Accept", httpapi.XLSX))))
	require.NoError(t, err)
	columns, err := workbook.GetCols("Sheet1")
	require.NoError(t, err)
	assert.Equal(t, append([]string{"student"}, students...), columns[1])
	assert.Equal(t, excelize.CellTypeInlineString, testenv.Must(workbook.GetCellType("Sheet1", "B2")))
	assert.Empty(t, testenv.Must(workbook.GetCellFormula("Sheet1", "B3")))
}
