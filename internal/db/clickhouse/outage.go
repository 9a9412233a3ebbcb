package clickhouse

import (
	"errors"
	"strings"
	"syscall"
)

// ErrUnreachable marks a statement whose connection failed or broke.
var ErrUnreachable = errors.New("the database cannot be reached")

// ErrNoMajority marks a write that too few replicas can take. Reads may still be answered.
var ErrNoMajority = errors.New("the database takes no writes, as too many replicas of a shard are down or behind")

// ErrInDoubt marks a write that cannot begin while an earlier one may still land.
var ErrInDoubt = errors.New("a replica of the database failed during an earlier write, whose outcome is not known yet")

const diskFull = "the database's disk is full"

// outages are the engine's errors that pass with no change to the statement.
var outages = map[Code]string{
	3:   "a shard of the database cannot be reached", // UNEXPECTED_END_OF_FILE
	32:  "a shard of the database cannot be reached", // ATTEMPT_TO_READ_AFTER_EOF
	209: "a shard of the database cannot be reached", // SOCKET_TIMEOUT
	210: "a shard of the database cannot be reached", // NETWORK_ERROR
	279: "a shard of the database cannot be reached", // ALL_CONNECTION_TRIES_FAILED
	225: "a replica of the database takes no writes", // NO_ZOOKEEPER
	242: "a replica of the database takes no writes", // TABLE_IS_READ_ONLY
	285: "a replica of the database takes no writes", // TOO_FEW_LIVE_REPLICAS
	319: "a replica of the database takes no writes", // UNKNOWN_STATUS_OF_INSERT
	517: "a replica of the database takes no writes", // CANNOT_ASSIGN_ALTER
	999: "a replica of the database takes no writes", // KEEPER_EXCEPTION
	369: "the table's replica lacks recent writes",   // ALL_REPLICAS_ARE_STALE
	202: "the database runs too many statements",     // TOO_MANY_SIMULTANEOUS_QUERIES
	252: "the database is behind with its merges",    // TOO_MANY_PARTS
	243: diskFull,                                    // NOT_ENOUGH_SPACE
}

// Outage says why the database cannot serve for now, in words that anyone may
// see. It is "" if err is of another kind.
func Outage(err error) string {
	failure, reported := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, ErrNoMajority):
		return ErrNoMajority.Error()
	case errors.Is(err, ErrInDoubt):
		return ErrInDoubt.Error()
	case errors.Is(err, ErrUnreachable), errors.Is(err, ErrClosed):
		return ErrUnreachable.Error()
	case !reported:
		return ""
	// A write that finds the disk full fails under the code of whatever it was doing.
	case strings.Contains(strings.ToLower(failure.Message), syscall.ENOSPC.Error()):
		return diskFull
	default:
		return outages[failure.Code]
	}
}

// IsOfOneServer reports whether a write was refused for a fault that the server's replicas need not have, such as a full disk.
func IsOfOneServer(err error) bool {
	const tableIsReadOnly, tooManyParts = 242, 252
	return Outage(err) == diskFull || HasCode(err, tableIsReadOnly) || HasCode(err, tooManyParts)
}
