package clickhouse

// Batch is rows for one table, held by column.
type Batch struct {
	Table   string
	Columns []Column
	Tag     string
}

// Column is one column of a Batch. Type is the table's own, but may leave out
// LowCardinality and Nullable: a server's client converts nothing else.
type Column struct {
	Name string
	Type string
	// Values is a slice of the Go type that Row.Scan gives for Type.
	Values any
}

// ColumnOf makes a column of one value from each row.
func ColumnOf[R, V any](name, columnType string, rows []R, value func(*R) V) Column {
	values := make([]V, len(rows))
	for i := range rows {
		values[i] = value(&rows[i])
	}
	return Column{Name: name, Type: columnType, Values: values}
}

// ColumnOfPointers is ColumnOf for rows that are held by pointer.
func ColumnOfPointers[R, V any](name, columnType string, rows []*R, value func(*R) V) Column {
	return ColumnOf(name, columnType, rows, func(row **R) V { return value(*row) })
}

// WholeBlock is the settings that keep the engine from cutting a batch up, which
// would let a failed or cancelled insert leave its first rows behind.
func WholeBlock() Settings {
	return Settings{
		"async_insert":                "0",
		"max_insert_block_size":       "1000000000",
		"min_insert_block_size_rows":  "1000000000",
		"min_insert_block_size_bytes": "1000000000000",
		// A rebuild may have given the table finer partitions than its writer counts on.
		"max_partitions_per_insert_block": "0",
	}
}
