package web

import (
	"context"

	"github.com/griddlehq/griddle/internal/calendar"
	"github.com/griddlehq/griddle/internal/query"
	"github.com/griddlehq/griddle/internal/visit"
)

// GoalRow is how one goal did.
type GoalRow struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Conversion
}

// Goals gives the conversions of each of the project's goals, in the order they were made, from one scan.
func (s *Site) Goals(ctx context.Context, request Request) (Reply[[]GoalRow], error) {
	t, err := s.open("goals", request)
	if err != nil {
		return Reply[[]GoalRow]{}, err
	}
	// With no goal the ladder is still asked something, so that the reply has a true meta.
	metrics := []query.Metric{{Name: "events", Grain: visit.Events, Measure: query.Count{}}}
	for _, goal := range s.Project.Goals {
		filter, err := goalFilter(goal)
		if err != nil {
			return Reply[[]GoalRow]{}, err
		}
		metrics = append(metrics, t.eventConversionMetrics(goal.ID, filter)...)
	}
	return answer(t, func(window calendar.Window) ([]GoalRow, error) {
		result, err := t.read(ctx, window, query.Node{Metrics: metrics})
		rows := make([]GoalRow, len(s.Project.Goals))
		for i, goal := range s.Project.Goals {
			rows[i] = GoalRow{goal.ID, goal.Name, conversionOf(goal.ID, result)}
		}
		return rows, err
	})
}
