package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

// input is one file being read. Its next event waits in head.
type input struct {
	origin
	index int
	file  File
	size  int64 // 0 if it is a pipe
	// once says that it cannot be opened again, being a pipe or a live log. Its sample is then kept.
	once   bool
	sample []byte
	// begun and compared say whether its format, and its family, have been found.
	begun, compared bool
	// patient lets a live log start with lines of no format. succeeded says that the log after it is being followed.
	patient, succeeded bool

	src    *source
	reader reader
	head   record
	line   int

	skipped  map[string]int
	rejected rejections
}

// start reads up to the first event, from the start again if the file was open before.
func (in *input) start(ctx context.Context, src *source, opts *Options) error {
	in.skipped, in.rejected = map[string]int{}, rejections{}
	in.src, in.size, in.once = src, src.size, src.file == nil
	return in.advance(ctx, opts)
}

func (in *input) reopen(ctx context.Context, opts *Options) error {
	src, err := openSource(ctx, in.origin)
	if err != nil {
		return in.wrap(err)
	}
	return in.start(ctx, src, opts)
}

func (in *input) begin(opts *Options) error {
	r, err := newReader(in.src, opts)
	if errors.Is(err, errUnknownFormat) && in.patient && in.src.live != nil {
		if _, more := in.src.Peek(sampleBytes); errors.Is(more, errIdle) {
			return errIdle
		}
	}
	if err != nil {
		return err
	}
	if in.reader, in.begun = r, true; in.once {
		in.sample = bytes.Clone(in.src.sample)
	}
	return nil
}

// advance moves head to the next event. At the end of the file it returns io.EOF, and of a live log errIdle.
func (in *input) advance(ctx context.Context, opts *Options) (err error) {
	if in.reader == nil {
		if err := in.begin(opts); err != nil {
			return in.wrap(err)
		}
	}
	for ctx.Err() == nil {
		if in.head, in.line, err = in.reader.next(); err == nil {
			return nil
		}
		if reason, ok := errors.AsType[skip](err); ok {
			in.skipped[string(reason)]++
		} else if _, ok := errors.AsType[badRecord](err); ok {
			in.rejected.add(Rejection{File: in.name, Line: in.line, Reason: err.Error()})
		} else if errors.Is(err, io.EOF) {
			return io.EOF
		} else if in.line > 0 {
			return fmt.Errorf("%s, line %d: %w", in.name, in.line, err)
		} else {
			return in.wrap(err)
		}
	}
	return ctx.Err()
}

// done is how many of the open file's bytes have been read.
func (in *input) done() int64 {
	if rows, ok := in.reader.(*parquetReader); ok && !in.once {
		return int64(rows.share() * float64(in.size))
	}
	return in.src.read.Load()
}

func (in *input) close() {
	if in.reader != nil {
		in.file = in.reader.describe()
	}
	if in.src != nil {
		in.src.close()
	}
	in.file.Name, in.src, in.reader = in.name, nil, nil
}
