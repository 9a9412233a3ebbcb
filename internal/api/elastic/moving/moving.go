// Package moving holds the functions of a moving window. Without values, all but Sum give NaN.
package moving

import (
	"fmt"
	"math"
	"slices"
)

// Max is the greatest value.
func Max(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Max(values)
}

// Min is the least value.
func Min(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Min(values)
}

// Sum adds the values up.
func Sum(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

// Mean is the plain average.
func Mean(values []float64) float64 { return Sum(values) / float64(len(values)) }

// Deviation is the standard deviation about a mean.
func Deviation(values []float64, mean float64) float64 {
	var squares float64
	for _, value := range values {
		squares += (value - mean) * (value - mean)
	}
	return math.Sqrt(squares / float64(len(values)))
}

// Linear weighs each value by its position. As in Elasticsearch, it divides by one more than the weights' sum.
func Linear(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sum, weights := 0.0, 1.0
	for i, value := range values {
		sum, weights = sum+value*float64(i+1), weights+float64(i+1)
	}
	return sum / weights
}

// Exponential gives the newest value the weight alpha, and the average before it the rest.
func Exponential(values []float64, alpha float64) float64 { return Holt(values, alpha, 0) }

// Holt is Exponential with a trend, which beta smooths.
func Holt(values []float64, alpha, beta float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	level, trend := values[0], 0.0
	for _, value := range values[1:] {
		next := alpha*value + (1-alpha)*(level+trend)
		level, trend = next, beta*(next-level)+(1-beta)*trend
	}
	return level
}

// Seasons is the Holt-Winters model: Holt with a season of Period values, which Gamma smooths.
type Seasons struct {
	Alpha, Beta, Gamma float64
	Period             int
	Multiplicative     bool
}

// Next forecasts the value after these. It starts from the same guesses as Elasticsearch.
func (m Seasons) Next(values []float64) (float64, error) {
	if len(values) == 0 {
		return math.NaN(), nil
	}
	if m.Period < 1 || len(values)/2 < m.Period {
		return 0, fmt.Errorf("two periods of %d are needed, and the window has %d values", m.Period, len(values))
	}
	// The padding keeps a product of seasons from being zero.
	padding := 0.0
	if m.Multiplicative {
		padding = 1e-10
	}
	level, trend, seasons := Mean(values[:m.Period])+padding, 0.0, make([]float64, len(values))
	for i, value := range values {
		value += padding
		if i < m.Period {
			if level != 0 {
				seasons[i] = value / level
			}
			continue
		}
		season := seasons[i-m.Period]
		plain, seasonal := value-season, value-(level-trend)
		if m.Multiplicative {
			plain, seasonal = value/season, value/(level+trend)
		}
		next := m.Alpha*plain + (1-m.Alpha)*(level+trend)
		seasons[i] = m.Gamma*seasonal + (1-m.Gamma)*season
		level, trend = next, m.Beta*(next-level)+(1-m.Beta)*trend
	}
	if m.Multiplicative {
		return (level + trend) * seasons[len(values)-m.Period], nil
	}
	return level + trend + seasons[len(values)-m.Period], nil
}
