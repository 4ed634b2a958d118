package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/firstcome/firstcome/internal/testenv"
)

// serveArgument makes the test binary call Serve, as "firstcome bench serve" does.
const serveArgument = "serve"

func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != serveArgument {
		testenv.Main(m.Run)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := Serve(ctx, os.Args[2])
	stop()
	if err != nil && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
