package requestlog

import (
	"context"
	"fmt"
	"time"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Redact takes the wording out of a project's entries, those of work under way
// too, and leaves their figures. Nothing tells which filter names a person.
func (l *Log) Redact(ctx context.Context, project uint64) error {
	l.writing.Lock()
	l.mutex.Lock()
	l.redacted[project] = time.Now()
	for i := range l.waiting {
		if l.waiting[i].Project == project {
			l.waiting[i].Description = ""
		}
	}
	l.mutex.Unlock()
	l.writing.Unlock()

	err := l.db.Exec(ctx, clickhouse.Statement{
		SQL:      `ALTER TABLE requests UPDATE description = '' WHERE project_id = {project:UInt64} AND description != ''`,
		Params:   clickhouse.Params{"project": clickhouse.Uint(project)},
		Settings: clickhouse.WholeMutation(),
		Tag:      "requestlog/redact",
	})
	if err != nil {
		return fmt.Errorf("redact the request log: %w", err)
	}
	return nil
}
