package ingest

// maxPartitions is ClickHouse's default for max_partitions_per_insert_block.
const maxPartitions = 100

// Inserts divides rows into as few inserts as ClickHouse will take, keeping their
// order within each. It also counts the partitions: only an insert into a single
// one becomes visible all at once.
func Inserts[R any, P comparable](rows []R, partitionOf func(R) P) (inserts [][]R, partitions int) {
	insertOf := map[P]int{}
	for _, row := range rows {
		partition := partitionOf(row)
		insert, known := insertOf[partition]
		if !known {
			insert = len(insertOf) / maxPartitions
			insertOf[partition] = insert
		}
		if insert == len(inserts) {
			inserts = append(inserts, nil)
		}
		inserts[insert] = append(inserts[insert], row)
	}
	return inserts, len(insertOf)
}
