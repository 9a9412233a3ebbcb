package clickhouse

import (
	"errors"
	"fmt"
)

// ErrClosed is what a statement gets once Close has been called.
var ErrClosed = errors.New("the database is closed")

// Code is one of ClickHouse's numbered errors.
type Code int

// The codes that Griddle acts on.
const (
	BadArguments        Code = 36
	TableExists         Code = 57
	UnknownTable        Code = 60
	UnknownDatabase     Code = 81
	TooManyRows         Code = 158
	TimeoutExceeded     Code = 159
	TooDeepAST          Code = 167
	TooBigAST           Code = 168
	QueryIDInUse        Code = 216
	MemoryLimitExceeded Code = 241
	TooDeepRecursion    Code = 306
	QuorumTimedOut      Code = 319
	StaleReplicas       Code = 369
	QueryCancelled      Code = 394
	ThrownByQuery       Code = 395
	CannotCompileRegexp Code = 427
	AccessDenied        Code = 497
	// TableExchanged fails a statement, before it has done anything, that starts during an exchange.
	TableExchanged Code = 741
)

// Error is a failure that the engine reported.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("clickhouse error %d: %s", e.Code, e.Message)
}

// HasCode reports whether err is, or wraps, an engine error with that code.
func HasCode(err error, code Code) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}
