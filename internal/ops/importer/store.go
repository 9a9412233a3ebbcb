package importer

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/store/event"
	"github.com/griddlehq/griddle/internal/store/ingest"
)

// formerProperty holds the event that a row is by its literal reading, if that
// is another one. A project may hold the row under that identity. It is never stored.
const formerProperty = "$former_identity"

func formerPropertyOf(literal event.Input) event.Property {
	address := literal.Properties.Get(addressProperty)
	literal.SessionID, literal.Properties = "", nil
	if literal.DistinctID == "" {
		literal.Properties.Set(addressProperty, address)
	}
	return event.Property{Name: formerProperty, Value: event.Value(literal.AppendJSON(nil))}
}

// Store is the server's half of an import. It anonymizes the events, and writes
// those that the project does not hold under their former identity. It changes events.
func Store(ctx context.Context, store *event.Store, projectID uint64, salt []byte, events []event.Input) (ingest.Receipt, error) {
	formers, places := takeFormers(events)
	Anonymize(salt, formers)
	Anonymize(salt, events)
	held, err := store.Holds(ctx, projectID, formers)
	if err != nil {
		return ingest.Receipt{}, err
	}
	if !slices.Contains(held, true) {
		return store.Write(ctx, projectID, events)
	}
	stored := make([]bool, len(events))
	for i, place := range places {
		stored[place] = held[i]
	}
	var (
		fresh []event.Input
		lines []int
	)
	for i, in := range events {
		if !stored[i] {
			fresh, lines = append(fresh, in), append(lines, i+1)
		}
	}
	receipt, err := store.Write(ctx, projectID, fresh)
	for i, rejection := range receipt.Rejected {
		receipt.Rejected[i].Line = lines[rejection.Line-1]
	}
	receipt.Duplicates += len(events) - len(fresh)
	return receipt, err
}

// takeFormers removes the events' former identities, and returns them with the events' places.
func takeFormers(events []event.Input) (formers []event.Input, places []int) {
	for i := range events {
		value := events[i].Properties.Get(formerProperty)
		if value == "" {
			continue
		}
		events[i].Properties.Delete(formerProperty)
		if former, err := event.Decode(string(value)); err == nil && former.ID != "" {
			formers, places = append(formers, former), append(places, i)
		}
	}
	return formers, places
}
