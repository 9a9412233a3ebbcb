package event

import (
	"math/bits"
	"math/rand/v2"
)

// hashSet is a set of 64-bit hashes in one flat array, at less than half the
// memory of a map. It takes the hashes 0 and 1 for the same.
type hashSet struct {
	slots []uint64
	count int
	// scatter is random, so that nobody can pick ids that crowd one spot.
	scatter uint64
}

func newHashSet(expected int) *hashSet {
	const fewestSlots = 64
	return &hashSet{slots: make([]uint64, max(fewestSlots, 2*expected)), scatter: rand.Uint64() | 1}
}

func (s *hashSet) has(hash uint64) bool { return *s.slot(hash) != 0 }

func (s *hashSet) add(hash uint64) {
	slot := s.slot(hash)
	if *slot != 0 {
		return
	}
	*slot = max(hash, 1)
	if s.count++; 4*s.count > 3*len(s.slots) {
		old := s.slots
		s.slots = make([]uint64, 2*len(old))
		for _, held := range old {
			if held != 0 {
				*s.slot(held) = held
			}
		}
	}
}

// slot is where hash is, or else the empty place where it belongs.
func (s *hashSet) slot(hash uint64) *uint64 {
	hash = max(hash, 1)
	size := uint64(len(s.slots))
	i, _ := bits.Mul64(hash*s.scatter, size)
	for s.slots[i] != 0 && s.slots[i] != hash {
		if i++; i == size {
			i = 0
		}
	}
	return &s.slots[i]
}

func (s *hashSet) bytes() int { return 8 * len(s.slots) }
