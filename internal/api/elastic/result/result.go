// Package result is the tree of answers to a search's aggregations. Pipelines
// read it and add to it, and it writes itself as the reply.
package result

import (
	"slices"

	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
)

// Aggregation is the answer to one aggregation: numbers, one bucket or a list of them.
type Aggregation struct {
	Name string
	// Type goes before the name with typed_keys.
	Type string
	// Meta is the request's own, and may be empty.
	Meta wire.Raw
	// Members are written before any buckets.
	Members wire.Object
	// Numbers are what a path can end in, NaN for those that are null. A path that names none means "value".
	Numbers map[string]float64
	Single  *Bucket
	List    *List
}

// List is the buckets of an aggregation that has any number.
type List struct {
	Buckets []*Bucket
	// Keyed writes them as an object, each under its Label.
	Keyed bool
}

// Bucket is some documents, and the answers about them.
type Bucket struct {
	// Key orders the bucket among its siblings, and Label names it.
	Key   []query.Value
	Label string
	// Members are written before the count.
	Members      wire.Object
	Count        int64
	Aggregations []*Aggregation
}

// Find gives the answer of that name, or nil.
func (b *Bucket) Find(name string) *Aggregation {
	at := slices.IndexFunc(b.Aggregations, func(aggregation *Aggregation) bool { return aggregation.Name == name })
	if at < 0 {
		return nil
	}
	return b.Aggregations[at]
}

// Output adds the bucket's answers to an object.
func (b *Bucket) Output(object wire.Object, typedKeys bool) wire.Object {
	for _, aggregation := range b.Aggregations {
		name := aggregation.Name
		if typedKeys {
			name = aggregation.Type + "#" + name
		}
		object = object.With(name, aggregation.output(typedKeys))
	}
	return object
}

func (b *Bucket) whole(before wire.Object, typedKeys bool) wire.Object {
	return b.Output(slices.Concat(before, b.Members, wire.One("doc_count", wire.Int(b.Count))), typedKeys)
}

func (a *Aggregation) output(typedKeys bool) wire.Object {
	object := slices.Clip(a.Members)
	if a.Meta != "" {
		object = append(wire.One("meta", a.Meta), object...)
	}
	switch {
	case a.Single != nil:
		return a.Single.whole(object, typedKeys)
	case a.List == nil:
		return object
	case a.List.Keyed:
		var buckets wire.Object
		for _, bucket := range a.List.Buckets {
			buckets = buckets.With(bucket.Label, bucket.whole(nil, typedKeys))
		}
		return object.With("buckets", buckets)
	}
	buckets := make(wire.Array, len(a.List.Buckets))
	for i, bucket := range a.List.Buckets {
		buckets[i] = bucket.whole(nil, typedKeys)
	}
	return object.With("buckets", buckets)
}
