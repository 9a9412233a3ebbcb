package script

import (
	"math"

	"github.com/griddlehq/griddle/internal/api/elastic/moving"
)

// library is what every script can name. Arguments are ints or float64s, as expr
// gives them; it turns the panic of any other into the script's error.
var library = map[string]any{
	"/": javaOperator(func(a, b int) int { return a / b }, func(a, b float64) float64 { return a / b }),
	"%": javaOperator(func(a, b int) int { return a % b }, math.Mod),
	"#": func(values []float64) int { return len(values) },
	"Math": map[string]any{
		"abs": unary(math.Abs), "ceil": unary(math.Ceil), "floor": unary(math.Floor), "rint": unary(math.RoundToEven),
		"sqrt": unary(math.Sqrt), "cbrt": unary(math.Cbrt), "exp": unary(math.Exp), "log": unary(math.Log), "log10": unary(math.Log10),
		"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan), "asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan),
		"log1p": unary(math.Log1p), "expm1": unary(math.Expm1), "signum": unary(signum), "hypot": binary(math.Hypot), "atan2": binary(math.Atan2),
		"max": binary(math.Max), "min": binary(math.Min), "pow": binary(math.Pow), "PI": math.Pi, "E": math.E,
		"round": round,
	},
	"Cast": map[string]any{
		"double": asFloat,
		"float":  func(number any) float64 { return float64(float32(asFloat(number))) },
		"long":   func(number any) int { return round(math.Trunc(asFloat(number))) },
	},
	"Double": map[string]any{
		"NaN": math.NaN(), "POSITIVE_INFINITY": math.Inf(1), "NEGATIVE_INFINITY": math.Inf(-1),
		"isNaN":      func(number any) bool { return math.IsNaN(asFloat(number)) },
		"isInfinite": func(number any) bool { return math.IsInf(asFloat(number), 0) },
	},
	"MovingFunctions": map[string]any{
		"max": moving.Max, "min": moving.Min, "sum": moving.Sum, "unweightedAvg": moving.Mean, "linearWeightedAvg": moving.Linear,
		"stdDev": func(values []float64, mean any) float64 { return moving.Deviation(values, asFloat(mean)) },
		"ewma":   func(values []float64, alpha any) float64 { return moving.Exponential(values, asFloat(alpha)) },
		"holt": func(values []float64, alpha, beta any) float64 {
			return moving.Holt(values, asFloat(alpha), asFloat(beta))
		},
		"holtWinters": func(values []float64, alpha, beta, gamma, period any, multiplicative bool) (float64, error) {
			return moving.Seasons{
				Alpha: asFloat(alpha), Beta: asFloat(beta), Gamma: asFloat(gamma), Period: int(asFloat(period)), Multiplicative: multiplicative,
			}.Next(values)
		},
	},
}

func asFloat(number any) float64 {
	if whole, ok := number.(int); ok {
		return float64(whole)
	}
	return number.(float64)
}

// round gives an int, as Java's does, so that dividing it by another drops the rest.
func round(number any) int {
	if math.IsNaN(asFloat(number)) {
		return 0
	}
	return int(max(min(math.Floor(asFloat(number)+0.5), 1<<62), -1<<62))
}

func signum(number float64) float64 {
	if number == 0 || math.IsNaN(number) {
		return number
	}
	return math.Copysign(1, number)
}

func unary(function func(float64) float64) func(any) float64 {
	return func(a any) float64 { return function(asFloat(a)) }
}

func binary(function func(a, b float64) float64) func(a, b any) float64 {
	return func(a, b any) float64 { return function(asFloat(a), asFloat(b)) }
}

// javaOperator keeps two ints whole.
func javaOperator(ofInts func(a, b int) int, ofFloats func(a, b float64) float64) func(a, b any) any {
	return func(a, b any) any {
		left, leftWhole := a.(int)
		if right, rightWhole := b.(int); leftWhole && rightWhole {
			return ofInts(left, right)
		}
		return ofFloats(asFloat(a), asFloat(b))
	}
}
