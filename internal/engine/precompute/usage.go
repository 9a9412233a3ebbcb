package precompute

import (
	"sync"
	"time"
)

// usage is what reads have learned about buckets. It stays in memory, so that a
// read writes nothing, until housekeeping takes it.
type usage struct {
	mutex sync.Mutex
	marks map[uint64]mark // by bucket id
}

type mark struct {
	shapeKey
	lastClean     time.Time
	used, expires time.Time
}

// record notes that buckets were clean at asOf, and renews those that fill a
// slot. The others, such as yesterday's hours, are left to expire.
func (u *usage) record(key shapeKey, clean []bucket, slots []Slot, asOf, now time.Time) {
	lifetimes := Lifetimes(slots)
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.marks == nil {
		u.marks = map[uint64]mark{}
	}
	for _, bucket := range clean {
		mark := u.marks[bucket.id]
		mark.shapeKey, mark.lastClean = key, later(mark.lastClean, asOf)
		if lifetime, fills := lifetimes(bucket.Window); fills {
			mark.used, mark.expires = now, later(mark.expires, now.Add(lifetime))
		}
		u.marks[bucket.id] = mark
	}
}

// lastClean is the latest instant at which the bucket is known to have matched its source.
func (u *usage) lastClean(bucket bucket) time.Time {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return later(bucket.asOf, u.marks[bucket.id].lastClean)
}

// take gives the renewals since the last call, and forgets the buckets that no read has seen lately.
func (u *usage) take(now time.Time) []fact {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	var facts []fact
	for id, seen := range u.marks {
		if !seen.used.IsZero() {
			facts = append(facts, fact{shapeKey: seen.shapeKey, bucket: bucket{id: id}, used: seen.used, expires: seen.expires})
			u.marks[id] = mark{shapeKey: seen.shapeKey, lastClean: seen.lastClean}
		} else if now.Sub(seen.lastClean) > otherLifetime {
			delete(u.marks, id)
		}
	}
	return facts
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
