package index

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/griddlehq/griddle/internal/index/mapping"
	"github.com/griddlehq/griddle/internal/ingest"
	"github.com/griddlehq/griddle/internal/sqlast"
)

// commit stores the writes of several requests, table by table.
func (s *Store) commit(ctx context.Context, projectID uint64, batches []*ingest.Batch[*write]) error {
	return s.inLane(ctx, projectID, func(ctx context.Context, e *edit) error {
		var parser mapping.Parser
		byTable := map[sqlast.Name][]*write{}
		for _, batch := range batches {
			for _, w := range batch.Items {
				if present := e.indexes[w.index.Name]; present == nil || present.ID != w.index.ID {
					w.outcome.Err = e.prepare(w, &parser) // Its index was deleted while it waited.
				}
				if w.outcome.Err == nil {
					byTable[w.index.Table] = append(byTable[w.index.Table], w)
				}
			}
		}
		// In a fixed order, so that the same request gives the same order of _doc.
		for _, table := range slices.Sorted(maps.Keys(byTable)) {
			c := tableCommit{edit: e, table: table, parser: &parser}
			if err := c.run(ctx, byTable[table]); err != nil {
				return err
			}
		}
		return nil
	})
}

// tableCommit is the part of a commit that goes to one table.
type tableCommit struct {
	*edit
	table  sqlast.Name
	parser *mapping.Parser
	// stored has the rows that the writes name by id, as they were before the commit.
	stored map[documentKey]*row
	// latest has the last write to each id, or nil if that deleted it.
	latest map[documentKey]*write
}

// run inserts the new rows, and then deletes those that they replace. Each new
// row names the one that it replaces, so settle can finish after a crash.
func (c *tableCommit) run(ctx context.Context, writes []*write) (err error) {
	if c.stored, err = c.lookUp(ctx, writes); err != nil {
		return err
	}
	c.latest = map[documentKey]*write{}
	first := c.reserve(len(writes))
	for i, w := range writes {
		w.outcome.Err = c.decide(w, first+uint64(i))
	}
	added := slices.DeleteFunc(writes, func(w *write) bool {
		stores := w.outcome.Err == nil && (w.outcome.Result == Created || w.outcome.Result == Updated)
		return !stores || w.ID != "" && c.latest[w.key()] != w
	})
	var gone []*row
	for key := range c.latest {
		if old := c.stored[key]; old != nil {
			gone = append(gone, old)
			if !c.indexes[old.index.Name].Unsettled {
				c.update(old.index.Name, func(index *Index) { index.Unsettled = true })
			}
		}
	}
	if err := c.insert(ctx, added); err != nil {
		return err
	}
	c.account(added, gone)
	if len(gone) == 0 {
		return nil
	}
	return c.remove(ctx, gone)
}

func (w *write) key() documentKey { return documentKey{w.index.ID, w.ID} }

// current is a document as the writes so far have left it.
type current struct {
	version uint32
	seq     uint64
	source  []byte
}

func (c *tableCommit) current(key documentKey) (_ current, exists bool) {
	if w, written := c.latest[key]; written {
		if w == nil {
			return current{}, false
		}
		return current{w.outcome.Version, w.outcome.Seq, w.Body}, true
	}
	if old := c.stored[key]; old != nil {
		return current{old.Version, old.Seq, old.Source}, true
	}
	return current{}, false
}

// decide settles what a write does, given those before it.
func (c *tableCommit) decide(w *write, seq uint64) error {
	w.outcome.Result, w.outcome.Version, w.outcome.Seq = Created, 1, seq
	if w.ID == "" {
		w.outcome.ID = generatedID(w.index.ID, seq)
		return nil
	}
	old, exists := c.current(w.key())
	switch {
	case exists && w.Action == Add:
		return refuse(VersionConflict, w.index.Name, "[%s]: version conflict, document already exists (current version [%d])", w.ID, old.version)
	case w.IfSeq != nil && !exists:
		return refuse(VersionConflict, w.index.Name, "[%s]: version conflict, required seqNo [%d], but no document was found", w.ID, *w.IfSeq)
	case w.IfSeq != nil && *w.IfSeq != old.seq:
		return refuse(VersionConflict, w.index.Name, "[%s]: version conflict, required seqNo [%d], current document has seqNo [%d]", w.ID, *w.IfSeq, old.seq)
	case exists:
		w.outcome.Result, w.outcome.Version = Updated, old.version+1
	}
	switch {
	case w.Action == Remove && exists:
		w.outcome.Result, c.latest[w.key()] = Deleted, nil
		return nil
	case w.Action == Remove:
		w.outcome.Result = NotFound
		return nil
	case w.Action == Patch:
		if err := c.patch(w, old, exists); err != nil || w.outcome.Result == Noop {
			return err
		}
	}
	if replaced := c.stored[w.key()]; replaced != nil {
		w.replaces = replaced.Seq
	}
	c.latest[w.key()] = w
	return nil
}

