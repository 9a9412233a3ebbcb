package main

import (
	"bytes"
	_ "embed"
	"html/template"
	"os"
	"time"
)

//go:embed chart.svg
var chartTemplate string

// gain is how long one thing took Griddle and plain SQL.
type gain struct {
	name       string
	own, plain time.Duration
}

func (g gain) speedup() float64 { return ratio(g.plain, g.own) }

// drawGains writes an SVG with a pair of bars for each gain, on one linear scale.
func drawGains(path, title string, gains []gain) error {
	const top, rowHeight, longestBar = 70, 44, 480
	type pair struct {
		Name       string
		Y          int
		Own, Plain float64
		Speedup    float64
	}
	var longest time.Duration
	for _, g := range gains {
		longest = max(longest, g.own, g.plain)
	}
	pairs := make([]pair, len(gains))
	for i, g := range gains {
		pairs[i] = pair{g.name, top + i*rowHeight, longestBar * ratio(g.own, longest), longestBar * ratio(g.plain, longest), g.speedup()}
	}
	var svg bytes.Buffer
	err := template.Must(template.New("chart").Parse(chartTemplate)).Execute(&svg, struct {
		Title  string
		Height int
		Pairs  []pair
	}{title, top + len(gains)*rowHeight, pairs})
	if err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644)
}
