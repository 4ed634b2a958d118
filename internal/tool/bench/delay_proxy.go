package bench

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/firstcome/firstcome/internal/store"
)

// delayPostgres points urls.Postgres at a proxy that adds delay to each round trip.
func delayPostgres(ctx context.Context, urls *store.URLs, delay time.Duration) (stop func(), err error) {
	parsed, err := url.Parse(urls.Postgres)
	if err != nil {
		return nil, err
	}
	parsed.Host, stop, err = startDelayProxy(ctx, parsed.Host, delay)
	urls.Postgres = parsed.String()
	return stop, err
}

// startDelayProxy forwards loopback connections to target. It applies the whole delay to the bytes that go to target, since
// the runtime's timers are imprecise below a millisecond.
func startDelayProxy(ctx context.Context, target string, delay time.Duration) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", ephemeralAddress)
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			workers.Go(func() { proxyConnection(ctx, client, target, delay) })
		}
	})
	return listener.Addr().String(), func() { cancel(); _ = listener.Close(); workers.Wait() }, nil
}

// proxyConnection returns when either side closes or ctx is canceled. The peers see an I/O error as a closed connection.
func proxyConnection(ctx context.Context, client net.Conn, target string, delay time.Duration) {
	defer client.Close()
	server, err := (&net.Dialer{}).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	closeBoth := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, closeBoth)()
	var copiers sync.WaitGroup
	copiers.Go(func() { _, _ = io.Copy(client, server); closeBoth() })
	copiers.Go(func() { copyDelayed(server, client, delay); closeBoth() })
	copiers.Wait()
}

// copyDelayed writes each chunk at delay after its arrival. It keeps reading meanwhile, so the delays of chunks overlap.
func copyDelayed(destination io.Writer, source io.Reader, delay time.Duration) {
	type chunk struct {
		data  []byte
		dueAt time.Time
	}
	const maxChunkBytes, maxQueuedChunks = 256 << 10, 1024
	queue := make(chan chunk, maxQueuedChunks)
	go func() {
		defer close(queue)
		buffer := make([]byte, maxChunkBytes)
		for {
			byteCount, err := source.Read(buffer)
			if byteCount > 0 {
				queue <- chunk{bytes.Clone(buffer[:byteCount]), time.Now().Add(delay)}
			}
			if err != nil {
				return
			}
		}
	}()
	for next := range queue {
		time.Sleep(time.Until(next.dueAt))
		_, _ = destination.Write(next.data) // A broken connection also ends the opposite copy, which closes source.
	}
}
