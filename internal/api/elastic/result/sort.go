package result

import (
	"math"
	"slices"

	"github.com/griddlehq/griddle/internal/model/query"
)

// Order is one term of an order of buckets.
type Order struct {
	Path Path
	query.Direction
}

// Sort orders buckets by their keys, and by what number finds in them. NaN sorts as null, and ties stay as they are.
func Sort(buckets []*Bucket, order []Order, number func(*Bucket, Path) (float64, error)) error {
	ranks := make(map[*Bucket][][]query.Value, len(buckets))
	for _, bucket := range buckets {
		for _, term := range order {
			rank := bucket.Key
			if !term.Path.Is(KeyName) {
				value, err := number(bucket, term.Path)
				if err != nil {
					return err
				}
				if rank = []query.Value{{}}; !math.IsNaN(value) {
					rank[0] = query.FloatValue(value)
				}
			}
			ranks[bucket] = append(ranks[bucket], rank)
		}
	}
	slices.SortStableFunc(buckets, func(a, b *Bucket) int {
		for i, term := range order {
			if compared := slices.CompareFunc(ranks[a][i], ranks[b][i], term.Compare); compared != 0 {
				return compared
			}
		}
		return 0
	})
	return nil
}
