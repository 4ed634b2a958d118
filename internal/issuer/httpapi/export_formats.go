package httpapi

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// The formats of an export.
const (
	CSV       = "text/csv"
	JSONLines = "application/jsonl"
	XLSX      = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	// ndjson is the older name of JSON Lines.
	ndjson = "application/x-ndjson"
)

// maxWorkbookClaims bounds the memory of an XLSX export, which is built whole before it is sent.
const maxWorkbookClaims = 250_000

// exportWriter writes one format. finish completes the file, and close releases the writer's resources.
type exportWriter struct {
	extension     string
	writeClaim    func(*ExportedClaim) error
	finish, close func() error
}

func newExportWriter(out *bufio.Writer, format string, isCatalog bool) (writer exportWriter, err error) {
	doNothing := func() error { return nil }
	writer = exportWriter{finish: doNothing, close: doNothing}
	var writeRow func(cells []any) error
	switch format {
	case CSV:
		writer.extension, writeRow = ".csv", startCSV(out)
	case XLSX:
		workbook := excelize.NewFile()
		sheet, err := workbook.NewStreamWriter(workbook.GetSheetName(0))
		if err != nil {
			return writer, err
		}
		rowCount := 0
		writer.extension, writer.close, writeRow = ".xlsx", workbook.Close, func(cells []any) error {
			rowCount++
			return sheet.SetRow("A"+strconv.Itoa(rowCount), cells)
		}
		writer.finish = func() error {
			if err := sheet.Flush(); err != nil {
				return err
			}
			return workbook.Write(out)
		}
	default:
		encoder := json.NewEncoder(out)
		writer.extension, writer.writeClaim = ".jsonl", func(c *ExportedClaim) error { return encoder.Encode(c) }
		return writer, nil
	}
	writeColumns := func(name any, cells []any, extra, locked any) error {
		if isCatalog {
			cells = slices.Concat([]any{name}, cells, []any{extra, locked})
		}
		return writeRow(cells)
	}
	writer.writeClaim = func(c *ExportedClaim) error {
		return writeColumns(c.Campaign, []any{
			c.Ticket, c.Student, string(c.State), omitZero(c.Number), c.Code, formatTime(c.ClaimedAt),
			omitZero(int64(c.Position)), string(c.Reason), formatTime(c.RedeemedAt), c.Pool, c.Drawn,
		}, c.Extra, c.Locked)
	}
	return writer, writeColumns("campaign", []any{"ticket", "student", "state", "number", "code", "claimedAt", "position", "reason", "redeemedAt", "pool", "drawn"}, "extra", "locked")
}

// startCSV returns a function that writes one row. Errors stay in out until it is flushed.
func startCSV(out *bufio.Writer) func(cells []any) error {
	// Without the byte order mark Excel reads UTF-8 as the local code page.
	_, _ = io.WriteString(out, "\uFEFF")
	// csv.NewWriter reuses a bufio.Writer of this size, so flushing out is enough.
	table := csv.NewWriter(out)
	table.UseCRLF = true
	return func(cells []any) error {
		record := make([]string, len(cells))
		for i, cell := range cells {
			switch value := cell.(type) {
			case string:
				record[i] = escapeFormula(value)
			case int64:
				record[i] = strconv.FormatInt(value, 10)
			case bool:
				record[i] = strconv.FormatBool(value)
			}
		}
		return table.Write(record)
	}
}

func omitZero(n int64) any {
	if n == 0 {
		return nil
	}
	return n
}

// escapeFormula keeps a spreadsheet from running a value as a formula, also where it splits rows at semicolons.
func escapeFormula(value string) string {
	parts := strings.Split(value, ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, " \"\u3000"), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func formatNumber(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}
