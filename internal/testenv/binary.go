package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BuildBinary builds the firstcome command into a temporary directory.
func BuildBinary(t testing.TB) string {
	t.Helper()
	binary, err := BuildBinaryInto(t.Context(), t.TempDir())
	require.NoError(t, err)
	return binary
}

// BuildBinaryInto builds the command into dir, so that a TestMain can share one binary between tests.
func BuildBinaryInto(ctx context.Context, dir string) (binary string, err error) {
	binary = filepath.Join(dir, "firstcome")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/firstcome/firstcome/cmd/firstcome")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("build %s: %w", binary, err)
	}
	return binary, nil
}
