package profile

import (
	"context"
	"encoding/json"
	"time"

	"github.com/griddlehq/griddle/internal/base/calendar"
)

// Profile is a person as they are now.
type Profile struct {
	ID         string          `json:"id"`
	Properties json.RawMessage `json:"properties"`
	Version    uint64          `json:"version" doc:"Rises with each change. It is 0 for an id that has events and no profile."`
	FirstSeen  *time.Time      `json:"first_seen" doc:"The time of the first event of any of the person's ids, or null."`
	LastSeen   *time.Time      `json:"last_seen"`
	Aliases    []string        `json:"aliases" nullable:"false" doc:"The person's other ids."`
}

// IDs lists the distinct ids of the person's events.
func (p Profile) IDs() []string { return append([]string{p.ID}, p.Aliases...) }

// Seen holds all of the person's events. It is empty if there are none.
func (p Profile) Seen() calendar.Window {
	if p.FirstSeen == nil {
		return calendar.Window{}
	}
	return calendar.Window{From: *p.FirstSeen, To: p.LastSeen.Add(time.Millisecond)}
}

// Get finds the person of an id or an alias.
func (s *Store) Get(ctx context.Context, projectID uint64, id string) (Profile, Cost, error) {
	r := s.reader(projectID, "get")
	loaded, err := r.load(ctx, []string{id})
	if err != nil {
		return Profile{}, r.cost, err
	}
	person := loaded.personOf(id)
	if person.erasing {
		return Profile{}, r.cost, ErrNotFound
	}
	described, err := r.describe(ctx, []*record{person})
	if err != nil {
		return Profile{}, r.cost, err
	}
	if !person.exists && described[0].FirstSeen == nil {
		return Profile{}, r.cost, ErrNotFound
	}
	return described[0], r.cost, nil
}

// describe adds to persons when they were seen.
func (r *reader) describe(ctx context.Context, persons []*record) ([]Profile, error) {
	var ids []string
	for _, person := range persons {
		ids = append(ids, person.ids()...)
	}
	sightings, err := r.sightings(ctx, ids)
	if err != nil {
		return nil, err
	}
	profiles := make([]Profile, len(persons))
	for i, person := range persons {
		profiles[i] = Profile{ID: person.id, Properties: person.properties.sorted().AppendJSON(nil), Version: person.version, Aliases: person.ids()[1:]}
		var seen sighting
		for _, id := range person.ids() {
			seen = seen.with(sightings[id])
		}
		if seen != (sighting{}) {
			profiles[i].FirstSeen, profiles[i].LastSeen = new(time.UnixMilli(seen.first).UTC()), new(time.UnixMilli(seen.last).UTC())
		}
	}
	return profiles, nil
}
