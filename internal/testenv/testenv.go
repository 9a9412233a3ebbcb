// Package testenv is what tests know of their surroundings: the checkout, the
// tools, the seed and how much time they may take.
//
// Its switches are environment variables, because go test passes a flag to every
// package, and one that does not define it fails.
package testenv

import (
	"os"
	"testing"
)

const longVariable = "GRIDDLE_TEST_LONG"

// Long reports whether this run may take its time, as CI's does.
func Long() bool { return os.Getenv(longVariable) != "" }

// OnlyLong skips a test unless the run is Long.
func OnlyLong(t testing.TB) {
	t.Helper()
	if !Long() {
		t.Skipf("it is slow: set %s=1 to run it", longVariable)
	}
}

// Size picks how many rounds, rows or requests a test has in this run.
func Size(quick, long int) int {
	if Long() {
		return long
	}
	return quick
}

// Lacks skips a test for want of a tool. In CI it fails the test, so that nothing goes untested unnoticed.
func Lacks(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}
