package embedded

import (
	"errors"
	"runtime"

	"golang.org/x/sys/cpu"
)

var errNoAVX2 = errors.New("this processor lacks AVX2, which the embedded ClickHouse engine needs. " +
	"In a virtual machine, choose a newer processor model, such as the host's. " +
	"Otherwise keep the data on a ClickHouse server, with griddle serve --clickhouse")

// checkProcessor comes before the library is loaded, which would end the process with SIGILL.
func checkProcessor() error {
	if runtime.GOARCH == "amd64" && !cpu.X86.HasAVX2 {
		return errNoAVX2
	}
	return nil
}