// patch makes a write's body the whole document, and parses that.
func (c *tableCommit) patch(w *write, old current, exists bool) error {
	switch {
	case exists:
		merged, changed, err := mapping.Patch(old.source, w.Body)
		if err != nil {
			return w.badDocument(err)
		}
		if w.Body = merged; !changed && !w.Rewrite {
			w.outcome.Result, w.outcome.Version, w.outcome.Seq = Noop, old.version, old.seq
			return nil
		}
	case w.Upsert == nil:
		return refuse(NoDocument, w.index.Name, "[%s]: document missing", w.ID)
	default:
		w.Body = w.Upsert
	}
	err := w.parse(c.parser, c.indexes[w.index.Name].Mapping, w.Body)
	if errors.Is(err, errNeedsLane) {
		return c.grow(w, c.parser, w.Body)
	}
	return err
}

// account brings the indexes' cells up to date.
func (c *tableCommit) account(added []*write, gone []*row) {
	changes := map[string]map[int64]tally{}
	count := func(index string, millis int64, change tally) {
		if changes[index] == nil {
			changes[index] = map[int64]tally{}
		}
		changes[index][hourOf(millis)] = changes[index][hourOf(millis)].plus(change)
	}
	for _, w := range added {
		count(w.index.Name, w.time, tally{1, w.outcome.Seq})
		c.lastSeq = max(c.lastSeq, w.outcome.Seq)
	}
	for _, old := range gone {
		count(old.index.Name, old.time, tally{}.minus(tally{1, old.Seq}))
	}
	for name, byHour := range changes {
		c.note(name, func(index *Index) { index.cells, index.written = index.cells.with(byHour), time.Now() })
	}
}

// remove hides rows in the same catalog that shows their successors, and then deletes them.
func (c *tableCommit) remove(ctx context.Context, gone []*row) error {
	byIndex, byPartition := map[string][]uint64{}, map[partition][]uint64{}
	for _, old := range gone {
		part := partition{old.index.ID, old.period}
		byIndex[old.index.Name], byPartition[part] = append(byIndex[old.index.Name], old.Seq), append(byPartition[part], old.Seq)
	}
	for name, seqs := range byIndex {
		c.note(name, func(index *Index) { index.leaving = among(seqColumn, seqs) })
	}
	if err := c.publish(ctx); err != nil {
		return err
	}
	c.holder.awaitReaders()
	for name := range byIndex {
		c.update(name, func(index *Index) { index.leaving, index.Unsettled = nil, false })
	}
	return c.deleteRows(ctx, c.table, byPartition)
}

// lookUp finds the stored rows that the writes name, with their source if a write is to patch it.
func (c *tableCommit) lookUp(ctx context.Context, writes []*write) (map[documentKey]*row, error) {
	named, patched := map[documentKey]*Index{}, map[documentKey]bool{}
	for _, w := range writes {
		if index := c.indexes[w.index.Name]; w.ID != "" && index.Documents() > 0 {
			named[w.key()], patched[w.key()] = index, patched[w.key()] || w.Action == Patch
		}
	}
	r := c.reader(c.store.db, "index.write")
	stored, err := r.find(ctx, c.table, named)
	if err != nil {
		return nil, err
	}
	var needed []*row
	for key, old := range stored {
		if patched[key] {
			needed = append(needed, old)
		}
	}
	return stored, r.restore(ctx, needed)
}
