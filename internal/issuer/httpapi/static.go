package httpapi

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
)

// StaticBody is a response body that is compressed once, because a crowd loads it.
type StaticBody struct {
	contentType    string
	plain, gzipped []byte
}

// NewStaticBody compresses content.
func NewStaticBody(contentType string, content []byte) StaticBody {
	var gzipped bytes.Buffer
	compressor := gzip.NewWriter(&gzipped)
	_, _ = compressor.Write(content) // A buffer cannot fail.
	_ = compressor.Close()
	return StaticBody{contentType, content, gzipped.Bytes()}
}

func (b StaticBody) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", b.contentType)
	w.Header().Add("Vary", "Accept-Encoding")
	content := b.plain
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		content = b.gzipped
	}
	_, _ = w.Write(content)
}
