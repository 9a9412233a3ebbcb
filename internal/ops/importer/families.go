package importer

import (
	"context"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	// openingRecords is how much of a file's start is looked for in the others.
	openingRecords = 128
	// One in strayShare of a copy's records may differ, as a line does that was cut in two.
	strayShare = 16
	// minSharedEvents is how many identical events show that two exports overlap.
	// Servers do log identical requests, such as a health check, so requests do not count.
	minSharedEvents = 3
)

// families tells which files are copies of each other, as a rotated or grown log
// and an overlapping export are, and which only have some records in common, as
// two servers' logs do. File B is of A's family if
//
//  1. A has all but a few of the records of B's opening, or
//  2. A ends with the records that B starts with, or
//  3. A has several of the events of B's opening, other than requests.
//
// A single record in common shows nothing, unless both files start with it.
//
// This takes a second reading of the files, which is put off until two share a record.
type families struct {
	opts     *Options
	inputs   []*input
	openings []opening // of the inputs that have been compared
	parents  []int
}

type opening struct {
	// prints are the hashes of a file's first records, whether or not they are events.
	prints    []uint64
	distinct  int
	isRequest bool
}

// of names a file's family by its first member.
func (f *families) of(index int) int {
	for f.parents[index] != index {
		index = f.parents[index]
	}
	return index
}

// update compares the inputs that have begun since the last call.
func (f *families) update(ctx context.Context) error {
	var fresh []*input
	for _, in := range f.inputs {
		if in.index == len(f.parents) {
			f.parents, f.openings = append(f.parents, in.index), append(f.openings, opening{})
		}
		if in.begun && !in.compared {
			fresh, in.compared = append(fresh, in), true
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	for _, in := range fresh {
		o := &f.openings[in.index]
		err := in.reread(ctx, f.opts, func(rec *record) bool {
			o.prints, o.isRequest = append(o.prints, rec.print()), o.isRequest || rec.isRequest
			return len(o.prints) < openingRecords
		})
		if err != nil {
			return err
		}
	}
	owners := map[uint64][]int{}
	for index, o := range f.openings {
		prints := slices.Compact(slices.Sorted(slices.Values(o.prints)))
		f.openings[index].distinct = len(prints)
		for _, print := range prints {
			owners[print] = append(owners[print], index)
		}
	}
	for _, in := range fresh {
		if err := f.compare(ctx, in, owners); err != nil {
			return err
		}
	}
	return nil
}

// compare reads a file to its end, and joins it with the files that continue it.
func (f *families) compare(ctx context.Context, a *input, owners map[uint64][]int) error {
	var ending []uint64
	found, shared := map[uint64]bool{}, map[int]int{}
	err := a.reread(ctx, f.opts, func(rec *record) bool {
		print := rec.print()
		if ending = append(ending, print); len(ending) > 2*openingRecords {
			ending = slices.Delete(ending, 0, openingRecords)
		}
		if files := owners[print]; files != nil && !found[print] {
			found[print] = true
			for _, index := range files {
				shared[index]++
			}
		}
		return true
	})
	for index, count := range shared {
		b := f.openings[index]
		startsAlike := slices.Equal(b.prints[:1], f.openings[a.index].prints[:min(1, len(f.openings[a.index].prints))])
		if missing := b.distinct - count; missing <= b.distinct/strayShare && (startsAlike || count > 1) || overlaps(ending, b.prints) || !b.isRequest && count >= minSharedEvents {
			x, y := f.of(a.index), f.of(index)
			f.parents[max(x, y)] = min(x, y)
		}
	}
	return err
}

// overlaps reports whether one file ends as another starts, with at least two different records or with all that it has.
func overlaps(ending, start []uint64) bool {
	for n := min(len(ending), len(start)); n > 0; n-- {
		if slices.Equal(ending[len(ending)-n:], start[:n]) {
			return n == len(ending) || slices.Min(start[:n]) != slices.Max(start[:n])
		}
	}
	return false
}

func (r *record) print() uint64 {
	if r.content != "" {
		return xxh3.HashString(r.content)
	}
	return xxh3.HashString(r.ID + "\x00" + r.Event + "\x00" + r.DistinctID)
}

// reread passes each the file's sound records from its start, until each returns false.
// Of a live log there is only the sample. What ends a file early is reported by its first reading.
func (in *input) reread(ctx context.Context, opts *Options, each func(*record) bool) error {
	again := in.origin
	if in.once {
		again = originOfText(in.sample)
		plain := *opts
		plain.Encoding, opts = "", &plain
	}
	src, err := openSource(ctx, again)
	if err != nil {
		return in.wrap(err)
	}
	defer src.close()
	var rec record
	r, err := newReader(src, opts)
	for err == nil && ctx.Err() == nil {
		rec, _, err = r.next()
		if _, bad := errors.AsType[badRecord](err); bad {
			err = nil
			continue
		}
		if _, skipped := errors.AsType[skip](err); skipped {
			err = nil
		}
		if err == nil && (rec.content != "" || rec.ID != "") && !each(&rec) {
			break
		}
	}
	return ctx.Err()
}
