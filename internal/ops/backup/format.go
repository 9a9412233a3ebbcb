// Package backup copies a database into one file while it serves, and back.
//
// The file holds rows, not ClickHouse's own files, so it restores on the embedded
// engine, on a server or on any number of shards, wherever it was made. It is a
// tar compressed with zstd, whose entries come in this order:
//
//	griddle-backup.json   the format's number
//	TABLE/table.json      a table's definition and columns
//	TABLE/000001.rows     some of its rows as RowBinary, and so on
//	summary.json          each table's number of rows; only a whole backup has it
package backup

import (
	"errors"
	"time"
)

const (
	format = 1

	headerEntry  = "griddle-backup.json"
	tableEntry   = "table.json"
	rowsSuffix   = ".rows"
	summaryEntry = "summary.json"

	// chunkBytes is the size at which an entry of rows ends. One is restored in one insert.
	chunkBytes = 16 << 20
	// maxEntryBytes allows for a last row of any size that Griddle takes.
	maxEntryBytes = 256 << 20
)

// ErrDamaged is a file that is not a whole backup.
var ErrDamaged = errors.New("this is not a whole Griddle backup")

type header struct {
	Format int `json:"format"`
}

type table struct {
	// Definition is what follows the name in its CREATE TABLE.
	Definition string `json:"definition"`
	// Structure lists the stored columns, with their types, in the rows' order.
	Structure string `json:"structure"`
}

// Summary describes a whole backup.
type Summary struct {
	// StartedAt is an instant before which every acknowledged write is in it.
	StartedAt time.Time         `json:"started_at"`
	Version   string            `json:"version"`
	Rows      map[string]uint64 `json:"rows"`
}

// Total counts the rows of all tables.
func (s Summary) Total() (rows uint64) {
	for _, count := range s.Rows {
		rows += count
	}
	return rows
}
