package testenv

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// The engine makes, syncs and deletes files all the time. On a disk that costs the tests
// a sixth of their time and proves nothing, as no test cuts the power. So unless TMPDIR
// says otherwise, temporary files are kept in memory where there is room.
func init() {
	const memory, room = "/dev/shm", 8 << 30
	const writable, noExec = 2, 8 // W_OK and ST_NOEXEC
	var mount syscall.Statfs_t
	if os.Getenv("TMPDIR") != "" || measuring() || syscall.Statfs(memory, &mount) != nil || syscall.Access(memory, writable) != nil {
		return
	}
	if mount.Bavail*uint64(mount.Bsize) >= room && mount.Flags&noExec == 0 {
		_ = os.Setenv("TMPDIR", memory)
	}
}

// measuring reports whether this process runs benchmarks, which must pay for the disk.
func measuring() bool {
	return !testing.Testing() || slices.ContainsFunc(os.Args, func(argument string) bool { return strings.HasPrefix(argument, "-test.bench") })
}
