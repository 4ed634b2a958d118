package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/dev/localstack"
)

const controlTimeout = time.Minute

// serverProcess controls a child process that runs Serve.
type serverProcess struct {
	*localstack.Process
	address string
	log     string
	control net.Conn
	decoder *json.Decoder
}

// startServer returns once the server is listening.
func startServer(ctx context.Context, command []string, dir string, config serverConfig) (*serverProcess, error) {
	listener, err := net.Listen("tcp", ephemeralAddress)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	config.Control = listener.Addr().String()
	s, configFile := &serverProcess{log: filepath.Join(dir, "server.log")}, filepath.Join(dir, "server.json")
	content, err := json.Marshal(config)
	if err = errors.Join(err, os.WriteFile(configFile, content, 0o600), os.WriteFile(s.log, nil, 0o600)); err != nil {
		return nil, err
	}
	s.Process, err = localstack.Start(localstack.Command{Path: command[0], Args: append(slices.Clone(command[1:]), configFile), Log: s.log})
	if err != nil {
		return nil, err
	}
	// Unblock Accept and reads of the control connection when the server exits or ctx is canceled.
	go func() {
		select {
		case <-ctx.Done():
			s.Kill()
		case <-s.Exited():
		}
		_ = listener.Close()
	}()
	var first message
	if s.control, err = listener.Accept(); err == nil {
		s.decoder = json.NewDecoder(s.control)
		first, err = s.receiveMessage()
	}
	if err != nil {
		s.close()
		return nil, s.wrapWithLog(fmt.Errorf("the server did not start: %w", err))
	}
	s.address = first.Address
	return s, nil
}

func (s *serverProcess) receiveMessage() (m message, err error) {
	if err = s.control.SetDeadline(time.Now().Add(controlTimeout)); err == nil {
		err = s.decoder.Decode(&m)
	}
	return m, err
}

// toggleMeasurement starts the server's measurement on the first call, and stops it on the second.
func (s *serverProcess) toggleMeasurement() (message, error) {
	_ = s.control.SetDeadline(time.Now().Add(controlTimeout)) // A broken connection fails the write too.
	if _, err := s.control.Write([]byte{'\n'}); err != nil {
		return message{}, fmt.Errorf("write to the control connection: %w", err)
	}
	return s.receiveMessage()
}

func (s *serverProcess) close() {
	s.Kill()
	if s.control != nil {
		_ = s.control.Close()
	}
}

// wrapWithLog appends the tail of the server's log to err, because the log is deleted afterwards.
func (s *serverProcess) wrapWithLog(err error) error {
	const tailBytes = 2 << 10
	log, _ := os.ReadFile(s.log)
	if err == nil || len(log) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe server's log ends with:\n%s", err, log[max(0, len(log)-tailBytes):])
}
