// Package hits parses how documents are to be sorted and what is wanted of each,
// and words them, for a search and for top_hits alike.
package hits

import (
	"maps"
	"slices"

	"github.com/griddlehq/griddle/internal/api/elastic/dsl"
	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
	"github.com/griddlehq/griddle/internal/store/index/read"
)

// Fetch is an order of documents, and what is wanted of each.
type Fetch struct {
	Order Order

	source    *SourceFilter
	fields    *fields
	highlight *highlighter
	// named are the queries that each hit is tested against.
	named          map[string]query.Any
	anonymous      bool
	version, seqNo bool
	scoredAnyway   bool
}

// TakeFetch reads the options about hits. The parser must have read the query.
func TakeFetch(p *dsl.Parser, options *wire.Options) *Fetch {
	f := &Fetch{
		named: maps.Clone(p.Named),
		Order: TakeOrder(p, options), fields: takeFields(p, options), highlight: takeHighlighter(p, options),
		version: options.Bool("version", false), seqNo: options.Bool("seq_no_primary_term", false), scoredAnyway: options.Bool("track_scores", false),
	}
	// No field is stored apart from the source, so naming some only turns that off.
	storedFields := options.Take("stored_fields")
	stored := wire.Each(options, storedFields, wire.Value.Text)
	f.anonymous = slices.Contains(stored, "_none_")
	f.source = TakeSourceFilter(options, !storedFields.Present() || slices.Contains(stored, "_source"))
	if scripted := wire.Read(options, options.Take("script_fields"), nil, wire.Value.Members); len(scripted) > 0 {
		options.Check(eserr.Unsupported("[script_fields]"))
	}
	if options.Bool("explain", false) {
		options.Check(eserr.Unsupported("[explain], as nothing is scored,"))
	}
	return f
}

// Listing asks for what Output needs. The caller says of which documents.
func (f *Fetch) Listing() read.Listing {
	needsSource := f.source != nil || f.highlight != nil || len(f.fields.fromSource)+len(f.fields.unmapped) > 0 || f.version
	columns := f.fields.columns()
	for _, name := range f.names() {
		columns = append(columns, query.Passing(f.named[name]))
	}
	return read.Listing{Fields: columns, NoSource: !needsSource}
}

func (f *Fetch) names() []string { return slices.Sorted(maps.Keys(f.named)) }

// matched lists the named queries that a hit matches.
func (f *Fetch) matched(hit read.Hit) (matched []string) {
	passes := hit.Values[len(hit.Values)-len(f.named):]
	for i, name := range f.names() {
		if passes[i][0].Int() == 1 {
			matched = append(matched, name)
		}
	}
	return matched
}

// score is every hit's score, which is null if they are sorted.
func (f *Fetch) score() wire.Output {
	byScore := slices.ContainsFunc(f.Order, func(t term) bool { return t.field.Name == scoreName })
	if len(f.Order) > 0 && !byScore && !f.scoredAnyway {
		return nil
	}
	return score
}

// Output words a page of hits. Total is left out if it is nil.
func (f *Fetch) Output(total wire.Output, page []read.Hit) wire.Object {
	var output wire.Object
	if total != nil {
		output = output.With("total", total)
	}
	var best wire.Output
	list := make(wire.Array, len(page))
	for i, hit := range page {
		list[i], best = f.hit(hit), f.score()
	}
	return output.With("max_score", best).With("hits", list)
}

// Total words a count of hits that is told exactly up to a limit.
func Total(count query.Value, limit int64) wire.Output {
	if count.Int() > limit {
		return wire.One("value", wire.Int(limit)).With("relation", wire.String("gte"))
	}
	return wire.One("value", wire.Int(count.Int())).With("relation", wire.String("eq"))
}

func (f *Fetch) hit(hit read.Hit) wire.Object {
	output := wire.One("_index", wire.String(hit.Index))
	if !f.anonymous {
		output = output.With("_id", wire.String(hit.ID))
	}
	if f.version {
		output = output.With("_version", wire.Int(hit.Version))
	}
	if f.seqNo {
		output = output.With("_seq_no", wire.Int(hit.Seq)).With("_primary_term", wire.Int(1))
	}
	output = output.With("_score", f.score())
	if f.source != nil {
		output = output.With("_source", f.source.Apply(hit.Source))
	}
	document := &document{hit: hit, target: f.fields.target}
	if values := f.fields.output(document); len(values) > 0 {
		output = output.With("fields", values)
	}
	if fragments := f.highlight.output(document); len(fragments) > 0 {
		output = output.With("highlight", fragments)
	}
	if len(f.Order) > 0 {
		output = output.With("sort", f.Order.Output(hit.Sort, false))
	}
	if matched := f.matched(hit); len(matched) > 0 {
		output = output.With("matched_queries", wire.Strings(matched))
	}
	return output
}
