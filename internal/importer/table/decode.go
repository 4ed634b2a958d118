package table

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// charsetLabels gives the WHATWG label for names that Windows and Python users know better.
var charsetLabels = map[string]string{
	"":          "utf-8",
	"utf-8-sig": "utf-8",
	"latin-1":   "latin1",
	"cp874":     "windows-874",
	"cp932":     "shift_jis",
	"cp936":     "gbk",
	"cp949":     "euc-kr",
	"ms949":     "euc-kr",
	"cp950":     "big5",
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText returns the file as text whose lines end in LF.
func decodeText(data []byte, encoding string) (string, error) {
	label := strings.ToLower(strings.TrimSpace(encoding))
	if known, ok := charsetLabels[label]; ok {
		label = known
	}
	charset, err := htmlindex.Get(label)
	if err != nil {
		return "", fmt.Errorf("encoding %.40q is unknown; use a name such as utf-8, euc-kr or windows-1252", encoding)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), data)
	if err != nil {
		return "", fmt.Errorf("the file cannot be decoded (%w); save it as CSV UTF-8", err)
	}
	// DOS tools end a file with Ctrl-Z.
	text := strings.TrimSuffix(lineEnds.Replace(string(decoded)), "\x1a")
	if offset := strings.IndexByte(text, 0); offset >= 0 {
		return "", ErrorAt(findLine(text, offset), "has NUL bytes; set encoding (such as utf-16le) or save as CSV UTF-8")
	}
	// Decoders do not fail on a bad byte: they substitute RuneError.
	if offset := strings.IndexRune(text, utf8.RuneError); offset >= 0 {
		return "", ErrorAt(findLine(text, offset),
			"has bytes that are not valid text; set encoding to the file's charset (such as euc-kr) or save as CSV UTF-8")
	}
	return text, nil
}

func findLine(text string, offset int) int {
	return 1 + strings.Count(text[:offset], "\n")
}
