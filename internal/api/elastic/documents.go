package elastic

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/hits"
	"github.com/griddlehq/griddle/internal/api/elastic/rest"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/store/index"
	"github.com/griddlehq/griddle/internal/store/index/read"
	"github.com/griddlehq/griddle/internal/store/index/write"
	"github.com/griddlehq/griddle/internal/store/project"
)

// writeParams are taken by every write. There is one shard, and a write is visible once it is answered.
const writeParams = changeParams + "refresh routing require_alias "

func (h *Handler) documentRoutes() []rest.Route {
	const conditional, reading = writeParams + "if_seq_no if_primary_term ", "routing preference realtime refresh " + hits.SourceParams
	writing := func(methods, paths, params string, action write.Action) rest.Route {
		return rest.Route{Methods: methods, Paths: paths, Needs: project.Write, Params: params, MaxBody: maxDataBytes,
			Handle: func(ctx context.Context, r *rest.Request) (rest.Reply, error) { return h.writeOne(ctx, r, action) }}
	}
	return []rest.Route{
		writing("POST", "/{index}/_doc", writeParams+"op_type", write.Add),
		writing("PUT POST", "/{index}/_doc/{id}", conditional+"op_type", write.Put),
		writing("PUT POST", "/{index}/_create/{id}", writeParams, write.Add),
		writing("POST", "/{index}/_update/{id}", conditional+"retry_on_conflict", write.Patch),
		writing("DELETE", "/{index}/_doc/{id}", conditional, write.Remove),
		{Methods: "GET HEAD", Paths: "/{index}/_doc/{id}", Needs: project.Read, Params: reading, Handle: h.getDocument},
		{Methods: "GET HEAD", Paths: "/{index}/_source/{id}", Needs: project.Read, Params: reading, Handle: h.getSource},
		{Methods: "GET POST", Paths: "/_mget /{index}/_mget", Needs: project.Read, Params: reading, Handle: h.getMany},
	}
}

// primaryTerm counts a shard's failovers, of which there are none.
const primaryTerm = 1

// writeOptions reads the parameters that hold for all of a request's operations.
func writeOptions(r *rest.Request) (shared write.Operation, err error) {
	if refresh := r.Params.Get("refresh"); !slices.Contains([]string{"", "true", "false", "wait_for"}, refresh) {
		return shared, eserr.IllegalArgument("unknown value for refresh: [%.100s]", refresh)
	}
	shared.Index, shared.ID = r.Path["index"], r.Path["id"]
	shared.NeedsAlias, err = r.Flag("require_alias", false)
	return shared, err
}

// condition reads if_seq_no and if_primary_term, each of which is negative if it is left out.
func condition(seq, term int64) (*uint64, error) {
	switch {
	case seq < 0 && term < 0:
		return nil, nil
	case seq < 0 || term < 0:
		return nil, eserr.IllegalArgument("[if_seq_no] and [if_primary_term] go together")
	case term != primaryTerm:
		seq = 0 // No document has it.
	}
	return new(uint64(seq)), nil
}

// setBody gives an operation its document, and checks what the caller's key may do.
func setBody(operation *write.Operation, body []byte, caller project.Caller) error {
	switch operation.Action {
	case write.Remove:
		return permit(caller, project.Manage)
	case write.Patch:
		var update struct {
			Doc         json.RawMessage `json:"doc"`
			Upsert      json.RawMessage `json:"upsert"`
			DocAsUpsert bool            `json:"doc_as_upsert"`
			DetectNoop  *bool           `json:"detect_noop"`
		}
		if err := decode(body, &update); err != nil {
			return err
		}
		if update.Doc == nil {
			return eserr.IllegalArgument("an update needs a [doc]")
		}
		operation.Body, operation.Upsert, operation.Rewrite = update.Doc, update.Upsert, update.DetectNoop != nil && !*update.DetectNoop
		if update.DocAsUpsert {
			operation.Upsert = update.Doc
		}
	default:
		operation.Body = body
	}
	return nil
}

