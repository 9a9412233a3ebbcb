package index

import (
	"sync"
	"sync/atomic"
)

// holder has a project's present catalog, and knows who reads the earlier ones.
type holder struct {
	mutex sync.Mutex
	// catalog is nil until it is loaded, and after a write whose outcome is unknown.
	catalog *Catalog
	readers *sync.WaitGroup
	// published is closed when the catalog is next replaced.
	published chan struct{}
	// known is the version up to which each entry is in the catalog, or on its way there from this server.
	known atomic.Uint64

	// clock is the last number that was handed out. Only the lane uses it.
	clock uint64
}

func newHolder() *holder { return &holder{readers: &sync.WaitGroup{}, published: make(chan struct{})} }

func (h *holder) present() *Catalog {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.catalog
}

// publish shows a catalog that holds the entries up to a version. Without a catalog, nothing is known.
func (h *holder) publish(catalog *Catalog, version uint64) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.catalog = catalog; catalog == nil {
		h.known.Store(0)
		return
	}
	h.known.Store(max(h.known.Load(), version))
	close(h.published)
	h.published = make(chan struct{})
}

// lend gives the catalog if it has reached a version, and else a way to wait for the next.
func (h *holder) lend(version uint64) (catalog *Catalog, done func(), published <-chan struct{}) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.catalog == nil || h.known.Load() < version {
		return nil, nil, h.published
	}
	h.readers.Add(1)
	return h.catalog, sync.OnceFunc(h.readers.Done), nil
}

// awaitReaders returns once nobody reads a catalog that was published before the call.
func (h *holder) awaitReaders() {
	h.mutex.Lock()
	earlier := h.readers
	h.readers = &sync.WaitGroup{}
	h.mutex.Unlock()
	earlier.Wait()
}
