package remote

import (
	"context"
	"errors"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// abandoned reports whether a context was cancelled with the cause ErrUnreachable. That
// is how a caller says that the server has stalled: the driver then hangs up at once,
// and neither asks the server to stop a statement nor waits for one.
func abandoned(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), clickhouse.ErrUnreachable)
}

func onAbandon(ctx context.Context, hangUp func()) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		if abandoned(ctx) {
			hangUp()
		}
	})
}
