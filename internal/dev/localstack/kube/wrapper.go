package kube

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/firstcome/firstcome/internal/dev/localstack/internal/logfile"
	"github.com/firstcome/firstcome/internal/dev/localstack/internal/watchdog"
)

// envtest first runs each program with --help, in our own process group, where
// a watchdog would kill this process. etcd 3.4 on Arm needs ETCD_UNSUPPORTED_ARCH.
const wrapperHead = `#!/bin/sh
cd %[3]s || exit
set -- %[1]s "$@"
[ %[2]s = amd64 ] || export ETCD_UNSUPPORTED_ARCH=%[2]s
[ "$2" = --help ] && exec "$@"
`

// writeWrapper writes the script that envtest runs in place of program, to put it under
// a watchdog and in socketDirectory, and opens the program's log.
func (c *Cluster) writeWrapper(program string) (script string, log *os.File, err error) {
	path, err := exec.LookPath(filepath.Join(c.bin, program))
	if err != nil {
		return "", nil, err
	}
	script = filepath.Join(c.dir, program+".sh")
	text := fmt.Sprintf(wrapperHead, shellQuote(path), runtime.GOARCH, shellQuote(filepath.Join(c.dir, socketDirectory))) + watchdog.Script
	if err := os.WriteFile(script, []byte(text), 0o700); err != nil {
		return "", nil, err
	}
	if log, err = logfile.Open(filepath.Join(c.dir, program+".log")); err != nil {
		return "", nil, err
	}
	c.logs = append(c.logs, log)
	return script, log, nil
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
