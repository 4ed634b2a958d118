package table

import (
	"encoding/xml"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

var mergedRange = regexp.MustCompile(`mergeCell\s+ref=["']([A-Z]+\d+):([A-Z]+\d+)`)

// fillMergedCells copies the value of each merged range down its first column.
// excelize's GetMergeCells is not used, because it allocates every cell of the sheet, the empty ones included.
func (w *workbook) fillMergedCells(sheetName string, rows []Row) error {
	content := w.findSheetXML(sheetName)
	if content == nil {
		return errNotWorkbook
	}
	for _, match := range mergedRange.FindAllSubmatch(content, -1) {
		column, firstLine, firstErr := excelize.CellNameToCoordinates(string(match[1]))
		_, lastLine, lastErr := excelize.CellNameToCoordinates(string(match[2]))
		if firstErr != nil || lastErr != nil {
			return errNotWorkbook
		}
		first, isFound := slices.BinarySearchFunc(rows, firstLine, func(row Row, line int) int { return row.Line - line })
		if !isFound || rows[first].Cell(column-1) == "" {
			continue
		}
		value := rows[first].Cell(column - 1)
		for index := first + 1; index < len(rows) && rows[index].Line <= lastLine; index++ {
			missingCount := max(column-len(rows[index].Cells), 0)
			w.textBytes += len(value)
			if w.cellCount += max(missingCount, 1); w.cellCount > maxCellCount || w.textBytes > maxUnzippedBytes {
				return errWorkbookTooLarge
			}
			rows[index].Cells = append(rows[index].Cells, make([]string, missingCount)...)
			rows[index].Cells[column-1] = value
		}
	}
	return nil
}

// findSheetXML returns the archive's part for a sheet, or nil.
func (w *workbook) findSheetXML(sheetName string) []byte {
	loadPart := func(name string) []byte {
		value, _ := w.file.Pkg.Load(name)
		content, _ := value.([]byte)
		return content
	}
	var relationships struct {
		Items []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if xml.Unmarshal(loadPart("xl/_rels/workbook.xml.rels"), &relationships) != nil {
		return nil
	}
	for _, entry := range w.file.WorkBook.Sheets.Sheet {
		for _, item := range relationships.Items {
			if entry.Name != sheetName || entry.ID != item.ID {
				continue
			}
			target := strings.ReplaceAll(item.Target, `\`, "/")
			if path.IsAbs(target) {
				return loadPart(target[1:])
			}
			return loadPart(path.Join("xl", target))
		}
	}
	return nil
}
