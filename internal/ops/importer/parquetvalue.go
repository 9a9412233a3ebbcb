package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/griddlehq/griddle/internal/store/event"
)

// subtree is what one row holds below one node of the schema, to be made JSON.
// The library can rebuild it too, but loses the types of what is nested.
type subtree struct {
	leaves     [][]parquet.Value
	definition int
	repetition int
}

func leafCount(node parquet.Node) (count int) {
	if node.Leaf() {
		return 1
	}
	for _, child := range node.Fields() {
		count += leafCount(child)
	}
	return count
}

// field is the value of node, which may be absent or repeated.
func (t subtree) field(node parquet.Node) (event.Value, error) {
	if node.Repeated() {
		return t.join("[", "]", func(item subtree) (event.Value, error) { return item.value(node) })
	}
	if node.Optional() {
		if t.definition++; t.leaves[0][0].DefinitionLevel() < t.definition {
			return "null", nil
		}
	}
	return t.value(node)
}

func (t subtree) value(node parquet.Node) (event.Value, error) {
	if node.Leaf() {
		return leafValue(node.Type().LogicalType(), t.leaves[0][0])
	}
	// A list or a map is a group of one repeated group: of an element, or of a key and a value.
	if entry := node.Fields()[0]; node.Type().LogicalType() != nil && entry.Repeated() {
		_, isMap := node.Type().LogicalType().Value.(*format.MapType)
		switch parts := entry.Fields(); {
		case isMap && len(parts) == 2:
			return t.join("{", "}", func(item subtree) (event.Value, error) {
				pair, err := item.members(entry)
				if err != nil {
					return "", err
				}
				return event.Text(pair[0].Value.Text()) + ":" + pair[1].Value, nil
			})
		case len(parts) == 1:
			return t.join("[", "]", func(item subtree) (event.Value, error) { return item.field(parts[0]) })
		default:
			return t.field(entry)
		}
	}
	members, err := t.members(node)
	return event.Value(members.AppendJSON(nil)), err
}

func (t subtree) members(group parquet.Node) (members event.Properties, _ error) {
	rest := t.leaves
	for _, child := range group.Fields() {
		t.leaves, rest = rest[:leafCount(child)], rest[leafCount(child):]
		value, err := t.field(child)
		if err != nil {
			return nil, err
		}
		members = append(members, event.Property{Name: child.Name(), Value: value})
	}
	return members, nil
}

// join spells each repetition, and puts them between two brackets.
func (t subtree) join(opening, closing string, spell func(subtree) (event.Value, error)) (event.Value, error) {
	var items []string
	item := subtree{make([][]parquet.Value, len(t.leaves)), t.definition + 1, t.repetition + 1}
	for rest := slices.Clone(t.leaves); len(rest[0]) > 0 && rest[0][0].DefinitionLevel() >= item.definition; {
		for i, values := range rest {
			end := 1
			for end < len(values) && values[end].RepetitionLevel() > item.repetition {
				end++
			}
			item.leaves[i], rest[i] = values[:end], values[end:]
		}
		value, err := spell(item)
		if err != nil {
			return "", err
		}
		items = append(items, string(value))
	}
	return event.Value(opening + strings.Join(items, ",") + closing), nil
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
