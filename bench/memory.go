package main

import (
	"fmt"
	"os"
	"strings"
)

// resetPeakMemory starts a new measurement of peakMemory. Both need Linux.
func resetPeakMemory() error { return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) }

// peakMemory is the most that the process, engine included, has had resident, in bytes.
func peakMemory() (uint64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes uint64
	_, err = fmt.Sscan(line, &kibibytes)
	return kibibytes << 10, err
}
