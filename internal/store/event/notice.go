package event

import (
	"context"
	"slices"
	"sync"
)

// The events and properties that say something about a person.
const (
	Identify         = "$identify"
	CreateAlias      = "$create_alias"
	MergeDangerously = "$merge_dangerously"

	SetProperty     = "$set"
	SetOnceProperty = "$set_once"
	UnsetProperty   = "$unset"

	// MergeRefusedProperty is true on a stored notice that was denied its merge. An export is in
	// order of time and not of arrival, so without it a backdated notice would merge on import.
	MergeRefusedProperty = "$merge_refused"
)

// Notice is an event that has one of those names or properties.
type Notice struct {
	Event, DistinctID string
	// Properties is a JSON object.
	Properties string
	// FromAnyone says that it came with the capture key, or from a browser's or an app's SDK.
	FromAnyone bool
	// FollowsWriteKey reports whether the write key sent an earlier event of this commit for the id.
	FollowsWriteKey func(distinctID string) bool

	// MergeRefused is for the Listener to set.
	MergeRefused bool
}

// Listener durably takes in one commit's notices, which are in order and hold no
// duplicate. It runs before their events are stored, and its error fails the commit.
type Listener func(ctx context.Context, projectID uint64, notices []Notice) error

// Notify sets the Listener. It comes before the first write.
func (s *Store) Notify(listener Listener) { s.listener = listener }

func isNotice(s *sent, r *row) bool {
	return r.event == Identify || r.event == CreateAlias || r.event == MergeDangerously ||
		s.value(sentSet) != "" || s.value(sentSetOnce) != "" || s.value(sentUnset) != ""
}

func (s *Store) notify(ctx context.Context, projectID uint64, rows []*row) error {
	var (
		notices []Notice
		noticed []*row
	)
	firsts := sync.OnceValue(func() map[string]int { return firstsOfWriteKey(rows) })
	for i, r := range rows {
		if !r.isNotice {
			continue
		}
		noticed = append(noticed, r)
		notices = append(notices, Notice{
			Event: r.event, DistinctID: r.distinctID, Properties: r.properties, FromAnyone: r.fromAnyone,
			FollowsWriteKey: func(distinctID string) bool {
				first, found := firsts()[distinctID]
				return found && first < i
			},
		})
	}
	if len(notices) == 0 || s.listener == nil {
		return nil
	}
	if err := s.listener(ctx, projectID, notices); err != nil {
		return err
	}
	for i, r := range noticed {
		if notices[i].MergeRefused {
			// The object names the id to merge, so it is not empty.
			r.properties = `{"` + MergeRefusedProperty + `":true,` + r.properties[1:]
		}
	}
	return nil
}

// firstsOfWriteKey gives the place of each id's first row that is not from anyone.
func firstsOfWriteKey(rows []*row) map[string]int {
	firsts := map[string]int{}
	for i, r := range slices.Backward(rows) {
		if !r.fromAnyone {
			firsts[r.distinctID] = i
		}
	}
	return firsts
}
