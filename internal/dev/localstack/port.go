package localstack

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
)

const (
	loopback = "127.0.0.1"

	// The range lies below the ephemeral ports of Linux and macOS, or an outgoing
	// connection could take a server's port while it restarts.
	firstPort    = 10000
	lastPort     = 29999
	portAttempts = 200
)

// reserved holds a UDP socket for each allocated TCP port number. It leaves the TCP port free, and marks the number as in use
// for other processes that run this code, until this process exits.
var reserved = struct {
	sync.Mutex
	ports map[int]net.PacketConn
}{ports: map[int]net.PacketConn{}}

// FindFreePort returns a loopback TCP port that no other call, in this process or
// another, returns while this process lives.
func FindFreePort() (int, error) {
	reserved.Lock()
	defer reserved.Unlock()
	var err error
	for range portAttempts {
		port := firstPort + rand.IntN(lastPort-firstPort+1)
		if reserved.ports[port] != nil {
			continue
		}
		if err = reservePort(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free port from %d to %d: %w", firstPort, lastPort, err)
}

// reclaimPort reserves a port from an earlier run, or returns an error if it is unavailable.
func reclaimPort(port int) error {
	if port < firstPort || port > lastPort {
		return fmt.Errorf("port %d is outside the range %d to %d", port, firstPort, lastPort)
	}
	reserved.Lock()
	defer reserved.Unlock()
	return reservePort(port)
}

// reservePort requires the caller to hold the mutex of reserved.
func reservePort(port int) error {
	if reserved.ports[port] == nil {
		conn, err := net.ListenPacket("udp4", loopbackAddr(port))
		if err != nil {
			return err
		}
		reserved.ports[port] = conn
	}
	return probePort(port)
}

// probePort binds port as a server would. It blocks forks, because a child that inherited the socket would keep the port bound.
func probePort(port int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
}

func loopbackAddr(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
