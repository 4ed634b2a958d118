package httpapi

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firstcome/firstcome/internal/campaign"
	"github.com/firstcome/firstcome/internal/issuer/stream"
)

func TestAClientThatDoesNotReadIsDisconnectedWithoutBlocking(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer client.Close()
	conn, err := listener.AcceptTCP()
	require.NoError(t, err)
	require.NoError(t, conn.SetWriteBuffer(16<<10))

	s := &eventWriter{conn: conn, now: time.Now}
	const sentCount = 50_000
	for range sentCount {
		s.writeUpdate(stream.Update{Claim: &campaign.Claim{Student: "a", State: campaign.Entered}})
	}
	s.sendHeartbeats()

	actual, err := io.ReadAll(client)
	require.NoError(t, err)
	events := strings.Split(string(actual), "\n\n")
	require.Greater(t, len(events), 100)
	assert.Less(t, len(events), sentCount)
	// The last event may be truncated, and clients discard an unterminated event.
	for _, event := range events[:len(events)-1] {
		require.Equal(t, "event: claim\ndata: "+`{"student":"a","state":"entered"}`, event)
	}
}

// fakeSocket reads from a net.Pipe, whose deadlines follow the synctest clock, and sends raw writes to a file.
type fakeSocket struct {
	net.Conn
	output *os.File
}

func (s fakeSocket) SyscallConn() (syscall.RawConn, error) { return s.output.SyscallConn() }

func TestAnIdleStreamGetsHeartbeatsAndEndsAfterItsLifetime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output, err := os.Create(filepath.Join(t.TempDir(), "output"))
		require.NoError(t, err)
		defer output.Close()
		requireHeartbeats := func(expectedCount int) {
			synctest.Wait()
			actual, err := os.ReadFile(output.Name())
			require.NoError(t, err)
			require.Equal(t, strings.Repeat(":\n\n", expectedCount), string(actual))
		}
		client, server := net.Pipe()
		startTime := time.Now()
		go (&eventWriter{conn: fakeSocket{server, output}}).sendHeartbeats()

		time.Sleep(10*time.Second - 1)
		_, err = client.Write([]byte("input does not delay a heartbeat"))
		require.NoError(t, err)
		requireHeartbeats(0)
		time.Sleep(time.Nanosecond)
		requireHeartbeats(1)

		_, err = client.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
		lifetime := time.Since(startTime)
		assert.GreaterOrEqual(t, lifetime, 10*time.Minute)
		assert.Less(t, lifetime, 12*time.Minute+30*time.Second)
		requireHeartbeats(int((lifetime-1)/(10*time.Second)) + 1)
	})
}