func (h *Handler) writeOne(ctx context.Context, r *rest.Request, action write.Action) (rest.Reply, error) {
	operation, optionsErr := writeOptions(r)
	seq, seqErr := r.Number("if_seq_no", -1)
	term, termErr := r.Number("if_primary_term", -1)
	operation.Action = write.Action(cmp.Or(r.Params.Get("op_type"), string(action)))
	if operation.Action != action && operation.Action != write.Put && operation.Action != write.Add {
		return rest.Reply{}, eserr.IllegalArgument("[op_type] must be [create] or [index], not [%.100s]", operation.Action)
	}
	var err error
	operation.IfSeq, err = condition(seq, term)
	if err := cmp.Or(optionsErr, seqErr, termErr, err, setBody(&operation, r.Body, r.Caller)); err != nil {
		return rest.Reply{}, err
	}
	outcomes, err := h.Writer.Write(ctx, r.Caller.Project.ID, []write.Operation{operation})
	if err != nil {
		return rest.Reply{}, err
	}
	body := append(appendOutcome([]byte{'{'}, outcomes[0]), '}')
	return rest.Reply{Status: statusOf(outcomes[0].Result), Body: json.RawMessage(body)}, outcomes[0].Err
}

func statusOf(result write.Result) int {
	switch result {
	case write.Created:
		return http.StatusCreated
	case write.NotFound:
		return http.StatusNotFound
	default:
		return http.StatusOK
	}
}

// showDocument is written by hand, as an encoder would change the source's bytes.
func showDocument(document read.Document, filter *hits.SourceFilter) []byte {
	body := appendNames([]byte{'{'}, document.Index, document.ID)
	if document.Source == nil {
		return append(body, `,"found":false}`...)
	}
	body = append(appendVersion(body, document.Version, document.Seq), `,"found":true`...)
	if filter != nil {
		body = append(append(body, `,"_source":`...), wire.Marshal(filter.Apply(document.Source))...)
	}
	return append(body, '}')
}

// sourceFilter reads a document's own [_source], or else the URL's. It gives nil if no source is wanted.
func sourceFilter(r *rest.Request, own json.RawMessage) (*hits.SourceFilter, error) {
	given := hits.SourceOption(r)
	if own != nil {
		given = wire.One("_source", wire.Raw(own))
	}
	options := wire.From("the request", given).Options()
	return hits.TakeSourceFilter(options, true), options.Close()
}

func (h *Handler) getDocument(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	filter, err := sourceFilter(r, nil)
	if err != nil {
		return rest.Reply{}, err
	}
	document, err := h.Reader.Get(ctx, r.Caller.Project.ID, r.Path["index"], r.Path["id"])
	reply := rest.Reply{Body: json.RawMessage(showDocument(document, filter))}
	if document.Source == nil {
		reply.Status = http.StatusNotFound
	}
	return reply, err
}

func (h *Handler) getSource(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	filter, err := sourceFilter(r, nil)
	if err != nil || filter == nil {
		return rest.Reply{}, cmp.Or(err, error(eserr.IllegalArgument("[_source] cannot be false where only the source is asked for")))
	}
	document, err := h.Reader.Get(ctx, r.Caller.Project.ID, r.Path["index"], r.Path["id"])
	if err == nil && document.Source == nil {
		err = eserr.New(http.StatusNotFound, string(index.NoResource), "document not found [%s]/[%s]", document.Index, document.ID)
	}
	return rest.Reply{Body: wire.Marshal(filter.Apply(document.Source))}, err
}

const maxGets = 1000

func (h *Handler) getMany(ctx context.Context, r *rest.Request) (rest.Reply, error) {
	type wanted struct {
		Index  string          `json:"_index"`
		ID     string          `json:"_id"`
		Source json.RawMessage `json:"_source"`
	}
	var body struct {
		Docs []wanted `json:"docs"`
		IDs  []string `json:"ids"`
	}
	if err := decode(r.Body, &body); err != nil {
		return rest.Reply{}, err
	}
	for _, id := range body.IDs {
		body.Docs = append(body.Docs, wanted{ID: id})
	}
	if len(body.Docs) == 0 || len(body.Docs) > maxGets {
		return rest.Reply{}, eserr.IllegalArgument("[docs] and [ids] must name 1 to %d documents", maxGets)
	}
	reply := []byte(`{"docs":[`)
	for _, doc := range body.Docs {
		if doc.Index = cmp.Or(doc.Index, r.Path["index"]); doc.Index == "" || doc.ID == "" {
			return rest.Reply{}, eserr.IllegalArgument("each document needs an [_index] and an [_id]")
		}
		filter, err := sourceFilter(r, doc.Source)
		if err != nil {
			return rest.Reply{}, err
		}
		if document, err := h.Reader.Get(ctx, r.Caller.Project.ID, doc.Index, doc.ID); err != nil {
			reply = append(appendFailure(appendNames(append(reply, '{'), doc.Index, doc.ID), r.Explain(err)), '}', ',')
		} else {
			reply = append(append(reply, showDocument(document, filter)...), ',')
		}
	}
	return ok(json.RawMessage(append(reply[:len(reply)-1], "]}"...)))
}
