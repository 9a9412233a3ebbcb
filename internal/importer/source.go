package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// sampleBytes is how much of a file's start its format and header are found in.
const sampleBytes = 256 << 10

var (
	gzipMagic    = []byte{0x1f, 0x8b}
	zstdMagic    = []byte{0x28, 0xb5, 0x2f, 0xfd}
	parquetMagic = []byte("PAR1")
	zipMagic     = []byte("PK\x03\x04")
)

// source is an open file, or standard input, after decompression.
type source struct {
	*bufio.Reader
	file       *os.File // nil unless it is a regular file
	size       int64    // of the regular file
	compressed bool
	read       atomic.Int64 // bytes of the file itself so far
	closers    []io.Closer
}

func openSource(path string, stdin io.Reader) (*source, error) {
	s, raw := &source{}, stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err) // the caller names the file
		}
		s.closers, raw = append(s.closers, file), file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.file, s.size = file, info.Size()
		}
	}
	s.Reader = bufio.NewReaderSize(countingReader{raw, &s.read}, 64<<10)
	if err := s.decompress(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *source) decompress() error {
	head, err := s.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var plain io.ReadCloser
	switch {
	case bytes.HasPrefix(head, gzipMagic):
		if plain, err = gzip.NewReader(s.Reader); err != nil {
			return damaged(err)
		}
	case bytes.HasPrefix(head, zstdMagic):
		decoder, err := zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return damaged(err)
		}
		plain = decoder.IOReadCloser()
	default:
		return nil
	}
	s.closers, s.compressed = append(s.closers, plain), true
	s.Reader = bufio.NewReaderSize(inflater{plain}, 64<<10)
	return nil
}

func (s *source) startsWith(magic []byte) bool {
	head, _ := s.Peek(len(magic)) // an error comes again at the next read
	return bytes.Equal(head, magic)
}

// randomAccess returns the content as a file, a temporary one if need be.
func (s *source) randomAccess() (io.ReaderAt, int64, error) {
	if s.file != nil && !s.compressed {
		return s.file, s.size, nil
	}
	spool, err := os.CreateTemp("", "griddle-import-*")
	if err != nil {
		return nil, 0, err
	}
	s.closers = append(s.closers, spool)
	// Without a name the file goes away however the process ends.
	if err := os.Remove(spool.Name()); err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(spool, s.Reader)
	return spool, size, err
}

func (s *source) close() {
	for _, c := range s.closers {
		_ = c.Close() // nothing written here is kept
	}
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// inflater says what a decompressor's error means for the user.
type inflater struct{ io.Reader }

func (r inflater) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	return fmt.Errorf("the file is damaged or cut short: %v", err) //nolint:errorlint // wrapped, io.EOF would pass for a clean end
}

// interruptible lets ctx end a read of a terminal or of a pipe that has gone quiet.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}
