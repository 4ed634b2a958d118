// Package watchdog kills a child process when its parent exits, even by SIGKILL.
//
// The child starts as a shell in its own process group, with a ParentPipe as its standard output. The shell forks a watchdog
// that reads the pipe, then execs the program. When the parent exits, the kernel closes the parent's end and the watchdog
// kills the group. Linux's parent-death signal would be simpler, but macOS lacks it and envtest cannot set it.
package watchdog

import (
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// Script runs its arguments under a watchdog, with all output on standard error.
// The shell that runs it must lead its own process group.
//
// The parent pipe arrives as standard output because envtest lets us choose no other
// descriptor but that and standard error. The double fork hides the watchdog from
// programs that reap their children. Children are killed by id because
// PostgreSQL's leave the group; $$ cannot have been reused, as it names the
// watchdog's own group. Slim Linux images have no pgrep, and macOS has no /proc.
const Script = `exec 9<&1 >&2
children() {
	pgrep -P $$ || grep -l "^PPid:.$$\$" /proc/[0-9]*/status | cut -d / -f 3
}
(
	trap '' HUP INT QUIT TERM
	(
		read -r _ <&9
		kill -s STOP $$ && kill -s KILL $(children)
		kill -s KILL 0
	) >/dev/null 2>&1 &
)
exec "$@" 9<&-
`

const closeTimeout = 5 * time.Second

// A ParentPipe blocks any number of watchdogs until it is closed. It is a socket pair, so that the parent can also detect that
// the child's end is closed.
type ParentPipe struct {
	parentEnd *net.UnixConn
	childEnd  *os.File
}

// NewParentPipe returns a ParentPipe, which must stay reachable until Close, or the garbage collector closes it.
func NewParentPipe() (*ParentPipe, error) {
	// A child that inherited parentEnd would keep the pipe open after the parent exits.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("create the parent pipe: %w", err)
	}

	parentEnd, childEnd := os.NewFile(uintptr(fds[0]), "parent-pipe"), os.NewFile(uintptr(fds[1]), "parent-pipe")
	defer parentEnd.Close()
	conn, err := net.FileConn(parentEnd)
	if err != nil {
		_ = childEnd.Close()
		return nil, fmt.Errorf("create the parent pipe: %w", err)
	}
	return &ParentPipe{parentEnd: conn.(*net.UnixConn), childEnd: childEnd}, nil
}

// Stdout is the standard output to give a shell that runs Script.
func (p *ParentPipe) Stdout() *os.File { return p.childEnd }

// Close makes every watchdog kill its group, and waits until they are gone.
// A second call does nothing.
func (p *ParentPipe) Close() {
	_ = p.childEnd.Close()
	_ = p.parentEnd.CloseWrite()
	_ = p.parentEnd.SetReadDeadline(time.Now().Add(closeTimeout))
	_, _ = io.Copy(io.Discard, p.parentEnd)
	_ = p.parentEnd.Close()
}
