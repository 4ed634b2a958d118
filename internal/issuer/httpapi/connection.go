package httpapi

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"

	"golang.org/x/net/netutil"
)

// connectionListener is a netutil.LimitListener whose connections keep the
// methods of their socket, which streams need. One goroutine calls Accept.
type connectionListener struct {
	net.Listener
	sockets         *socketListener
	connectionCount *atomic.Int64
}

// socketListener remembers the socket that it accepted last.
type socketListener struct {
	*net.TCPListener
	last *net.TCPConn
}

func newConnectionListener(listener net.Listener, maxConnections int, connectionCount *atomic.Int64) net.Listener {
	sockets := &socketListener{TCPListener: listener.(*net.TCPListener)}
	return &connectionListener{netutil.LimitListener(sockets, maxConnections), sockets, connectionCount}
}

func (l *socketListener) Accept() (_ net.Conn, err error) {
	l.last, err = l.AcceptTCP()
	return l.last, err
}

func (l *connectionListener) Accept() (net.Conn, error) {
	limited, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.connectionCount.Add(1)
	return &connection{TCPConn: l.sockets.last, closeOnce: sync.OnceValue(func() error {
		l.connectionCount.Add(-1)
		return limited.Close()
	})}, nil
}

// connection is a client's connection, as net/http reads it.
type connection struct {
	*net.TCPConn
	closeOnce func() error
	// hasReadWholePut is set if the last read was one complete PUT without a body.
	hasReadWholePut bool
}

func (c *connection) Close() error { return c.closeOnce() }

func (c *connection) Read(p []byte) (int, error) {
	// While a handler runs, net/http reads one byte to detect a disconnect. For a claim that
	// costs a twelfth of the issuer's time, and the claim is decided whether or not the client is there.
	isDisconnectProbe := c.hasReadWholePut && len(p) == 1
	c.hasReadWholePut = false
	if isDisconnectProbe {
		return 0, nil
	}
	n, err := c.TCPConn.Read(p)
	c.hasReadWholePut = bytes.HasPrefix(p[:n], []byte("PUT ")) && bytes.HasSuffix(p[:n], []byte("\r\n\r\n"))
	return n, err
}
