package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxSheetCount = 200
	maxRowCount   = 200_000
	// maxCellCount includes the empty cells before a row's last value.
	maxCellCount = 2_000_000
)

// ErrAmbiguousSheet means that more than one sheet of a workbook could be the table.
var ErrAmbiguousSheet = errors.New("the workbook has several sheets that could be the table")

// workbook is an open XLSX file. Its counts cover all the sheets that were read.
type workbook struct {
	file                           *excelize.File
	rowCount, cellCount, textBytes int
}

type sheet struct {
	name string
	rows []Row
	// headerIndex is the index of the first row that contains the column, or -1.
	headerIndex int
}

func parseWorkbook(data []byte, column, sheetName string) (Table, error) {
	if err := checkArchive(data); err != nil {
		return Table{}, err
	}
	// Equal limits prevent temporary files: the operator's file system is read-only.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnzippedBytes, UnzipXMLSizeLimit: maxUnzippedBytes, ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return Table{}, fmt.Errorf("%w (%w)", errNotWorkbook, err)
	}
	defer file.Close()
	normalizeNumberFormats(file)
	name := FoldHeader(column)
	sheets, err := (&workbook{file: file}).readSheets(sheetName, name)
	if err != nil || len(sheets) == 0 {
		return Table{}, err
	}
	if slices.ContainsFunc(sheets, func(s sheet) bool { return s.headerIndex >= 0 }) {
		sheets = slices.DeleteFunc(sheets, func(s sheet) bool { return s.headerIndex < 0 })
	}
	if len(sheets) > 1 {
		var names []string
		for _, s := range sheets {
			names = append(names, s.name)
		}
		return Table{}, fmt.Errorf("%w: %.31q; keep only one", ErrAmbiguousSheet, names)
	}
	rows, index := sheets[0].rows, sheets[0].headerIndex
	if index < 0 {
		return Table{Rows: rows}, nil
	}
	// In a header of several merged rows, the lowest has the name of every column.
	for index+1 < len(rows) && rows[index+1].findCell(name) == rows[index].findCell(name) {
		index++
	}
	// Cells cannot shift as in CSV, so a value to the right of the header is only a note.
	for _, row := range rows[index+1:] {
		if missingCount := len(row.Cells) - len(rows[index].Cells); missingCount > 0 {
			rows[index].Cells = append(rows[index].Cells, make([]string, missingCount)...)
		}
	}
	return SplitAtHeader(rows, index, column)
}

// readSheets returns the sheet named sheetName, or else the visible sheets, omitting those without cells.
func (w *workbook) readSheets(sheetName, foldedColumn string) ([]sheet, error) {
	names := w.file.GetSheetList()
	isSelected := func(name string) bool {
		return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(sheetName))
	}
	switch {
	case len(names) == 0:
		return nil, errNotWorkbook
	case len(names) > maxSheetCount:
		return nil, errWorkbookTooLarge
	case sheetName != "" && !slices.ContainsFunc(names, isSelected):
		return nil, fmt.Errorf("the workbook has no sheet %.40q; its sheets are %.31q", sheetName, names)
	}
	var sheets []sheet
	for _, name := range names {
		if isVisible, _ := w.file.GetSheetVisible(name); !isSelected(name) && (sheetName != "" || !isVisible) {
			continue
		}
		rows, err := w.readRows(name)
		if err == nil && len(rows) > 0 {
			err = w.fillMergedCells(name, rows)
			index := slices.IndexFunc(rows, func(row Row) bool { return foldedColumn != "" && row.findCell(foldedColumn) >= 0 })
			sheets = append(sheets, sheet{name, rows, index})
		}
		if err != nil {
			return nil, fmt.Errorf("sheet %.31q: %w", name, err)
		}
	}
	return sheets, nil
}

// readRows streams a sheet, and omits its blank rows.
func (w *workbook) readRows(sheetName string) ([]Row, error) {
	iterator, err := w.file.Rows(sheetName)
	if err != nil {
		return nil, err
	}
	defer iterator.Close()
	var rows []Row
	for line := 1; iterator.Next(); line++ {
		cells, err := iterator.Columns()
		if err != nil {
			return nil, err
		}
		for index, cell := range cells {
			w.textBytes += len(cell)
			cells[index] = cleanCell(lineEnds.Replace(cell))
		}
		if row := (Row{Line: line, Cells: cells}); row.FirstIndex() >= 0 {
			rows = append(rows, row)
			w.rowCount++
		}
		if w.cellCount += len(cells); w.cellCount > maxCellCount || w.rowCount > maxRowCount || w.textBytes > maxUnzippedBytes {
			return nil, errWorkbookTooLarge
		}
	}
	return rows, iterator.Error()
}
