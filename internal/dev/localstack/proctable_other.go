//go:build !linux

package localstack

import (
	"fmt"
	"os/exec"
	"strings"
)

func listProcesses() []processInfo {
	out, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "state=").Output()
	var table []processInfo
	for line := range strings.Lines(string(out)) {
		var info processInfo
		if _, err := fmt.Sscanf(line, "%d %d %c", &info.pid, &info.parent, &info.state); err == nil {
			table = append(table, info)
		}
	}
	return table
}

func readProcessInfo(pid int) (processInfo, bool) {
	for _, info := range listProcesses() {
		if info.pid == pid {
			return info, true
		}
	}
	return processInfo{}, false
}
