package embedded

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// Handles to memory that the library owns.
type (
	session      uintptr
	result       uintptr
	insertStream uintptr
)

// queryFunc runs SQL with named parameters, given as parallel arrays.
type queryFunc func(s session, sql string, sqlLength int, format string, formatLength int,
	names []*byte, nameLengths []int, values []*byte, valueLengths []int, count int) result

// chdb is the part of libchdb's C API that Griddle uses. load fills it, once.
var chdb struct {
	setSignalHandlersEnabled func(enabled int32)
	connect                  func(argc int32, argv []*byte) *session
	closeConnection          func(*session)

	commandLine func(argc int32, argv []*byte) result

	query, streamQuery queryFunc
	fetch              func(s session, stream result) result
	cancelStream       func(s session, stream result)

	beginInsert   func(s session, sql string, sqlLength int, format string, formatLength int) insertStream
	insertError   func(insertStream) string
	appendInsert  func(stream insertStream, data []byte, length int) int32
	finishInsert  func(insertStream) result
	cancelInsert  func(insertStream)
	destroyInsert func(insertStream)

	resultError         func(result) string
	resultBuffer        func(result) *byte
	resultLength        func(result) int
	rowsRead, bytesRead func(result) uint64
	destroyResult       func(result)
}

// load finds the library, after fetching it if need be, and fills chdb.
func load(ctx context.Context, progress io.Writer) error {
	if err := checkProcessor(); err != nil {
		return err
	}
	path, err := FindLibrary(ctx, progress)
	if err != nil {
		return err
	}
	// The library holds cloud clients. None may go looking for credentials.
	if err := os.Setenv("AWS_EC2_METADATA_DISABLED", "true"); err != nil {
		return err
	}
	library, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("load the ClickHouse engine: %w", err)
	}
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &chdb.setSignalHandlersEnabled,
		"chdb_connect":                     &chdb.connect,
		"chdb_close_conn":                  &chdb.closeConnection,
		"chdb_query_cmdline":               &chdb.commandLine,
		"chdb_query_with_params_n":         &chdb.query,
		"chdb_stream_query_with_params_n":  &chdb.streamQuery,
		"chdb_stream_fetch_result":         &chdb.fetch,
		"chdb_stream_cancel_query":         &chdb.cancelStream,
		"chdb_stream_insert_n":             &chdb.beginInsert,
		"chdb_stream_insert_error":         &chdb.insertError,
		"chdb_stream_append":               &chdb.appendInsert,
		"chdb_stream_done":                 &chdb.finishInsert,
		"chdb_stream_cancel_insert":        &chdb.cancelInsert,
		"chdb_destroy_insert_stream":       &chdb.destroyInsert,
		"chdb_result_error":                &chdb.resultError,
		"chdb_result_buffer":               &chdb.resultBuffer,
		"chdb_result_length":               &chdb.resultLength,
		"chdb_result_storage_rows_read":    &chdb.rowsRead,
		"chdb_result_storage_bytes_read":   &chdb.bytesRead,
		"chdb_destroy_query_result":        &chdb.destroyResult,
	} {
		address, err := purego.Dlsym(library, name)
		if err != nil {
			return fmt.Errorf("%s is not chDB %s or later: %w", path, libraryVersion, err)
		}
		purego.RegisterFunc(function, address)
	}
	// Left on, the engine takes SIGSEGV from Go, and a nil dereference hangs the process.
	chdb.setSignalHandlersEnabled(0)
	return nil
}

// call passes Go values to a queryFunc.
func (run queryFunc) call(s session, sql string, params clickhouse.Params) result {
	var pins runtime.Pinner
	defer pins.Unpin()
	var names, values []*byte
	var nameLengths, valueLengths []int
	for name, param := range params {
		names, nameLengths = append(names, cString(&pins, name)), append(nameLengths, len(name))
		values, valueLengths = append(values, cString(&pins, param.Text)), append(valueLengths, len(param.Text))
	}
	return run(s, sql, len(sql), format, len(format), names, nameLengths, values, valueLengths, len(params))
}

func cString(pins *runtime.Pinner, text string) *byte {
	first := &append([]byte(text), 0)[0]
	pins.Pin(first)
	return first
}

// bytes is valid until the result is destroyed.
func (r result) bytes() []byte { return unsafe.Slice(chdb.resultBuffer(r), chdb.resultLength(r)) }

func (r result) stats() clickhouse.Stats {
	return clickhouse.Stats{RowsRead: chdb.rowsRead(r), BytesRead: chdb.bytesRead(r)}
}

func (r result) err() error { return parseError(chdb.resultError(r)) }

// The prefix repeats when one exception wraps another. The last is the cause.
var errorPrefix = regexp.MustCompile(`^(?:Code: (\d+)\. DB::\w*Exception: )+`)

func parseError(message string) error {
	if message == "" {
		return nil
	}
	failure := &clickhouse.Error{Message: strings.TrimSpace(message)}
	if match := errorPrefix.FindStringSubmatch(failure.Message); match != nil {
		code, _ := strconv.Atoi(match[1]) // The pattern takes only digits.
		failure.Code, failure.Message = clickhouse.Code(code), failure.Message[len(match[0]):]
	}
	return failure
}
