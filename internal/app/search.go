package app

import (
	"time"

	"github.com/griddlehq/griddle/internal/elastic"
	"github.com/griddlehq/griddle/internal/elastic/search"
	"github.com/griddlehq/griddle/internal/index"
	"github.com/griddlehq/griddle/internal/index/views"
)

const expiryPeriod = 10 * time.Minute

// wireSearch serves Elasticsearch's protocol over the projects' indexes.
func (a *App) wireSearch(config Config) {
	a.Indexes = index.NewStore(a.DB, a.Rollups, views.Events(a.Visits), views.Sessions(a.Visits), views.Usage(a.Usage))
	a.Indexes.Provide(a.Attached)
	a.onClose(a.Indexes.Close)
	a.RollupTables = append(a.RollupTables, a.Indexes.FindTable)
	a.Erasers = append(a.Erasers, a.Indexes.EraseProject)
	a.Tables = append(a.Tables, index.Tables{Store: a.Indexes})
	a.every(expiryPeriod, config.Log, "expire documents", a.Indexes.Expire)

	searches := &search.Service{Indexes: a.Indexes, Ladder: a.Ladder}
	handler := elastic.New(elastic.Services{Log: config.Log, Projects: a.Projects, Indexes: a.Indexes, Admission: a.Admission}, searches.Routes()...)
	a.Mount(elastic.Prefix, handler)
	a.Mount(elastic.Prefix+"/", handler)
}
