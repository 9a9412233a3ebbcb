package importer

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// parquetReader reads one event from each row. A row's number stands for its line.
type parquetReader struct {
	rows    *parquet.GenericReader[any]
	mapper  *mapper
	nodes   []parquet.Field
	columns []*column
	number  int
	buffer  []parquet.Row
	unread  []parquet.Row
	leaves  [][]parquet.Value
	fields  []field
}

func newParquetReader(src *source, opts *Options) (_ *parquetReader, err error) {
	defer recoverDamage(&err)
	content, size, err := src.randomAccess()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	r := &parquetReader{rows: parquet.NewGenericReader[any](file), mapper: newMapper(opts), buffer: make([]parquet.Row, 64)}
	r.nodes = file.Schema().Fields()
	names := make([]string, len(r.nodes))
	for i, node := range r.nodes {
		names[i] = node.Name()
	}
	r.columns, err = r.mapper.table(names)
	return r, err
}

// recoverDamage turns the panics with which the library meets some corrupt files into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}

// share is how much of the file has been read, from 0 to 1.
func (r *parquetReader) share() float64 { return float64(r.number) / float64(max(r.rows.NumRows(), 1)) }

func (r *parquetReader) describe() File { return r.mapper.describe(Parquet) }

func (r *parquetReader) next() (record, int, error) {
	if err := r.readFields(); err != nil {
		return record{}, r.number, err
	}
	rec, err := r.mapper.read(r.fields)
	return rec, r.number, err
}

func (r *parquetReader) readFields() (err error) {
	defer recoverDamage(&err)
	if len(r.unread) == 0 {
		n, err := r.rows.ReadRows(r.buffer)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return damaged(err)
		case n == 0 && int64(r.number) < r.rows.NumRows():
			return damaged(fmt.Errorf("it ends after %d of its %d rows", r.number, r.rows.NumRows()))
		case n == 0:
			return io.EOF
		}
		r.unread = r.buffer[:n]
	}
	row := r.unread[0]
	r.unread, r.fields = r.unread[1:], r.fields[:0]
	r.number++

	r.leaves = r.leaves[:0]
	row.Range(func(_ int, values []parquet.Value) bool {
		r.leaves = append(r.leaves, values)
		return true
	})
	rest := r.leaves
	for i, node := range r.nodes {
		own := rest[:leafCount(node)]
		if rest = rest[len(own):]; r.columns[i].target == dropped {
			continue
		}
		value, err := subtree{leaves: own}.field(node)
		if err != nil {
			return inColumn(node.Name(), err)
		}
		r.fields = append(r.fields, field{column: r.columns[i], json: value})
	}
	return nil
}
