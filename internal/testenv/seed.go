package testenv

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

const seedVariable = "GRIDDLE_TEST_SEED"

// Seed is 1 unless the environment gives another, as CI does on each run. A test that fails says how to repeat it.
func Seed(t testing.TB) uint64 {
	t.Helper()
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv(seedVariable), "1"), 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", seedVariable, err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("to repeat this: %s=%d %s=%s go test -run '%s'", seedVariable, seed, longVariable, os.Getenv(longVariable), t.Name())
		}
	})
	return seed
}

// Random is one of the Seed's independent streams of numbers.
func Random(t testing.TB, stream uint64) *rand.Rand {
	t.Helper()
	return rand.New(rand.NewPCG(Seed(t), stream))
}
