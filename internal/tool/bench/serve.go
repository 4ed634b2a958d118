package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/firstcome/firstcome/internal/issuer"
	"github.com/firstcome/firstcome/internal/issuer/auth"
	"github.com/firstcome/firstcome/internal/store"
)

const ephemeralAddress = "127.0.0.1:0"

// serverConfig configures a server process. It is passed in a file because it contains passwords.
type serverConfig struct {
	Design     string
	Stores     store.URLs
	Auth       auth.Config
	Pool       int
	CPUProfile string
	// Control is where the bench listens for the server's messages.
	Control string
}

// message is sent by the server on the control connection: when it is listening, and when the measurement starts and stops.
type message struct {
	Address string
	CPU     time.Duration
	PeakRSS int64
}

// Serve is the entry point of a run's server process.
func Serve(ctx context.Context, configFile string) error {
	var config serverConfig
	content, err := os.ReadFile(configFile)
	if err == nil {
		err = json.Unmarshal(content, &config)
	}
	if err != nil {
		return fmt.Errorf("load server config %s: %w", configFile, err)
	}
	all := listDesigns()
	i := slices.IndexFunc(all, func(d design) bool { return d.name == config.Design })
	if i < 0 {
		return fmt.Errorf("there is no design %q", config.Design)
	}
	control, err := net.Dial("tcp", config.Control)
	if err != nil {
		return fmt.Errorf("open the control connection: %w", err)
	}
	defer control.Close()

	// Apply the issuer's memory settings to every design.
	issuer.Config{}.TuneMemory()
	serveCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err = all[i].serve(serveCtx, config, func(address net.Addr) {
		go func() {
			if err := measureUsage(control, address, config.CPUProfile); err != nil {
				cancel(err)
			}
		}()
	})
	return errors.Join(err, context.Cause(serveCtx))
}

// measureUsage measures this process's resource usage between two bytes received on control.
func measureUsage(control net.Conn, address net.Addr, profile string) error {
	encoder := json.NewEncoder(control)
	sendAndWait := func(m message) error {
		if err := encoder.Encode(m); err != nil {
			return err
		}
		_, err := control.Read(make([]byte, 1))
		return err
	}
	if err := sendAndWait(message{Address: address.String()}); err != nil {
		return err
	}
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return fmt.Errorf("start CPU profile %s: %w", profile, err)
		}
	}
	before := readCPUTime()
	err := sendAndWait(message{})
	usage := message{CPU: readCPUTime() - before, PeakRSS: readPeakRSS()}
	pprof.StopCPUProfile()
	return errors.Join(err, encoder.Encode(usage))
}
