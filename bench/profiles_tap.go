package main

import (
	"context"
	"sync"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// tap records the server's statements.
type tap struct {
	clickhouse.DB

	mutex sync.Mutex
	ran   []ranStatement
}

type ranStatement struct {
	clickhouse.Statement
	stats clickhouse.Stats
}

func (t *tap) note(statement clickhouse.Statement, stats clickhouse.Stats) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ran != nil {
		t.ran = append(t.ran, ranStatement{statement, stats})
	}
}

// during gives the statements that ran while work did.
func (t *tap) during(work func() error) ([]ranStatement, error) {
	swap := func(next []ranStatement) (last []ranStatement) {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		last, t.ran = t.ran, next
		return last
	}
	swap([]ranStatement{})
	err := work()
	return swap(nil), err
}

func (t *tap) Query(ctx context.Context, statement clickhouse.Statement, each func(clickhouse.Row) error) (clickhouse.Stats, error) {
	stats, err := t.DB.Query(ctx, statement, each)
	t.note(statement, stats)
	return stats, err
}

func (t *tap) Exec(ctx context.Context, statement clickhouse.Statement) error {
	t.note(statement, clickhouse.Stats{})
	return t.DB.Exec(ctx, statement)
}

func (t *tap) Insert(ctx context.Context, batch clickhouse.Batch) error {
	t.note(clickhouse.Statement{Tag: batch.Tag}, clickhouse.Stats{})
	return t.DB.Insert(ctx, batch)
}
