package importer

import (
	"context"
	"errors"
	"io"
	"os"
)

// spool is a temporary file that holds copies of what can be read only once, one after another.
type spool struct {
	file *os.File
	size int64
}

func (s *spool) add(content io.Reader) (_ *io.SectionReader, err error) {
	if s.file == nil {
		if s.file, err = newTemporary(); err != nil {
			return nil, err
		}
	}
	size, err := io.Copy(s.file, content)
	s.size += size
	return io.NewSectionReader(s.file, s.size-size, size), err
}

// keepIfPipe makes a pipe a file, which can then be compared with others.
func (s *spool) keepIfPipe(ctx context.Context, from *origin) (err error) {
	stream := from.stream
	if stream == nil {
		if info, _ := os.Stat(from.path); info == nil || info.Mode()&os.ModeNamedPipe == 0 {
			return nil // Opening it says what is wrong.
		}
		pipe, err := os.Open(from.path)
		if err != nil {
			return errors.Unwrap(err) // the caller names the file
		}
		defer func() { _ = pipe.Close() }()
		stream = interruptible(ctx, pipe)
	}
	from.member, err = s.add(stream)
	return err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is kept
	}
}

// newTemporary makes a file that has no name, so it goes away however the process ends.
func newTemporary() (*os.File, error) {
	file, err := os.CreateTemp("", "griddle-import-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
