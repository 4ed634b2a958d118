package table_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/firstcome/firstcome/internal/importer/roster"
	"github.com/firstcome/firstcome/internal/importer/table"
)

func addRows(t *testing.T, file *excelize.File, sheet string, rows ...[]any) *excelize.File {
	t.Helper()
	_, err := file.NewSheet(sheet)
	require.NoError(t, err)
	for index, row := range rows {
		cell, _ := excelize.CoordinatesToCellName(1, index+1)
		require.NoError(t, file.SetSheetRow(sheet, cell, &row))
	}
	return file
}

func encodeWorkbook(t *testing.T, file *excelize.File) []byte {
	t.Helper()
	buffer, err := file.WriteToBuffer()
	require.NoError(t, err)
	return buffer.Bytes()
}

func TestWorkbookCellsReadAsMeant(t *testing.T) {
	for _, c := range []struct {
		value    any
		format   any
		expected string
	}{
		{"00123", 0, "00123"}, {123, "00000", "00123"}, {202700010001, 0, "202700010001"}, {20270001, 11, "20270001"},
		{1000, 3, "1000"}, {1.5, 1, "1.5"}, {55.02, "000.000", "055.020"}, {0.375, 20, "09:00"}, {0.5833333333333333, 18, "14:00"},
		{0.4270833333333333, `[$-412]AM/PM h"시" mm"분"`, "10:15"}, {46448, 14, "2027-03-02"}, {46448, "d/m/yy", "2027-03-02"},
		{46448, 31, "2027-03-02"}, {46448, "dddd", "Tuesday"}, {"TBA", 20, "TBA"},
	} {
		file, style := addRows(t, excelize.NewFile(), "Sheet1", []any{c.value}), &excelize.Style{}
		if code, isCustom := c.format.(string); isCustom {
			style.CustomNumFmt = &code
		} else {
			style.NumFmt = c.format.(int)
		}
		styleID, err := file.NewStyle(style)
		require.NoError(t, err)
		require.NoError(t, file.SetCellStyle("Sheet1", "A1", "A1", styleID))
		parsed, err := table.Parse(encodeWorkbook(t, file), "", "")
		require.NoError(t, err)
		assert.Equal(t, c.expected, parsed.Rows[0].Cell(0), c)
	}
}

func TestWorkbookWithTitlesAndMergedCells(t *testing.T) {
	file := addRows(t, excelize.NewFile(), "Sheet1",
		[]any{"Spring"}, nil, []any{"id", "time"}, []any{nil, "start", "end"}, []any{"007", 9, 10}, []any{nil, 11, 12})
	for _, cells := range [][2]string{{"A1", "C1"}, {"A3", "A4"}, {"B3", "C3"}, {"A5", "A6"}} {
		require.NoError(t, file.MergeCell("Sheet1", cells[0], cells[1]))
	}
	parsed, err := table.Parse(encodeWorkbook(t, file), "", "id")
	require.NoError(t, err)
	assert.Equal(t, []string{"id", "start", "end"}, parsed.Header.Cells)
	assert.Equal(t, []table.Row{{Line: 5, Cells: []string{"007", "9", "10"}}, {Line: 6, Cells: []string{"007", "11", "12"}}}, parsed.Rows)
}

func TestWorkbookSheetSelection(t *testing.T) {
	file := addRows(t, excelize.NewFile(), "Notes", []any{"Read this first"})
	data := encodeWorkbook(t, addRows(t, file, "Spring", []any{"id"}, []any{"00123"}))
	students, err := roster.Parse(data, roster.Options{Column: "id"})
	require.NoError(t, err)
	assert.Equal(t, []string{"00123"}, students.Students)

	data = encodeWorkbook(t, addRows(t, file, "Fall", []any{"id"}, []any{"00456"}))
	_, err = table.Parse(data, "", "id")
	require.ErrorIs(t, err, table.ErrAmbiguousSheet)
	require.ErrorContains(t, err, `["Spring" "Fall"]`)
	parsed, err := table.ParseSheet(data, "", "id", "fall")
	require.NoError(t, err)
	assert.Equal(t, "00456", parsed.Rows[0].Cell(0))
	_, err = table.ParseSheet(data, "", "id", "Winter")
	require.ErrorContains(t, err, `no sheet "Winter"`)

	require.NoError(t, file.SetSheetVisible("Fall", false))
	_, err = table.Parse(encodeWorkbook(t, file), "", "id")
	require.NoError(t, err)
}

func TestOversizedAndDamagedWorkbooksAreRefused(t *testing.T) {
	empty := encodeWorkbook(t, excelize.NewFile())
	source, err := zip.NewReader(bytes.NewReader(empty), int64(len(empty)))
	require.NoError(t, err)
	const sheetPart = "xl/worksheets/sheet1.xml"
	for name, c := range map[string]struct{ rows, expected string }{
		"unzipped size": {strings.Repeat(" ", 65<<20), "too large"},
		"sparse cells":  {strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 200), "too large"},
		"nesting":       {strings.Repeat("<c>", 100), "too large"},
		"truncated":     {"<row><c>", "truncated"},
	} {
		var buffer bytes.Buffer
		writer := zip.NewWriter(&buffer)
		for _, part := range source.File {
			if part.Name != sheetPart {
				require.NoError(t, writer.Copy(part))
			}
		}
		part, err := writer.Create(sheetPart)
		require.NoError(t, err)
		_, err = part.Write([]byte("<worksheet><sheetData>" + c.rows + "</sheetData></worksheet>"))
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		_, err = table.Parse(buffer.Bytes(), "", "id")
		require.ErrorContains(t, err, c.expected, name)
	}
	_, err = table.Parse([]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "", "id")
	require.ErrorContains(t, err, "an .xls workbook")
}
