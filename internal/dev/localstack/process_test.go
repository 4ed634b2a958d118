package localstack

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProcessLogsAndReportsItsExit(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	for _, word := range []string{"one", "two"} {
		p, err := Start(Command{Path: "sh", Args: []string{"-c", "echo $WORD; exit 3"}, Env: []string{"WORD=" + word}, Log: log})
		require.NoError(t, err)
		assert.ErrorContains(t, p.Wait(), "exit status 3")
		assert.NoError(t, p.Stop())
	}
	text, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, "one\ntwo\n", string(text))

	_, err = Start(Command{Path: "no-such-program"})
	assert.ErrorContains(t, err, "no-such-program")
}

func TestStopTerminatesPausedProcessGroup(t *testing.T) {
	t.Parallel()
	p, err := Start(Command{Path: "sleep", Args: []string{"600"}})
	require.NoError(t, err)
	require.Eventually(t, func() bool { return len(listGroupAndChildren(p.Pid())) == 2 }, testTimeout, testPollInterval, "it has a watchdog")
	assert.NotContains(t, listGroupAndChildren(p.Pid()), os.Getpid(), "our terminal's Ctrl-C cannot reach it")

	require.NoError(t, p.Signal(syscall.SIGSTOP))
	require.NoError(t, p.Stop())
	requireExited(t, listGroupAndChildren(p.Pid()))
}

// Paused backends are the hard case: they are outside the postmaster's group
// and cannot notice its death.
func TestChildrenExitWhenParentIsKilled(t *testing.T) {
	const dirVariable = "LOCALSTACK_TEST_PARENT_DIR"
	bin := mustInstall(t, Stores)
	if dir := os.Getenv(dirVariable); dir != "" {
		p := startPostgres(t, filepath.Join(dir, "postgres"))
		r, err := StartRedis(t.Context(), RedisOptions{Bin: bin, Dir: filepath.Join(dir, "redis")})
		require.NoError(t, err)
		p.Pause()
		fmt.Println(p.current.Load().Pid(), r.current.Load().Pid())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	t.Parallel()
	dir := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), dirVariable+"="+dir)
	_, err := parent.StdinPipe()
	require.NoError(t, err)
	out, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var postgres, redis int
	_, err = fmt.Fscan(out, &postgres, &redis)
	require.NoError(t, err)
	started := append(listGroupAndChildren(postgres), listGroupAndChildren(redis)...)
	require.Greater(t, len(started), 4, "two servers, their watchdogs and some backends")

	require.NoError(t, parent.Process.Kill())
	_ = parent.Wait()
	requireExited(t, started)

	// PostgreSQL treats an unreaped postmaster as running.
	require.Eventually(t, func() bool { return syscall.Kill(postgres, 0) != nil }, testTimeout, testPollInterval)
	startPostgres(t, filepath.Join(dir, "postgres"))
}

func TestFreePortsAreDistinctAndReserved(t *testing.T) {
	t.Parallel()
	seen := map[int]bool{}
	for range 100 {
		port, err := FindFreePort()
		require.NoError(t, err)
		require.False(t, seen[port])
		seen[port] = true

		_, err = net.ListenPacket("udp4", loopbackAddr(port))
		require.ErrorIs(t, err, syscall.EADDRINUSE, "another process could reserve it too")
		listener, err := net.Listen("tcp", loopbackAddr(port))
		require.NoError(t, err)
		require.NoError(t, listener.Close())
	}
}

// listGroupAndChildren lists the members of pid's group, and its children.
func listGroupAndChildren(pid int) []int {
	var pids []int
	for _, info := range listProcesses() {
		if group, _ := syscall.Getpgid(info.pid); group == pid || info.parent == pid {
			pids = append(pids, info.pid)
		}
	}
	return pids
}

func requireExited(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		require.Eventually(t, func() bool {
			info, exists := readProcessInfo(pid)
			return !exists || info.isDead()
		}, testTimeout, testPollInterval, "process %d is still running", pid)
	}
}
