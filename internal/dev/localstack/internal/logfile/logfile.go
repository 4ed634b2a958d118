// Package logfile appends a child's output to a file and quotes it in errors.
package logfile

import (
	"fmt"
	"os"
	"strings"
)

const (
	tailBytes = 4 << 10
	tailLines = 15
)

// Open opens path for appending.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// WrapError adds the last lines of the log at path, if it has any, to err.
func WrapError(err error, path string) error {
	text := readTail(path)
	if text == "" {
		return err
	}
	return fmt.Errorf("%w\n%s ends with:\n%s", err, path, text)
}

func readTail(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return ""
	}
	buf := make([]byte, tailBytes)
	n, _ := f.ReadAt(buf, max(0, info.Size()-tailBytes))
	lines := strings.Split(strings.TrimSpace(string(buf[:n])), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
