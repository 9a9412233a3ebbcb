package elastic

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/rest"
	"github.com/griddlehq/griddle/internal/store/index/write"
	"github.com/griddlehq/griddle/internal/store/project"
)

// maxBulkItems bounds the reply, which is larger than a body of tiny documents.
const maxBulkItems = 200_000

func (h *Handler) bulkRoutes() []rest.Route {
	return []rest.Route{{Methods: "POST PUT", Paths: "/_bulk /{index}/_bulk", Needs: project.Write, Params: writeParams, MaxBody: maxDataBytes, Handle: h.bulk}}
}

// bulkItem is one action of a bulk body. One that is refused already goes no further.
type bulkItem struct {
	write.Operation
	refusal error
}

func (h *Handler) bulk(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	started := time.Now()
	items, err := parseBulk(r)
	if err != nil {
		return rest.Reply{}, err
	}
	operations := make([]write.Operation, 0, len(items))
	for _, item := range items {
		if item.refusal == nil {
			operations = append(operations, item.Operation)
		}
	}
	outcomes, err := h.Writer.Write(ctx, r.Caller.Project.ID, operations)
	if err != nil {
		return rest.Reply{}, err
	}

	failed := len(operations) < len(items) || slices.ContainsFunc(outcomes, func(outcome write.Outcome) bool { return outcome.Err != nil })
	const usualItemBytes = 256
	reply := fmt.Appendf(make([]byte, 0, usualItemBytes*len(items)), `{"errors":%t,"took":%d,"items":[`, failed, time.Since(started).Milliseconds())
	for _, item := range items {
		outcome := write.Outcome{Index: item.Index, ID: item.ID, Err: item.refusal}
		if item.refusal == nil {
			outcome, outcomes = outcomes[0], outcomes[1:]
		}
		reply = append(append(append(reply, `{"`...), item.Action...), `":{`...)
		status := statusOf(outcome.Result)
		if outcome.Err != nil {
			failure := r.Explain(outcome.Err)
			reply, status = appendFailure(appendNames(reply, outcome.Index, outcome.ID), failure), failure.Status
		} else {
			reply = appendOutcome(reply, outcome)
		}
		reply = append(strconv.AppendInt(append(reply, `,"status":`...), int64(status), 10), "}},"...)
	}
	return ok(json.RawMessage(append(reply[:len(reply)-1], "]}"...)))
}

// parseBulk refuses the whole body for a bad action line, after which no line's meaning is sure.
func parseBulk(r *rest.Request) (items []bulkItem, err error) {
	shared, err := writeOptions(r)
	if err != nil {
		return nil, err
	}
	body, number := bytes.TrimPrefix(r.Body, []byte("\uFEFF")), 0
	nextLine := func() (line []byte) {
		line, body, _ = bytes.Cut(body, []byte("\n"))
		number++
		return bytes.TrimSpace(line)
	}
	var lastLine []byte
	var operation write.Operation
	for len(body) > 0 {
		line := nextLine()
		if len(line) == 0 {
			continue
		}
		if len(items) == maxBulkItems {
			return nil, eserr.IllegalArgument("a bulk request may have at most %d actions", maxBulkItems)
		}
		// A shipper repeats one action line.
		if !bytes.Equal(line, lastLine) {
			if operation, err = parseAction(line, shared); err != nil {
				return nil, eserr.IllegalArgument("malformed action/metadata line [%d]: %v", number, err)
			}
			lastLine = line
		}
		item := bulkItem{Operation: operation}
		var document []byte
		if item.Action != write.Remove {
			if len(body) == 0 {
				return nil, eserr.IllegalArgument("the action on line [%d] has no document after it", number)
			}
			document = nextLine()
		}
		item.refusal = setBody(&item.Operation, document, r.Caller)
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, eserr.IllegalArgument("the bulk request has no actions")
	}
	return items, nil
}

func parseAction(line []byte, operation write.Operation) (_ write.Operation, err error) {
	var metadata gjson.Result
	members := 0
	if json.Valid(line) && utf8.Valid(line) {
		gjson.ParseBytes(line).ForEach(func(action, value gjson.Result) bool {
			operation.Action, metadata, members = write.Action(action.Str), value, members+1
			return true
		})
	}
	if members != 1 || !metadata.IsObject() || !slices.Contains([]write.Action{write.Put, write.Add, write.Patch, write.Remove}, operation.Action) {
		return operation, fmt.Errorf("expected an object with one of [create], [delete], [index] or [update], but found [%.100s]", line)
	}
	seq, term := int64(-1), int64(-1)
	metadata.ForEach(func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case value.Type == gjson.Null:
		case value.Type == gjson.JSON && len(value.Map()) == 0 && name == "dynamic_templates":
		case value.Type == gjson.JSON:
			err = fmt.Errorf("[%.100s] with an object or an array is not supported by Griddle", name)
		case name == "_index":
			operation.Index = value.String()
		case name == "_id":
			if operation.ID = value.String(); operation.ID == "" {
				err = errors.New("if _id is specified it must not be empty")
			}
		case name == "if_seq_no":
			seq = value.Int()
		case name == "if_primary_term":
			term = value.Int()
		case name == "require_alias":
			operation.NeedsAlias = value.Bool()
		case name == "routing", name == "retry_on_conflict", name == "_type" && value.Str == "_doc":
		default:
			err = fmt.Errorf("the parameter [%.100s] is not supported by Griddle", name)
		}
		return err == nil
	})
	if err == nil && operation.Index == "" {
		err = errors.New("no index is named, here or in the path")
	}
	var conditionErr error
	operation.IfSeq, conditionErr = condition(seq, term)
	return operation, cmp.Or(err, conditionErr)
}
