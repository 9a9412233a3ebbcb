// Package memo is the type of a field that holds an in-memory cache.
package memo

import (
	"context"

	"github.com/maypok86/otter/v2"
)

// Cache is what Griddle uses of *otter.Cache. Keep that type out of fields: every package
// that can reach such a field compiles all of otter again for its key and value.
type Cache[K comparable, V any] interface {
	Get(ctx context.Context, key K, loader otter.Loader[K, V]) (V, error)
	GetIfPresent(key K) (value V, found bool)
	ComputeIfAbsent(key K, compute func() (value V, cancel bool)) (value V, present bool)
	Set(key K, value V) (kept V, isNew bool)
	SetIfAbsent(key K, value V) (kept V, isNew bool)
	Invalidate(key K) (value V, found bool)
	InvalidateAll()
}
