package importer

import (
	"context"
	"errors"
	"io"
	"slices"
)

// maxOpenFiles bounds how many files that overlap in time are read side by side.
const maxOpenFiles = 32

// merger reads several files as one, by time. So a visit that spans two rotated
// logs, or the logs of two servers, is one session in whatever order they are named.
type merger struct {
	opts     *Options
	inputs   []*input
	waiting  []*input // by the time of their first event
	active   []*input
	finished int64 // bytes
	ids      idMaker
	// damage holds the errors that ended a file early. The other files go on.
	damage []error
}

// survey reads each file up to its first event, so that a missing file or an
// unknown format stops the import before anything is stored.
func (m *merger) survey(ctx context.Context, paths []string) error {
	for i, path := range paths {
		if path == "-" && slices.Index(paths, path) < i {
			return errors.New("standard input can be named only once")
		}
		in := &input{index: i, path: path}
		m.inputs = append(m.inputs, in)
		err := in.open(ctx, m.opts)
		switch {
		case errors.Is(err, io.EOF):
			m.finish(in)
		case err != nil:
			return err
		default:
			m.waiting = append(m.waiting, in)
			if !in.pipe && i >= maxOpenFiles {
				in.close()
			}
		}
	}
	slices.SortStableFunc(m.waiting, byHead)
	return nil
}

func byHead(a, b *input) int { return a.head.Timestamp.Compare(b.head.Timestamp) }

// next returns the earliest event that any file has at its head, or io.EOF.
func (m *merger) next(ctx context.Context) (*entry, error) {
	for len(m.waiting) > 0 && len(m.active) < maxOpenFiles &&
		(len(m.active) == 0 || byHead(m.waiting[0], slices.MinFunc(m.active, byHead)) < 0) {
		in := m.waiting[0]
		m.waiting, m.active = m.waiting[1:], append(m.active, in)
		if in.src == nil {
			if err := m.settle(ctx, in, in.open(ctx, m.opts)); err != nil {
				return nil, err
			}
		}
	}
	if len(m.active) == 0 {
		return nil, io.EOF
	}
	in := slices.MinFunc(m.active, byHead)
	e := &entry{Input: in.head.Input, file: in.name(), line: in.line, done: m.finished}
	if e.ID == "" {
		e.ID = m.ids.id(in.index, in.head.content)
	}
	e.size = len(e.ID) + len(e.Event) + len(e.DistinctID) + len(e.SessionID)
	for _, p := range e.Properties {
		const propertyOverhead = 32
		e.size += len(p.Name) + len(p.Value) + propertyOverhead
	}
	for _, open := range m.active {
		e.done += open.done()
	}
	return e, m.settle(ctx, in, in.advance(ctx))
}

// settle acts on the result of reading from in, and returns it if it stops the import.
func (m *merger) settle(ctx context.Context, in *input, err error) error {
	if err == nil || errors.Is(err, errAmbiguous) || ctx.Err() != nil {
		return err
	}
	if !errors.Is(err, io.EOF) {
		m.damage = append(m.damage, err)
	}
	m.finish(in)
	return nil
}

func (m *merger) finish(in *input) {
	in.close()
	m.finished += in.size
	m.active = slices.DeleteFunc(m.active, func(other *input) bool { return other == in })
}

// totalBytes is 0 if it is not known.
func (m *merger) totalBytes() (total int64) {
	for _, in := range m.inputs {
		if in.pipe {
			return 0
		}
		total += in.size
	}
	return total
}
