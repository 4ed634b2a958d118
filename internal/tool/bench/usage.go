package bench

import (
	"runtime"
	"syscall"
	"time"
)

func readResourceUsage() (usage syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	return usage
}

func readCPUTime() time.Duration {
	usage := readResourceUsage()
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// readPeakRSS is in bytes.
func readPeakRSS() int64 {
	// Linux's getrusage would include the bench's own memory, from before the exec.
	if runtime.GOOS == "linux" {
		return readProcBytes("/proc/self/status", "VmHWM")
	}
	return readResourceUsage().Maxrss
}
