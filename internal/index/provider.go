package index

import (
	"context"
	"maps"

	"github.com/griddlehq/griddle/internal/project"
	"github.com/griddlehq/griddle/internal/source"
)

// ViewProvider holds views that differ from project to project, and can change.
type ViewProvider interface {
	// Views lists a project's. Their Open is not used.
	Views(ctx context.Context, projectID uint64) ([]View, error)
	// OpenView gives one as it is now, with its rows.
	OpenView(ctx context.Context, p project.Project, name string) (View, source.Source, error)
}

// Provide adds a provider's views to every catalog. It must come before any use of the store.
func (s *Store) Provide(provider ViewProvider) { s.provider = provider }

// withProvided is the catalog with the project's provided views beside the fixed ones.
func (s *Store) withProvided(ctx context.Context, catalog *Catalog) (*Catalog, error) {
	if s.provider == nil {
		return catalog, nil
	}
	provided, err := s.provider.Views(ctx, catalog.projectID)
	if err != nil || len(provided) == 0 && len(catalog.views) == len(s.views) {
		return catalog, err
	}
	extended := *catalog
	extended.views = maps.Clone(catalog.views)
	maps.DeleteFunc(extended.views, func(name string, _ *Index) bool { return s.views[name].Open == nil })
	for _, view := range provided {
		if extended.views[view.Name] == nil {
			extended.views[view.Name] = view.index()
		}
	}
	return &extended, nil
}

func (s *Store) openView(ctx context.Context, p project.Project, name string) (View, source.Source, error) {
	view, fixed := s.views[name]
	if !fixed {
		return s.provider.OpenView(ctx, p, name)
	}
	rows, err := view.Open(ctx, p)
	return view, rows, err
}
