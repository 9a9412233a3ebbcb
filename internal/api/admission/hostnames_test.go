package admission

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/griddlehq/griddle/internal/store/project"
)

func TestRefusedHostnames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Limits{}, nil, nil, nil)
		shop := project.Project{ID: 1, Settings: project.Settings{AllowedHostnames: []string{"shop.test"}}}
		want := func(want string) {
			t.Helper()
			var got []string
			for _, refused := range c.RefusedHostnames(shop) {
				got = append(got, fmt.Sprint(refused.Hostname, "=", refused.Count))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		c.NoteRefusedHostname(2, "other.test")
		want("")
		for _, hostname := range []string{"A.test", "b.test", "a.test", "", strings.Repeat("x", maxHostnameBytes+1)} {
			c.NoteRefusedHostname(shop.ID, hostname)
		}
		want("a.test=2 b.test=1")

		time.Sleep(refusalsKeptFor)
		c.NoteRefusedHostname(shop.ID, "c.test")
		shop.Settings.AllowedHostnames = []string{"b.test"}
		want("c.test=1 a.test=2")
		time.Sleep(time.Second)
		want("c.test=1")

		for n := range 2 * maxRefusedHostnames {
			c.NoteRefusedHostname(shop.ID, fmt.Sprint(n))
		}
		if got := c.RefusedHostnames(shop); len(got) != maxRefusedHostnames || got[0].Hostname != "39" || got[19].Hostname != "20" {
			t.Errorf("want the latest %d, got %v", maxRefusedHostnames, got)
		}
	})
}
