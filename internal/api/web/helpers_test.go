package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/griddlehq/griddle/internal/engine/ladder"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

// at is an event so long after firstDay. Its visitor has one session a day.
func at(after time.Duration, visitor, name, page string, properties object) object {
	return object{
		"event": name, "timestamp": firstDay.Add(after).Format(time.RFC3339Nano), "distinct_id": visitor,
		"session_id": "of-" + visitor, "properties": with(object{"$current_url": "https://shop.example" + page}, properties),
	}
}

func view(after time.Duration, visitor, page string) object {
	return at(after, visitor, "$pageview", page, nil)
}

func store(p *apptest.Project, events ...object) {
	p.Call(http.MethodPost, "/events", events).Want(http.StatusOK, fmt.Sprintf(`"accepted":%d`, len(events)))
}

var firstWeek = object{"from": "2026-03-27", "to": "2026-04-03"}

// ask gives a tile's reply without its meta, and the meta.
func ask(p *apptest.Project, tile string, request object) (object, ladder.Meta) {
	var reply object
	p.Call(http.MethodPost, "/web/"+tile, request).Decode(&reply)
	meta := asJSON[ladder.Meta](reply["meta"])
	delete(reply, "meta")
	return reply, meta
}

// expect holds the members that want has against a tile's reply over the first week.
func expect(t *testing.T, p *apptest.Project, tile string, request object, want string) {
	t.Helper()
	got, _ := ask(p, tile, with(firstWeek, request))
	var wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wanted, narrowed(got, wanted), nearly); diff != "" {
		t.Errorf("%s %v (-want +got):\n%s", tile, request, diff)
	}
}

func narrowed(got, like any) any {
	switch like := like.(type) {
	case object:
		if members, ok := got.(object); ok {
			kept := object{}
			for name := range like {
				if value, present := members[name]; present {
					kept[name] = narrowed(value, like[name])
				}
			}
			return kept
		}
	case []any:
		if items, ok := got.([]any); ok && len(items) == len(like) {
			kept := make([]any, len(items))
			for i := range items {
				kept[i] = narrowed(items[i], like[i])
			}
			return kept
		}
	}
	return got
}
