package pipeline

import (
	"math"
	"slices"

	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
)

// bucketSort sorts the buckets, without those that have a gap in every term, and keeps a page of them.
func bucketSort(p *Pipeline, options *wire.Options) {
	order := wire.Each(options, options.Take("sort"), readSort)
	for _, term := range order {
		p.paths = append(p.paths, term.Path)
	}
	from, size, gaps := options.Int("from", 0, 0), options.Int("size", math.MaxInt32, 1), takeGapPolicy(options)
	number := func(bucket *result.Bucket, path result.Path) (float64, error) {
		points, err := gaps.read([]*result.Bucket{bucket}, path)
		if err != nil {
			return 0, err
		}
		return points[0].value, nil
	}
	p.along = func(list *result.List) error {
		buckets := slices.DeleteFunc(list.Buckets, func(bucket *result.Bucket) bool {
			return len(order) > 0 && !slices.ContainsFunc(order, func(term result.Order) bool {
				value, _ := number(bucket, term.Path)
				return !math.IsNaN(value)
			})
		})
		err := result.Sort(buckets, order, number)
		list.Buckets = buckets[min(from, len(buckets)):min(from+size, len(buckets))]
		return err
	}
}

func readSort(item wire.Value) (result.Order, error) {
	if !item.IsObject() {
		path, err := item.Text()
		return result.Order{Path: result.ParsePath(path)}, err
	}
	term, err := item.Only()
	if err != nil {
		return result.Order{}, err
	}
	options := term.SettingsOr("order")
	direction := query.Direction{Descending: options.Choice("order", "asc", "desc") == "desc"}
	return result.Order{Path: result.ParsePath(term.Name), Direction: direction}, options.Close()
}
