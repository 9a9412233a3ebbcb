package traffic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/griddlehq/griddle/internal/store/event"
)

// choice draws from values, each as often as its weight says.
type choice[T any] struct {
	values []T
	// upTo[i] is the weight of values[:i+1].
	upTo []float64
}

type weighted[T any] struct {
	weight float64
	value  T
}

func byWeight[T any](options []weighted[T]) choice[T] {
	var (
		c     choice[T]
		total float64
	)
	for _, option := range options {
		total += option.weight
		c.values, c.upTo = append(c.values, option.value), append(c.upTo, total)
	}
	return c
}

// byRank follows Zipf's law: the value at rank n has the weight 1/n^steepness.
func byRank[T any](steepness float64, values ...T) choice[T] {
	options := make([]weighted[T], len(values))
	for i, value := range values {
		options[i] = weighted[T]{math.Pow(float64(i+1), -steepness), value}
	}
	return byWeight(options)
}

func (c choice[T]) draw(random *rand.Rand) T {
	i, _ := slices.BinarySearch(c.upTo, random.Float64()*c.upTo[len(c.upTo)-1])
	return c.values[i]
}

// texts is byRank for strings, which it encodes once and for all.
func texts(steepness float64, options ...string) choice[event.Value] {
	values := make([]event.Value, len(options))
	for i, option := range options {
		values[i] = event.Text(option)
	}
	return byRank(steepness, values...)
}

// around draws from a log-normal distribution, as waits and load times follow one.
func around(random *rand.Rand, median, spread float64) float64 {
	return median * math.Exp(spread*random.NormFloat64())
}
