package importer

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
)

const (
	// tallyMemory is how many counts are held in memory.
	tallyMemory = 1 << 19
	// clockSeconds is two years. Seconds that far apart share a bit, which only costs a read.
	clockSeconds = 1 << 26

	tallyEntryBytes = 16
	tallyPageBytes  = 4096
)

// tallyKey is the hash of a record's content, and the record's time.
type tallyKey struct {
	hash   uint64
	second int64
}

// within is the key of a count that covers only part of the import.
func (k tallyKey) within(scope int) tallyKey {
	const golden = 0x9e3779b97f4a7c15
	return tallyKey{k.hash + uint64(scope+1)*golden, k.second}
}

type count struct {
	count uint32
	owner int32
}

// tally holds any number of counts in bounded memory. When its map is full, that
// becomes a sorted run in a temporary file, and runs of like size are merged.
//
// Twins have one time, so the runs are read only for a second that they hold a
// record of. A log in time order hardly ever asks for one.
type tally struct {
	limit   int
	recent  map[uint64]count
	runs    []*tallyRun // the oldest first
	seconds []uint64    // a bit for each that a run has
	fresh   []int64     // the seconds of recent
	page    [tallyPageBytes]byte
	// err is the first failure of the disk. No count is to be trusted after it.
	err error
}

// tallyRun is a file of entries in the order of their hashes.
type tallyRun struct {
	file   *os.File
	size   int64
	firsts []uint64 // the first hash of each page
}

func clockBit(second int64) (word int, bit uint64) {
	place := uint64(second) % clockSeconds
	return int(place / 64), 1 << (place % 64)
}

func (t *tally) get(key tallyKey) count {
	if c, found := t.recent[key.hash]; found || t.seconds == nil {
		return c
	}
	if word, bit := clockBit(key.second); t.seconds[word]&bit == 0 {
		return count{}
	}
	for _, run := range slices.Backward(t.runs) {
		number := sort.Search(len(run.firsts), func(i int) bool { return run.firsts[i] > key.hash }) - 1
		if number < 0 {
			continue
		}
		offset := int64(number) * tallyPageBytes
		page := t.page[:min(tallyPageBytes, run.size-offset)]
		_, err := run.file.ReadAt(page, offset)
		t.fail(err)
		for entry := range slices.Chunk(page, tallyEntryBytes) {
			if hashOf(entry) == key.hash {
				return count{binary.LittleEndian.Uint32(entry[8:]), int32(binary.LittleEndian.Uint32(entry[12:]))}
			}
		}
	}
	return count{}
}

func hashOf(entry []byte) uint64 { return binary.LittleEndian.Uint64(entry) }

func (t *tally) put(key tallyKey, c count) {
	if t.recent == nil {
		t.recent = map[uint64]count{}
	}
	t.recent[key.hash] = c
	if len(t.fresh) == 0 || t.fresh[len(t.fresh)-1] != key.second {
		t.fresh = append(t.fresh, key.second)
	}
	if max(len(t.recent), len(t.fresh)) >= cmp.Or(t.limit, tallyMemory) && t.err == nil {
		t.fail(t.spill())
	}
}

func (t *tally) fail(err error) {
	if err != nil && t.err == nil {
		t.err = fmt.Errorf("count identical records in a temporary file: %w", err)
	}
}

func (t *tally) spill() error {
	if t.seconds == nil {
		t.seconds = make([]uint64, clockSeconds/64)
	}
	for _, second := range t.fresh {
		word, bit := clockBit(second)
		t.seconds[word] |= bit
	}
	hashes := make([]uint64, 0, len(t.recent))
	for hash := range t.recent {
		hashes = append(hashes, hash)
	}
	slices.Sort(hashes)
	run, err := writeRun(func(write func([]byte)) error {
		entry := make([]byte, tallyEntryBytes)
		for _, hash := range hashes {
			c := t.recent[hash]
			binary.LittleEndian.PutUint64(entry, hash)
			binary.LittleEndian.PutUint64(entry[8:], uint64(c.count)|uint64(uint32(c.owner))<<32)
			write(entry)
		}
		return nil
	})
	for err == nil && len(t.runs) > 0 && t.runs[len(t.runs)-1].size < 2*run.size {
		older := t.runs[len(t.runs)-1]
		t.runs = t.runs[:len(t.runs)-1]
		run, err = mergeRuns(older, run)
	}
	if err != nil {
		return err
	}
	clear(t.recent)
	t.runs, t.fresh = append(t.runs, run), t.fresh[:0]
	return nil
}

func writeRun(fill func(write func(entry []byte)) error) (*tallyRun, error) {
	file, err := newTemporary()
	if err != nil {
		return nil, err
	}
	run, out := &tallyRun{file: file}, bufio.NewWriterSize(file, 64<<10)
	err = fill(func(entry []byte) {
		if run.size%tallyPageBytes == 0 {
			run.firsts = append(run.firsts, hashOf(entry))
		}
		run.size += tallyEntryBytes
		_, _ = out.Write(entry) // Flush gives the error.
	})
	if err = cmp.Or(err, out.Flush()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return run, nil
}

// mergeRuns closes both runs. Of two counts of one hash it keeps the newer.
func mergeRuns(older, newer *tallyRun) (*tallyRun, error) {
	defer func() { _, _ = older.file.Close(), newer.file.Close() }()
	a, b := older.reader(), newer.reader()
	return writeRun(func(write func([]byte)) error {
		for {
			x, errA := a.Peek(tallyEntryBytes)
			y, errB := b.Peek(tallyEntryBytes)
			switch {
			case errA != nil && errA != io.EOF:
				return errA
			case errB != nil && errB != io.EOF:
				return errB
			case errA != nil && errB != nil:
				return nil
			case errB != nil || errA == nil && hashOf(x) < hashOf(y):
				write(x)
				_, _ = a.Discard(tallyEntryBytes)
			default:
				if write(y); errA == nil && hashOf(x) == hashOf(y) {
					_, _ = a.Discard(tallyEntryBytes)
				}
				_, _ = b.Discard(tallyEntryBytes)
			}
		}
	})
}

func (r *tallyRun) reader() *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(r.file, 0, r.size), 64<<10)
}

func (t *tally) close() {
	for _, run := range t.runs {
		_ = run.file.Close()
	}
}
