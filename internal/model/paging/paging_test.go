package paging_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/griddlehq/griddle/internal/model/paging"
)

type place struct {
	Millis int64
	Tie    uint64
}

// walk lists the rows page by page, as a caller would.
func walk[Key comparable](t *testing.T, rows []Key, limit, wantPages int) {
	t.Helper()
	var listed []Key
	pages := 0
	for cursor := new(""); cursor != nil; pages++ {
		pager, err := paging.New[Key](limit, *cursor)
		if err != nil {
			t.Fatal(err)
		}
		rest := rows
		if pager.Resumed {
			rest = rows[slices.Index(rows, pager.After)+1:]
		}
		var page []Key
		if page, cursor = paging.Cut(pager, rest[:min(len(rest), pager.Fetch())], func(row Key) Key { return row }); page == nil {
			t.Error("a page is nil, which JSON gives as null")
		}
		listed = append(listed, page...)
	}
	if !slices.Equal(listed, rows) || pages != wantPages {
		t.Errorf("by %d: got %v in %d pages, want %v in %d", limit, listed, pages, rows, wantPages)
	}
}

func TestPagesHoldEachRowOnce(t *testing.T) {
	walk[string](t, nil, 2, 1)
	walk(t, []string{"", "a", "id:", "é"}, 1, 4)
	walk(t, []string{"a", "b", "c", "d"}, 2, 2)
	walk(t, []place{{-1, 0}, {0, 0}, {0, 1 << 63}}, 2, 2)
}

func TestAnotherListsCursorIsRefused(t *testing.T) {
	_, ofName := paging.Cut(paging.Pager[string]{Limit: 1}, []string{"a", "b"}, func(name string) string { return name })
	_, ofPlace := paging.Cut(paging.Pager[place]{Limit: 1}, []place{{}, {}}, func(at place) place { return at })
	for _, cursor := range []string{"!", *ofName, *ofPlace + "AAAA", (*ofPlace)[4:]} {
		if _, err := paging.New[place](1, cursor); !errors.Is(err, paging.ErrCursor) {
			t.Errorf("%q as a place gave %v", cursor, err)
		}
	}
	for _, cursor := range []string{"!", *ofPlace} {
		if _, err := paging.New[string](1, cursor); !errors.Is(err, paging.ErrCursor) {
			t.Errorf("%q as a name gave %v", cursor, err)
		}
	}
}
