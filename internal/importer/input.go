package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// input is one file being read. Its next event waits in head.
type input struct {
	index  int
	path   string
	format Format
	site   string // what a log was taken to be of
	size   int64  // 0 if it is a pipe
	pipe   bool

	src    *source
	reader reader
	head   record
	line   int

	skipped  map[string]int
	rejected rejections
}

func (in *input) name() string {
	if in.path == "-" {
		return "standard input"
	}
	return in.path
}

// open reads up to the first event, from the start again if the file was open before.
func (in *input) open(ctx context.Context, opts *Options) (err error) {
	in.skipped, in.rejected = map[string]int{}, rejections{}
	if in.src, err = openSource(in.path, opts.Stdin); err != nil {
		return fmt.Errorf("%s: %w", in.name(), err)
	}
	in.size, in.pipe = in.src.size, in.src.file == nil
	if in.reader, in.format, err = newReader(in.src, opts); err != nil {
		return fmt.Errorf("%s: %w", in.name(), err)
	}
	if log, ok := in.reader.(*logReader); ok {
		in.site = log.site
	}
	return in.advance(ctx)
}

// advance moves head to the next event. At the end of the file it returns io.EOF.
func (in *input) advance(ctx context.Context) (err error) {
	for ctx.Err() == nil {
		if in.head, in.line, err = in.reader.next(); err == nil {
			return nil
		}
		if reason, ok := errors.AsType[skip](err); ok {
			in.skipped[string(reason)]++
		} else if _, ok := errors.AsType[badRecord](err); ok {
			in.rejected.add(Rejection{File: in.name(), Line: in.line, Reason: err.Error()})
		} else if errors.Is(err, io.EOF) {
			return io.EOF
		} else if in.line > 0 {
			return fmt.Errorf("%s, line %d: %w", in.name(), in.line, err)
		} else {
			return fmt.Errorf("%s: %w", in.name(), err)
		}
	}
	return ctx.Err()
}

// done is how many of the open file's bytes have been read.
func (in *input) done() int64 {
	if rows, ok := in.reader.(*parquetReader); ok && !in.pipe {
		return int64(rows.share() * float64(in.size))
	}
	return in.src.read.Load()
}

func (in *input) close() {
	if in.src != nil {
		in.src.close()
	}
	in.src, in.reader = nil, nil
}
