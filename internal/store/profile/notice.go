package profile

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/store/event"
)

// takeNotices is an event.Listener. An update that would take a profile past its
// limits is dropped, and its event is stored all the same.
func (s *Store) takeNotices(ctx context.Context, projectID uint64, notices []event.Notice) error {
	var updates []Update
	for i := range notices {
		if update, changes := updateOf(&notices[i]); changes {
			updates = append(updates, update)
		}
	}
	_, err := s.Write(ctx, projectID, updates)
	return err
}

// updateOf reads an event as PostHog's SDKs write it.
func updateOf(notice *event.Notice) (u Update, changes bool) {
	properties := members(gjson.Parse(notice.Properties))
	if properties.Get("$process_person_profile").Text() == "false" {
		return u, false
	}
	parsed := func(name string) gjson.Result { return gjson.Parse(string(properties.Get(name))) }
	u = Update{ID: notice.DistinctID, Set: members(parsed(event.SetProperty)), SetOnce: members(parsed(event.SetOnceProperty))}

	// Some SDKs send the names to unset as an object's.
	u.Unset = texts(parsed(event.UnsetProperty))
	for _, member := range members(parsed(event.UnsetProperty)) {
		u.Unset = append(u.Unset, member.Name)
	}

	u.Public, u.notice = notice.FromAnyone, notice
	switch notice.Event {
	case event.Identify:
		u.Identifies, u.Alias = true, properties.Get("$anon_distinct_id").Text()
	case event.CreateAlias:
		u.Identifies, u.Alias, u.signedOut = true, properties.Get("alias").Text(), properties.Get("$is_identified").Text() == "false"
	case event.MergeDangerously:
		if !properties.Get(event.PublicProperty).IsTrue() {
			u.Identifies, u.Alias, u.Force = true, properties.Get("alias").Text(), true
		}
	}
	if properties.Get(event.MergeRefusedProperty).IsTrue() {
		u.Alias = ""
	}
	return u, u.Identifies || len(u.Set)+len(u.SetOnce)+len(u.Unset) > 0
}
