package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/testenv"
	"github.com/firstcome/firstcome/internal/tool/load"
)

// dialAndWrite opens a connection to url and writes text unmodified.
func dialAndWrite(t *testing.T, url, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(testenv.DefaultTimeout)))
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

func readResponse(t *testing.T, conn net.Conn) (status int, isClosing bool) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Close
}

// formatClaimHeaders returns a claim's headers, without the empty line that ends them.
func formatClaimHeaders(student string) string {
	return fmt.Sprintf("PUT %s HTTP/1.1\r\nHost: issuer\r\nAuthorization: Bearer %s\r\n", load.ClaimPath(lecture), testenv.SignToken(student))
}

func TestOversizedRequestsAreRefusedAndTakeNoSeat(t *testing.T) {
	header := func(size int) string { return "Cookie: " + strings.Repeat("x", size) + "\r\n\r\n" }
	// formatClaimHeaders adds two fields, Host and Authorization.
	fields := func(totalCount int) string { return strings.Repeat("A: b\r\n", totalCount-2) }
	contentLength := func(size int) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n", size) }
	chunk := func(size int) string {
		return fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", size, strings.Repeat("x", size))
	}
	i := newLectureStack(t, 100).StartIssuer(t)
	for name, c := range map[string]struct {
		suffix string
		status int
	}{
		"headers within the limit":    {header(31 << 10), http.StatusCreated},
		"headers past it":             {header(37 << 10), http.StatusRequestHeaderFieldsTooLarge},
		"128 header fields":           {fields(128) + "\r\n", http.StatusCreated},
		"129 header fields":           {fields(129) + "\r\n", http.StatusRequestHeaderFieldsTooLarge},
		"header fields without end":   {fields(1000), http.StatusRequestHeaderFieldsTooLarge},
		"a body of 200 lines":         {contentLength(400) + strings.Repeat("x\n", 200), http.StatusCreated},
		"a body of 200 chunks":        {"Transfer-Encoding: chunked\r\n\r\n" + strings.Repeat("1\r\nx\r\n", 200) + "0\r\n\r\n", http.StatusCreated},
		"a body at the limit":         {contentLength(4096) + strings.Repeat("x", 4096), http.StatusCreated},
		"a body past it":              {contentLength(4097) + strings.Repeat("x", 4097), http.StatusRequestEntityTooLarge},
		"a gigabyte announced":        {contentLength(1 << 30), http.StatusRequestEntityTooLarge},
		"chunks at the limit":         {chunk(4096) + "0\r\n\r\n", http.StatusCreated},
		"chunks past it":              {chunk(4097) + "0\r\n\r\n", http.StatusRequestEntityTooLarge},
		"chunks past it, without end": {chunk(8192), http.StatusRequestEntityTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			status, _ := readResponse(t, dialAndWrite(t, i.URL, formatClaimHeaders(name)+c.suffix))
			assert.Equal(t, c.status, status)
			assert.Equal(t, c.status == http.StatusCreated, i.SendClaimRequest(http.MethodGet, lecture, name).Status == http.StatusOK)
		})
	}
}

func TestSlowClientsTimeOutWithoutBlockingOthers(t *testing.T) {
	t.Parallel()
	i := newLectureStack(t, 100).StartIssuer(t)
	startTime := time.Now()
	var clients sync.WaitGroup
	for _, slow := range []struct{ start, fragment string }{
		{"", ""},
		{formatClaimHeaders("a") + "Cookie: ", "x"},
		{formatClaimHeaders("b") + "Content-Length: 4000\r\n\r\n", "x"},
		{formatClaimHeaders("c") + "Transfer-Encoding: chunked\r\n\r\n", "1\r\nx\r\n"},
	} {
		for range 50 {
			conn := dialAndWrite(t, i.URL, slow.start)
			clients.Go(func() {
				for range time.Tick(time.Second) {
					if _, err := io.WriteString(conn, slow.fragment); err != nil {
						return
					}
				}
			})
			clients.Go(func() {
				defer conn.Close()
				_, err := io.Copy(io.Discard, conn)
				assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
			})
		}
	}
	assert.Equal(t, http.StatusCreated, i.SendClaimRequest(http.MethodPut, lecture, "quick").Status)
	assert.Less(t, time.Since(startTime), 10*time.Second, "served before any slow client was disconnected")
	clients.Wait()
	assert.Less(t, time.Since(startTime), 20*time.Second)
}

func TestClientThatNeverReadsIsDisconnected(t *testing.T) {
	t.Parallel()
	i := newLectureStack(t, 1).StartIssuer(t)
	conn := dialAndWrite(t, i.URL, "")
	requests := strings.Repeat("GET /openapi.yaml HTTP/1.1\r\nHost: issuer\r\n\r\n", 1000)
	// The responses fill the socket buffers, then the requests do, and then the write blocks.
	var err error
	for err == nil {
		_, err = io.WriteString(conn, requests)
	}
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestConnectionsAreBoundedAndIdleOnesDoNotBlockNewOnes(t *testing.T) {
	const maxConnections = 8
	i := newLectureStack(t, 100).StartIssuer(t, func(c *issuer.Config) { c.MaxConnections = maxConnections })
	idleCount := 0
	for n := range int64(3 * maxConnections) {
		status, isClosing := readResponse(t, dialAndWrite(t, i.URL, formatClaimHeaders(formatStudentID(n))+"\r\n"))
		require.Equal(t, http.StatusCreated, status)
		if !isClosing {
			idleCount++
		}
	}
	require.Less(t, idleCount, maxConnections)

	var unfinished net.Conn
	for range maxConnections - idleCount {
		unfinished = dialAndWrite(t, i.URL, formatClaimHeaders("slow"))
	}
	waiting := dialAndWrite(t, i.URL, formatClaimHeaders("patient")+"\r\n")
	require.NoError(t, waiting.SetReadDeadline(time.Now().Add(300*time.Millisecond)))
	_, err := waiting.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	require.NoError(t, unfinished.Close())
	require.NoError(t, waiting.SetReadDeadline(time.Now().Add(testenv.DefaultTimeout)))
	status, _ := readResponse(t, waiting)
	assert.Equal(t, http.StatusCreated, status)
}
