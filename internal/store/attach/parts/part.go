package parts

import (
	"strconv"
	"strings"
	"sync"

	"github.com/griddlehq/griddle/internal/engine/mvcc"
)

// part is one of a table's active parts.
type part struct {
	// host is where it lies, as schema.Storage names that.
	host, name, partition string
	// first and last are the block numbers that it covers. mutation is 0 if none has touched it.
	first, last, mutation int64
	// rows counts those that a lightweight DELETE has hidden too.
	rows uint64
	// patches names the lightweight updates that are applied as it is read.
	patches string
	// key is equal for two parts of one Tracker only if they read alike.
	key string
	// sums holds *mvcc.Totals by the key of each Sum that the part has been scanned for.
	sums *sync.Map
}

func newPart(name string, rows uint64) part {
	// A name in some other form gets a partition to itself, and so is related to no other.
	p := part{name: name, partition: name, rows: rows}
	pieces := strings.Split(name, "_")
	if len(pieces) != 4 && len(pieces) != 5 {
		return p
	}
	var numbers [4]int64
	for i, piece := range pieces[1:] {
		var err error
		if numbers[i], err = strconv.ParseInt(piece, 10, 64); err != nil {
			return p
		}
	}
	if numbers[0] <= numbers[1] {
		p.partition, p.first, p.last, p.mutation = pieces[0], numbers[0], numbers[1], numbers[3]
	}
	return p
}

// id tells the parts of one listing apart.
func (p part) id() string { return partID(p.host, p.name) }

func partID(host, name string) string { return host + "/" + name }

// noRows is every sum of a part whose rows are all deleted or filtered out.
var noRows = mvcc.NewTotals(nil)

// totals is nil if the part has not been scanned for the sum.
func (p part) totals(of Sum) *mvcc.Totals {
	stored, known := p.sums.Load(of.key)
	if !known {
		if counted, _ := p.sums.Load(rowCount.key); counted == noRows {
			return noRows
		}
	}
	found, _ := stored.(*mvcc.Totals)
	return found
}

// touches reports whether the part may have rows in some hours.
func (p part) touches(from, to int64) bool {
	counted := p.totals(rowCount)
	if counted == nil {
		return true
	}
	rows, _ := counted.Between(from, to)
	return rows > 0
}

func (p part) covers(other part) bool {
	return p.host == other.host && p.partition == other.partition && p.first <= other.first && other.last <= p.last
}

// descendsFrom reports whether p is the older part, or came of it by merges alone.
func (p part) descendsFrom(older part) bool {
	return p.covers(older) && p.mutation <= max(older.mutation, older.first) && p.patches == older.patches
}
