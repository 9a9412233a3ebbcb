package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/griddlehq/griddle/internal/event"
)

// parquetReader reads one event from each row. A row's number stands for its line.
type parquetReader struct {
	rows    *parquet.Reader
	mapper  *mapper
	columns []parquetColumn
	nested  bool // some column is a list, a map or a struct
	number  int
	buffer  []parquet.Row
	unread  []parquet.Row
	fields  []field
}

type parquetColumn struct {
	*column
	node  parquet.Field
	index int // among the leaves, or -1 if the column is nested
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
	r := &parquetReader{rows: parquet.NewReader(file), mapper: newMapper(opts), buffer: make([]parquet.Row, 64)}
	var names []string
	for _, node := range file.Schema().Fields() {
		names = append(names, node.Name())
	}
	columns, err := r.mapper.table(names)
	if err != nil {
		return nil, err
	}
	for i, node := range file.Schema().Fields() {
		c := parquetColumn{column: columns[i], node: node, index: -1}
		if leaf, ok := file.Schema().Lookup(node.Name()); ok && !node.Repeated() {
			c.index = leaf.ColumnIndex
		}
		r.columns, r.nested = append(r.columns, c), r.nested || c.index < 0
	}
	return r, nil
}

// recoverDamage turns the panics with which the library meets some corrupt files into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}

// share is how much of the file has been read, from 0 to 1.
func (r *parquetReader) share() float64 { return float64(r.number) / float64(max(r.rows.NumRows(), 1)) }

func (r *parquetReader) next() (record, int, error) {
	if err := r.readFields(); err != nil {
		return record{}, r.number, err
	}
	rec, err := r.mapper.record(r.fields)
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

	trees := map[string]any{}
	if r.nested {
		if err := r.rows.Schema().Reconstruct(&trees, row); err != nil {
			return damaged(err)
		}
	}
	at := 0
	for _, c := range r.columns {
		var value event.Value
		if c.index >= 0 {
			for row[at].Column() < c.index {
				at++
			}
			value, err = leafValue(c.node.Type().LogicalType(), row[at])
		} else {
			var encoded []byte
			encoded, err = json.Marshal(trees[c.node.Name()])
			value = event.Value(encoded)
		}
		if err != nil && c.target != dropped {
			return inColumn(c.name, err)
		}
		r.fields = append(r.fields, field{column: c.column, json: value})
	}
	return nil
}

const wallClockLayout = "2006-01-02T15:04:05.999999999"

func leafValue(logical *format.LogicalType, v parquet.Value) (event.Value, error) {
	if v.IsNull() {
		return "null", nil
	}
	if logical == nil {
		return plainValue(v)
	}
	switch t := logical.Value.(type) {
	case *format.TimestampType:
		if t.IsAdjustedToUTC {
			return event.Text(sinceEpoch(v, t.Unit).Format(time.RFC3339Nano)), nil
		}
		return event.Text(sinceEpoch(v, t.Unit).Format(wallClockLayout)), nil
	case *format.TimeType:
		return event.Text(sinceEpoch(v, t.Unit).Format("15:04:05.999999999")), nil
	case *format.DateType:
		return event.Text(time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())).Format(time.DateOnly)), nil
	case *format.DecimalType:
		return decimalValue(v, int(t.Scale))
	case *format.UUIDType:
		id, err := uuid.FromBytes(v.ByteArray())
		return event.Text(id.String()), err
	case *format.JsonType:
		if json.Valid(v.ByteArray()) {
			compact, err := json.Marshal(json.RawMessage(v.ByteArray()))
			return event.Value(compact), err
		}
	case *format.IntType:
		if !t.IsSigned && v.Kind() == parquet.Int64 {
			return event.Value(strconv.FormatUint(v.Uint64(), 10)), nil
		} else if !t.IsSigned {
			return event.Int(int64(v.Uint32())), nil
		}
	}
	return plainValue(v)
}

func plainValue(v parquet.Value) (event.Value, error) {
	switch v.Kind() {
	case parquet.Boolean:
		return event.Bool(v.Boolean()), nil
	case parquet.Int32, parquet.Int64:
		return event.Int(integer(v)), nil
	case parquet.Int96:
		// The timestamp of Spark and Hive: nanoseconds of the day, then the Julian day.
		const julianEpoch = 2440588
		words := v.Int96()
		instant := time.Unix((int64(words[2])-julianEpoch)*24*60*60, int64(words[1])<<32|int64(words[0]))
		return event.Text(instant.UTC().Format(time.RFC3339Nano)), nil
	case parquet.Float:
		// By way of its shortest spelling, so that 0.1 stays 0.1.
		number, err := strconv.ParseFloat(strconv.FormatFloat(float64(v.Float()), 'g', -1, 32), 64)
		return event.Float(number), err
	case parquet.Double:
		return event.Float(v.Double()), nil
	default:
		if !utf8.Valid(v.ByteArray()) {
			return "", errors.New("the value is binary, not text; leave the column out with --map COLUMN=-")
		}
		return event.Text(string(v.ByteArray())), nil
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func sinceEpoch(v parquet.Value, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(integer(v)).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(integer(v)).UTC()
	default:
		return time.Unix(0, integer(v)).UTC()
	}
}

func decimalValue(v parquet.Value, scale int) (event.Value, error) {
	if scale < 0 || scale > math.MaxInt8 {
		return "", fmt.Errorf("a decimal cannot have %d places", scale)
	}
	unscaled := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		unscaled.SetInt64(integer(v))
	} else if raw := v.ByteArray(); unscaled.SetBytes(raw).BitLen() == 8*len(raw) && len(raw) > 0 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw)))) // two's complement
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return event.Value(new(big.Rat).SetFrac(unscaled, unit).FloatString(scale)), nil
}
