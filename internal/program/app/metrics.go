package app

func (a *App) wireMetrics() {
	a.Metrics.Writer("events", a.Events.Backlog)
	a.Metrics.Writer("usage", a.Usage.Backlog)
	a.Metrics.Writer("profiles", a.Profiles.Backlog)
	a.Metrics.Writer("documents", a.IndexWriter.Backlog)
	a.Metrics.Gauge(`griddle_queue_depth{queue="builds"}`, func() float64 { return float64(a.Ladder.Queue.Len()) })
	a.Metrics.Gauge(`griddle_queue_depth{queue="shadow_reads"}`, func() float64 { return float64(a.Ladder.Shadows.Len()) })
	a.Metrics.Gauge(`griddle_queue_depth{queue="reads"}`, func() float64 {
		_, waiting := a.Admission.Reads()
		return float64(waiting)
	})
	a.Metrics.Gauge("griddle_reads_running", func() float64 {
		running, _ := a.Admission.Reads()
		return float64(running)
	})
	a.Metrics.Gauge("griddle_body_bytes", func() float64 { return float64(a.Bodies.Held()) })
}
