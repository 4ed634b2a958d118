package table

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// These limits bound the memory that excelize allocates, since the operator reads workbooks from any namespace.
const (
	maxUnzippedBytes = 64 << 20
	maxElementCount  = 3_000_000
	// maxRetainedCount limits the elements that excelize keeps in memory, such as styles and shared strings.
	maxRetainedCount = 500_000
	maxElementDepth  = 64
	maxStringBytes   = 128 << 10
	maxRowValueCount = 500
)

var (
	errWorkbookTooLarge = errors.New("the workbook is too large; keep only the sheet and columns that are needed, or save it as CSV UTF-8")
	errNotWorkbook      = errors.New("the file is an archive, but not a readable .xlsx workbook; save it as .xlsx or CSV UTF-8")
)

// checkArchive refuses a workbook that exceeds a limit, before any of its XML is decoded.
func checkArchive(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("%w (%w)", errNotWorkbook, err)
	}
	// archive/zip fails to read a part that exceeds its declared size.
	remainingBytes := uint64(maxUnzippedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > remainingBytes {
			return errWorkbookTooLarge
		}
		remainingBytes -= part.UncompressedSize64
	}
	var counts elementCounts
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		if extension := path.Ext(name); extension != ".xml" && extension != ".rels" {
			continue
		}
		content, err := readPart(part)
		if err != nil {
			return fmt.Errorf("%w (%w)", errNotWorkbook, err)
		}
		if err := counts.addPart(content, strings.Contains(name, "calcchain")); err != nil {
			return err
		}
	}
	return nil
}

func readPart(part *zip.File) ([]byte, error) {
	reader, err := part.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content := make([]byte, part.UncompressedSize64)
	_, err = io.ReadFull(reader, content)
	return content, err
}

type elementCounts struct{ total, retained int }

// addPart counts the tags in content. It does not use encoding/xml, whose allocations are what the limits bound.
func (c *elementCounts) addPart(content []byte, retainsAll bool) error {
	var depth, rowValueCount, stringBytes int
	var hasSharedStrings, isInSheet bool
	for segment := range bytes.SplitSeq(content, []byte("<")) {
		// A shared string can consist of many elements, and is copied for each cell that refers to it.
		if !hasSharedStrings {
			stringBytes = 0
		}
		if stringBytes += len(segment); stringBytes > maxStringBytes {
			return errWorkbookTooLarge
		}
		nameEnd := bytes.IndexAny(segment, " \t\r\n/>")
		if nameEnd == 0 && segment[0] == '/' {
			depth = max(depth-1, 0)
		}
		if nameEnd <= 0 || segment[0] == '?' || segment[0] == '!' {
			continue
		}
		if !bytes.Contains(segment, []byte("/>")) {
			depth++
		}
		isRetained := retainsAll
		switch string(segment[bytes.IndexByte(segment[:nameEnd], ':')+1 : nameEnd]) {
		case "row":
			isInSheet, rowValueCount = true, 0
		case "v", "is":
			if isInSheet {
				rowValueCount++
			}
		case "c", "t", "f":
		case "si":
			isRetained, hasSharedStrings, stringBytes = true, true, 0
		default:
			isRetained = true
		}
		if c.total++; isRetained {
			c.retained++
		}
		if c.total > maxElementCount || c.retained > maxRetainedCount || depth > maxElementDepth || rowValueCount > maxRowValueCount {
			return errWorkbookTooLarge
		}
	}
	if depth > 0 {
		return fmt.Errorf("%w (its XML is truncated)", errNotWorkbook)
	}
	return nil
}
