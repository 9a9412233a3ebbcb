package client

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// A request is full at either limit. Even with one more event it is well within the server's.
const (
	requestEvents = 20_000
	requestBytes  = 16 << 20
	maxEventBytes = 8 << 20
)

// WriteEvents sends events, one JSON object a line, and returns once they are durable.
func (c *Client) WriteEvents(ctx context.Context, project string, ndjson []byte) (ingest.Receipt, error) {
	var receipt ingest.Receipt
	err := c.exchange(ctx, http.MethodPost, ProjectPath(project, "/events"), "application/x-ndjson", ndjson, &receipt)
	return receipt, err
}

// SendEvents writes any number of events in order, encoding each request while
// the one before is being stored. A rejection's line is the event's place in
// events, from 1. If progress is not nil it gets the receipt so far after each
// request. With an error, the receipt covers the requests that were answered.
func (c *Client) SendEvents(
	ctx context.Context, project string, events iter.Seq[event.Input], progress func(ingest.Receipt),
) (ingest.Receipt, error) {
	return c.sendAll(ctx, ProjectPath(project, "/events"), events, 0, progress)
}

// ImportEvents is SendEvents for a batch of the importer's, in which the server
// names the visitors that have only an address.
func (c *Client) ImportEvents(ctx context.Context, project string, events []event.Input) (ingest.Receipt, error) {
	const usualEventBytes = 512
	return c.sendAll(ctx, ProjectPath(project, "/import"), slices.Values(events), min(len(events)*usualEventBytes, requestBytes), nil)
}

// eventRequest has one line for each event, so the server's line numbers are places.
type eventRequest struct {
	ndjson   []byte
	before   int // events in earlier requests
	events   int
	rejected ingest.Receipt // those too large to send
}

func (r *eventRequest) add(in event.Input) {
	start := len(r.ndjson)
	r.events++
	if r.ndjson = in.AppendJSON(r.ndjson); len(r.ndjson)-start > maxEventBytes {
		r.ndjson = r.ndjson[:start]
		r.rejected.Reject(r.events, fmt.Errorf("the event is larger than %d bytes", event.MaxBytes))
	}
	r.ndjson = append(r.ndjson, '\n')
}

// sendAll starts with a buffer of expectedBytes, as growing one costs more than filling it.
func (c *Client) sendAll(
	ctx context.Context, path string, events iter.Seq[event.Input], expectedBytes int, progress func(ingest.Receipt),
) (total ingest.Receipt, err error) {
	var inFlight errgroup.Group
	send := func(request eventRequest) error {
		if err := inFlight.Wait(); err != nil || request.events == 0 {
			return err
		}
		inFlight.Go(func() error {
			var receipt ingest.Receipt
			if err := c.exchange(ctx, http.MethodPost, path, "application/x-ndjson", request.ndjson, &receipt); err != nil {
				return err
			}
			receipt.Add(request.rejected)
			for i := range receipt.Rejected {
				receipt.Rejected[i].Line += request.before
			}
			if total.Add(receipt); progress != nil {
				progress(total)
			}
			return nil
		})
		return nil
	}

	var request eventRequest
	for in := range events {
		if request.ndjson == nil {
			request.ndjson = make([]byte, 0, expectedBytes)
		}
		if request.add(in); request.events < requestEvents && len(request.ndjson) < requestBytes {
			continue
		}
		if err := send(request); err != nil {
			return total, err
		}
		request, expectedBytes = eventRequest{before: request.before + request.events}, cap(request.ndjson)
	}
	if err = send(request); err == nil {
		err = inFlight.Wait()
	}
	return total, err
}
