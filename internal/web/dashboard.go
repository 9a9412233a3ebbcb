package web

// Tile is one request of a dashboard.
type Tile struct {
	// Route is its path under the project.
	Route   string
	Request any
}

// DefaultDashboard is what the dashboard asks when it opens. Each project's is kept warm.
func DefaultDashboard() []Tile {
	var period Request
	period.Range, period.Compare = "30d", &Compare{Name: "previous"}
	overview := OverviewRequest{Request: period}
	breakdown := func(by string, metrics ...string) Tile {
		return Tile{"/web/breakdown", BreakdownRequest{OverviewRequest: overview, By: by, Metrics: metrics}}
	}
	return []Tile{
		{"/web/overview", overview},
		{"/web/timeseries", TimeseriesRequest{OverviewRequest: overview}},
		breakdown("page", "bounce_rate"),
		breakdown("source"),
		breakdown("country"),
		breakdown("browser"),
		{"/web/goals", period},
	}
}
