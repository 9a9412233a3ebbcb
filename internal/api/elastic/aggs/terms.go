package aggs

import (
	"strings"

	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/index/mapping"
)

func terms(p *parser, d *definition) aggregation {
	v := p.takeTerms(d.Options)
	answerType := map[query.Kind]string{query.String: "sterms", query.Int: "lterms", query.Float: "dterms"}[v.Field.Kind]
	return p.ranked(d, answerType, []query.Key{v.byValue()}, func(bucket *result.Bucket) {
		bucket.Label, bucket.Members = v.label(bucket.Key[0]), wire.One("key", v.typed.Output(bucket.Key[0]))
		if v.format != nil {
			bucket.Members = bucket.Members.With("key_as_string", wire.String(bucket.Label))
		}
	})
}

const maxKeys = 16

func multiTerms(p *parser, d *definition) aggregation {
	var keys []query.Key
	parts := wire.Each(d.Options, d.Need("terms"), func(item wire.Value) (values, error) {
		options := item.Settings()
		v := p.takeTerms(options)
		keys = append(keys, v.byValue())
		return v, options.Close()
	})
	if len(keys) < 2 || len(keys) > maxKeys {
		d.Malformed("takes 2 to %d [terms]", maxKeys)
	}
	return p.ranked(d, "multi_terms", keys, func(bucket *result.Bucket) {
		key, labels := make(wire.Array, len(parts)), make([]string, len(parts))
		for i, v := range parts {
			key[i], labels[i] = v.natural(bucket.Key[i]), v.label(bucket.Key[i])
		}
		bucket.Label = strings.Join(labels, "|")
		bucket.Members = wire.One("key", key).With("key_as_string", wire.String(bucket.Label))
	})
}

// natural is a value as one part of a key: text if it has a format, but a boolean as such.
func (v values) natural(value query.Value) wire.Output {
	if v.format != nil && v.typed.Class != mapping.Boolean && !value.IsNull() {
		return wire.String(v.label(value))
	}
	return v.typed.Natural(value, v.clock)
}

// takeTerms is takeValues with include and exclude applied.
func (p *parser) takeTerms(options *wire.Options) values {
	v := p.takeValues(options, anyValues)
	include, exclude := v.takeSelection(options, "include"), v.takeSelection(options, "exclude")
	if include != nil {
		v.Operand = v.Where(include)
	}
	if exclude != nil {
		v.Operand = v.Where(func(term query.Field) query.Filter { return query.Not{Filter: exclude(term)} })
	}
	return v
}

// takeSelection reads a list of terms, a regular expression or a partition.
func (v values) takeSelection(options *wire.Options, name string) func(query.Field) query.Filter {
	switch given := options.Take(name); {
	case !given.Present():
		return nil
	case given.IsArray():
		var listed []query.Value
		for _, value := range wire.Each(options, given, v.read) {
			if value.Kind() == v.Field.Kind {
				listed = append(listed, value)
			}
		}
		return func(term query.Field) query.Filter { return query.In{Field: term, Values: listed} }
	case given.IsObject() && name == "include":
		settings := given.Settings()
		part, parts := settings.Int("partition", -1, 0), settings.Int("num_partitions", 0, 1)
		if part < 0 || part >= parts {
			settings.Malformed("needs a [partition] below its [num_partitions]")
		}
		options.Check(settings.Close())
		return func(term query.Field) query.Filter { return query.Share{Field: term, Part: part, Parts: parts} }
	default:
		pattern, err := dsl.Regexp(wire.Read(options, given, "", wire.Value.Text), "ALL", false)
		if v.typed.Class != mapping.Keyword {
			err = dsl.Illegal("[%s] takes a regular expression only on a keyword field; list the values of [%s]", name, v.typed.Name)
		}
		if !options.Check(err) {
			return nil
		}
		return func(term query.Field) query.Filter { return query.Matches{Field: term, Pattern: pattern.String()} }
	}
}
