package httpapi

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxHeaderBytes                    = 32 << 10
	maxBodyBytes, maxCatalogBodyBytes = 4 << 10, 64 << 10
	// maxHeaderValueCount bounds memory: 32 KiB of the shortest header fields take 600 KiB once parsed.
	maxHeaderValueCount = 128
)

// Server is an HTTP server with the limits that docs/http.md states.
type Server struct {
	*http.Server
	handler         http.Handler
	maxConnections  int
	connectionCount atomic.Int64
}

// NewServer returns a server that keeps up to maxConnections open. More wait in the kernel's backlog.
func NewServer(handler http.Handler, maxConnections int) *Server {
	s := &Server{handler: handler, maxConnections: maxConnections}
	s.Server = &http.Server{
		Handler:             http.HandlerFunc(s.handle),
		MaxHeaderBytes:      maxHeaderBytes,
		MaxHeaderValueCount: maxHeaderValueCount,
		ReadTimeout:         10 * time.Second,
		WriteTimeout:        15 * time.Second,
		// Longer than the usual load balancers', so that they close first.
		IdleTimeout: 11 * time.Minute,
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	return s
}

// Serve serves a TCP listener's connections until the server is closed.
func (s *Server) Serve(listener net.Listener) error {
	return s.Server.Serve(newConnectionListener(listener, s.maxConnections, &s.connectionCount))
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	// The last eighth of the connections is never kept alive, or idle connections could exhaust maxConnections.
	if s.connectionCount.Load() > int64(s.maxConnections)*7/8 {
		w.Header().Set("Connection", "close")
	}
	// The size of a chunked body is unknown until it is read.
	if r.ContentLength < 0 {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, findBodyLimit(r)))
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
			bodyTooLarge.write(w)
			return
		} else if err != nil {
			panic(http.ErrAbortHandler) // Closes the connection, as a request whose headers never end does.
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	s.handler.ServeHTTP(w, r)
}

func findBodyLimit(r *http.Request) int64 {
	if strings.HasPrefix(r.URL.Path, catalogsPath) {
		return maxCatalogBodyBytes
	}
	return maxBodyBytes
}
