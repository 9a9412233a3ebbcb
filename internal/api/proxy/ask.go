package proxy

import (
	"context"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/engine/precompute"
	"github.com/griddlehq/griddle/internal/model/rewrite"
)

// ask is a request, and as much as has been found out about it. Each field needs those before it.
type ask struct {
	request
	statement *rewrite.Statement
	login     *login
	state     *state
	table     *table
	aggregate *rewrite.Aggregate
	shape     *shape
	// wantsLearning means that the background could do something for the next one like it.
	wantsLearning bool
}

// read finds the statement's core, and settles which settings it runs under.
func (p *Proxy) read(ctx context.Context, a *ask) (err error) {
	if a.statement, err = rewrite.Read(ctx, p.parser, a.sql, a.params); err != nil {
		return err
	}
	a.settings, err = ofPartialRows(a.settings.With(a.statement.Settings))
	return err
}

// recall finds the request's shape from memory alone, so that a statement which passes through waits for nothing.
func (p *Proxy) recall(a *ask) (err error) {
	a.wantsLearning = true
	if a.login = p.logins.find(a.caller); a.login == nil {
		return reasonNotBuilt
	}
	if a.state = a.login.stateUnder(a.caller); a.state == nil {
		return reasonNotBuilt
	}
	var known bool
	if a.table, known = p.tables.GetIfPresent(a.tableKey()); !known {
		return reasonNotBuilt
	}
	// A reason may have gone since it was found.
	a.wantsLearning = a.table.isOld() || time.Since(a.state.readAt) > describedFor
	if err := a.analyze(); err != nil {
		return err
	}
	if a.shape = p.shapes.find(a.shapeKey()); a.shape == nil {
		a.wantsLearning = true
		return reasonNotBuilt
	}
	if err := a.shape.refusal(); err != nil {
		a.wantsLearning = a.shape.isDue()
		return err
	}
	return nil
}

func (a *ask) analyze() (err error) {
	if a.state.unsafe {
		return rewrite.Setting
	}
	if len(a.table.types) == 0 {
		return reasonTable
	}
	a.aggregate, err = a.statement.Analyze(a.table.types)
	return err
}

func (a *ask) shapeKey() string { return digest(a.state.identity, a.aggregate.Shape()) }

func digest(parts ...string) string { return precompute.Digest(16, parts...) }

// bound is one of the proxy's statements about the request, with its parameters.
func (a *ask) bound(step, sql string) clickhouse.Statement {
	return clickhouse.Statement{SQL: sql, Params: a.statement.Params(), Tag: "proxy/" + step}
}

// describe gives the columns of a query.
func (a *ask) describe(ctx context.Context, query string, external *clickhouse.External) (columns []rewrite.Column, err error) {
	statement := a.bound("describe", "DESCRIBE ("+query+")")
	statement.External = external
	_, err = asCaller{}.Query(ctx, statement, func(row clickhouse.Row) error {
		var c rewrite.Column
		var rest string
		err := row.Scan(&c.Name, &c.Type, &rest, &rest, &rest, &rest, &rest)
		columns = append(columns, c)
		return err
	})
	return columns, err
}
