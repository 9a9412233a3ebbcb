package event

import (
	"context"
	"slices"

	"github.com/griddlehq/griddle/internal/ingest"
)

// PublicProperty is true on a stored notice that anyone may have sent. It goes
// with an export, so that importing with the write key gives the event no more rights.
const PublicProperty = "$sent_with_capture_key"

// MarkPublic sets Public, and PublicProperty if the event says something about a person.
func (in *Input) MarkPublic() {
	in.Public = true
	if in.Event == Identify || in.Event == CreateAlias || in.Event == MergeDangerously || slices.ContainsFunc(in.Properties, updatesProfile) {
		others := slices.DeleteFunc(slices.Clone(in.Properties), func(p Property) bool { return p.Name == PublicProperty })
		in.Properties = append(others, Property{PublicProperty, Bool(true)})
	}
}

func updatesProfile(p Property) bool {
	return p.Name == SetProperty || p.Name == SetOnceProperty || p.Name == UnsetProperty
}

// WritePublicItems is WriteItems for a request with the capture key.
func (s *Store) WritePublicItems(ctx context.Context, projectID uint64, items []ingest.Item) (ingest.Receipt, error) {
	return s.write(ctx, projectID, ingest.Decoded(items, func(text string) (Input, error) {
		in, err := Decode(text)
		in.MarkPublic()
		return in, err
	}))
}
