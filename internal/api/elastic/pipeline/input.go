package pipeline

import (
	"math"

	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

// gapPolicy says what stands for the number of a bucket that is empty, or that has a null.
type gapPolicy string

const (
	skip        gapPolicy = "skip"
	insertZeros gapPolicy = "insert_zeros"
	keepValues  gapPolicy = "keep_values"
)

func takeGapPolicy(options *wire.Options) gapPolicy {
	return gapPolicy(options.Choice("gap_policy", string(skip), string(insertZeros), string(keepValues)))
}

// point is what a path finds in one bucket. The value of a gap that is skipped is NaN.
type point struct {
	*result.Bucket
	value float64
	// absent means that the path leads to nothing, as to the derivative of a first bucket.
	absent bool
}

func (p point) usable() bool { return !math.IsNaN(p.value) }

func (g gapPolicy) read(buckets []*result.Bucket, path result.Path) ([]point, error) {
	points := make([]point, len(buckets))
	for i, bucket := range buckets {
		value, found, err := bucket.Number(path)
		if err != nil {
			return nil, err
		}
		gap := wire.Finite(value) == nil || bucket.Count == 0 && g != keepValues && !path.Is(result.CountName) && !path.Is(result.KeyName)
		switch {
		case !found, gap && g != insertZeros:
			value = math.NaN()
		case gap:
			value = 0
		}
		points[i] = point{bucket, value, !found}
	}
	return points, nil
}

func usable(points []point) (kept []point, values []float64) {
	for _, point := range points {
		if point.usable() {
			kept, values = append(kept, point), append(values, point.value)
		}
	}
	return kept, values
}

// takePath reads a buckets_path that is one path.
func (p *Pipeline) takePath(options *wire.Options) result.Path {
	texts := wire.Each(options, options.Need("buckets_path"), wire.Value.Text)
	if len(texts) != 1 {
		options.Malformed("takes one path in [buckets_path]")
		return nil
	}
	p.paths = []result.Path{result.ParsePath(texts[0])}
	return p.paths[0]
}

func takeFormat(options *wire.Options) result.Format {
	format, err := result.Decimal(options.Text("format", ""))
	options.Check(err)
	return format
}

// overSeries makes p a pipeline that runs along one number of a histogram's buckets.
func (p *Pipeline) overSeries(options *wire.Options, gaps gapPolicy, run func([]point) error) {
	path := p.takePath(options)
	p.needsSeries = true
	p.along = func(list *result.List) error {
		points, err := gaps.read(list.Buckets, path)
		if err != nil {
			return err
		}
		return run(points)
	}
}

const simpleValue = "simple_value"
