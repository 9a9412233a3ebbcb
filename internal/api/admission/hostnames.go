package admission

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/griddlehq/griddle/internal/store/project"
)

const (
	// Anyone can claim a hostname, so a project keeps only the latest few.
	maxRefusedHostnames = 20
	refusalsKeptFor     = 24 * time.Hour
	maxHostnameBytes    = 253
)

// RefusedHostname is a site that sent events which a project's allowed_hostnames kept out.
type RefusedHostname struct {
	Hostname string    `json:"hostname"`
	Count    int64     `json:"count" doc:"How many times it was refused."`
	LastTime time.Time `json:"last_time"`
}

// refusedHostnames are one project's, the latest first.
type refusedHostnames struct {
	mutex sync.Mutex
	list  []RefusedHostname
}

// NoteRefusedHostname counts one refusal, so that the project's owner can see why nothing arrives.
func (c *Control) NoteRefusedHostname(projectID uint64, hostname string) {
	if hostname == "" || len(hostname) > maxHostnameBytes {
		return
	}
	refused, _ := c.hostnames.ComputeIfAbsent(projectID, func() (*refusedHostnames, bool) { return &refusedHostnames{}, false })
	refused.mutex.Lock()
	defer refused.mutex.Unlock()
	// The name may share the memory of a whole request.
	latest := RefusedHostname{Hostname: strings.Clone(strings.ToLower(hostname)), Count: 1, LastTime: time.Now().UTC().Truncate(time.Second)}
	if at := slices.IndexFunc(refused.list, func(known RefusedHostname) bool { return known.Hostname == latest.Hostname }); at >= 0 {
		latest.Count += refused.list[at].Count
		refused.list = slices.Delete(refused.list, at, at+1)
	}
	refused.list = slices.Insert(refused.list[:min(len(refused.list), maxRefusedHostnames-1)], 0, latest)
}

// RefusedHostnames lists those that were refused lately and still would be, the latest first.
func (c *Control) RefusedHostnames(p project.Project) []RefusedHostname {
	refused, found := c.hostnames.GetIfPresent(p.ID)
	if !found {
		return nil
	}
	refused.mutex.Lock()
	defer refused.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(refused.list), func(one RefusedHostname) bool {
		return time.Since(one.LastTime) > refusalsKeptFor || p.Settings.AllowsHost(one.Hostname)
	})
}
