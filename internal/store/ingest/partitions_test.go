package ingest

import "testing"

func TestAnInsertTouchesAtMostAHundredPartitions(t *testing.T) {
	rows := make([]int, 402)
	for i := range rows {
		rows[i] = i
	}
	inserts, partitions := Inserts(rows, func(row int) int { return row % 201 })
	if partitions != 201 || len(inserts) != 3 || len(inserts[0]) != 200 || len(inserts[1]) != 200 || len(inserts[2]) != 2 {
		t.Errorf("got %d partitions in %v", partitions, inserts)
	}
}
