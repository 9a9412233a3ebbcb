package event

import "context"

// The events and properties that say something about a person.
const (
	Identify         = "$identify"
	CreateAlias      = "$create_alias"
	MergeDangerously = "$merge_dangerously"

	SetProperty     = "$set"
	SetOnceProperty = "$set_once"
	UnsetProperty   = "$unset"
)

// Notice is an event that has one of those names or properties.
type Notice struct {
	Event, DistinctID string
	// Properties is a JSON object.
	Properties string
	// Public is as in Input.
	Public bool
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
	var notices []Notice
	for _, r := range rows {
		if r.isNotice {
			notices = append(notices, Notice{r.event, r.distinctID, r.properties, r.public})
		}
	}
	if len(notices) == 0 || s.listener == nil {
		return nil
	}
	return s.listener(ctx, projectID, notices)
}
