package localstack

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// listProcesses reads /proc, because slim images have no ps.
func listProcesses() []processInfo {
	entries, _ := os.ReadDir("/proc")
	var table []processInfo
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, ok := readProcessInfo(pid); ok {
				table = append(table, info)
			}
		}
	}
	return table
}

func readProcessInfo(pid int) (processInfo, bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return processInfo{}, false
	}
	// The line is "pid (name) state parent ...", and a name may hold anything.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	info := processInfo{pid: pid}
	_, err = fmt.Sscanf(string(afterName), " %c %d", &info.state, &info.parent)
	return info, err == nil
}
