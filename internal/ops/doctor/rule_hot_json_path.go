package doctor

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// hotRuns is how many statements, or runs of one, make a key hot.
const hotRuns = 3

// hotKey is a key of a column, however it is extracted.
type hotKey struct {
	table  *table
	column *column
	path   string
}

type keyUse struct {
	scope      *scope
	extraction *node
}

// hotJSONPath finds a key that is often parsed out of a wide column, all of which is read each time.
func hotJSONPath(e *exam) (faults []fault) {
	uses := map[hotKey][]keyUse{}
	var keys []hotKey
	for _, q := range e.queries {
		for _, s := range filtered(q.scopes, (*scope).seesNewColumns) {
			for _, expression := range s.needed() {
				for n := range expression.Own() {
					if key, extraction := hotKeyOf(s, n); extraction != nil {
						if uses[key] == nil {
							keys = append(keys, key)
						}
						uses[key] = append(uses[key], keyUse{s, extraction})
					}
				}
			}
		}
	}
	for _, key := range keys {
		found := fault{table: key.table, saving: unmeasured}
		var runs uint64
		for _, use := range uses[key] {
			if q := use.scope.query; !slices.Contains(found.queries, q) {
				found.queries, runs = append(found.queries, q), runs+max(q.cost.Runs, 1)
			}
		}
		bytes := 0.0
		if runs >= hotRuns {
			bytes = e.width(key.table, key.column)
		}
		if runs < hotRuns || bytes > 0 && bytes < wideBytes {
			continue
		}
		first := uses[key][0]
		found.evidence = fmt.Sprintf("%s is computed %s, and all of %s is read each time.", first.extraction, counted(runs, "time"), key.column)
		if bytes > 0 {
			found.saving = 1 - wideBytes/4/bytes
			found.evidence += fmt.Sprintf(" A value has %s on average.", humanize.IBytes(uint64(bytes)))
		}
		found.fix = storeKey(key, first)
		faults = append(faults, found)
	}
	return faults
}

// hotKeyOf returns the extraction with its parameters filled in, or nil if n is none.
func hotKeyOf(s *scope, n *node) (hotKey, *node) {
	c := s.table.columnOf(n.Arg(0))
	hasKeys := c.isText()
	if n.Is("arrayElement") {
		hasKeys = c.is("Map")
	}
	if !n.IsExtraction() || !hasKeys {
		return hotKey{}, nil
	}
	extraction := plain(n).Replace(func(part *node) *node {
		if text, ok := s.query.value(part); ok && part.Of(sqlparse.Param) {
			return sqlparse.Text(text)
		}
		return nil
	})
	path := extraction.Args[1:]
	if slices.ContainsFunc(path, func(step *node) bool { return !step.Of(sqlparse.Literal) }) {
		return hotKey{}, nil
	}
	if n.Is("JSONExtract") {
		path = path[:len(path)-1] // The last is the type.
	}
	if len(path) == 0 || extractedType(s.table, extraction) == nil {
		return hotKey{}, nil
	}
	return hotKey{s.table, c, sqlparse.List(path...).SQL()}, extraction
}

func storeKey(key hotKey, use keyUse) fix {
	s := use.scope
	stored, steps := materialize(key.table, key.column.name+" "+key.path, extractedType(key.table, use.extraction), use.extraction)
	if s.joined {
		stored = sqlparse.ColumnOf(s.qualifier, stored.Name)
	}
	selection := s.replacing(func(n *node) *node {
		if _, extraction := hotKeyOf(s, n); extraction.Key() == use.extraction.Key() {
			return stored
		}
		return nil
	})
	if len(steps) == 0 {
		return statements("The table already stores it. Name that column in each query, as here.", s.rewritten(selection))
	}
	return statements("Store the key, and name its column in each query, as here.", append(steps, s.rewritten(selection))...)
}
