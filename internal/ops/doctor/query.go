package doctor

import (
	"maps"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// Limits on what a statement's views and aliases may expand to, as each can double the last.
const (
	maxInlinedViews    = 64
	maxAliasExpansions = 64
)

// query is one statement of the workload.
type query struct {
	written *node
	// root is written with its views put in, and flattened. Rules read and rewrite this.
	root     *node
	database string
	params   clickhouse.Params
	// final means that a setting outside its SELECTs puts FINAL on every table.
	final bool
	cost  Cost
	// origin is its file and line, if it is from one.
	origin string
	// shape is the same for statements that differ only in their values.
	shape string

	scopes        []*scope
	unknownTables []*node
	// opaqueSources name the parameters and functions that stand for a table.
	opaqueSources []string
}

func setsFinal(settings map[string]string) bool {
	return settings["final"] == "1" || settings["final"] == "true"
}

func (e *exam) addQuery(q *query) {
	shape := q.written.Copy()
	sqlparse.Masks{}.Hide(shape)
	q.shape = q.database + "\n" + shape.String()

	budget := maxInlinedViews
	q.root = e.flatten(e.inlineViews(q.written, q.database, &budget), q.database)
	e.mask(sqlparse.Masks{}, q.written, q.root)
	e.addScopes(q, q.root, environment{})
	e.queries = append(e.queries, q)
}

func (e *exam) inlineViews(root *node, database string, budget *int) *node {
	views := map[*node]*node{}
	common := commonTableNames(root)
	for n := range root.All() {
		for _, source := range n.Sources() {
			t := e.schema.find(nameOf(viewCalled(source), database))
			if t != nil && t.view != nil && !slices.Contains(common, source.Name) && *budget > 0 {
				*budget--
				alias := source.Alias
				if alias == "" {
					alias = t.name
				}
				views[source] = withArguments(e.inlineViews(t.view, t.database, budget), source.Args).Subquery(alias)
			}
		}
	}
	return root.Replace(func(n *node) *node { return views[n] })
}

// viewCalled is the name in "db.view(a = 1)", which ClickHouse prints as one word. Any other source is itself.
func viewCalled(source *node) *node {
	if source.Of(sqlparse.Call) {
		return sqlparse.Named(strings.SplitN(source.Name, ".", 2)...)
	}
	return source
}

func withArguments(view *node, arguments []*node) *node {
	return view.Replace(func(n *node) *node {
		for _, argument := range arguments {
			if n.Of(sqlparse.Param) && argument.Is("equals") && argument.Arg(0).Name == n.Name {
				return sqlparse.Func("CAST", argument.Arg(1).Copy(), sqlparse.Text(n.ParamType()))
			}
		}
		return nil
	})
}

func commonTableNames(root *node) (names []string) {
	for n := range root.All() {
		for _, item := range n.Items("WITH") {
			if name, body := commonTable(item); body != nil {
				names = append(names, name)
			}
		}
	}
	return names
}

// commonTable reads "name AS (SELECT …)".
func commonTable(item *node) (name string, body *node) {
	if terms := item.Terms(); len(terms) >= 3 && terms[len(terms)-1].IsQuery() {
		return terms[0].Name, terms[len(terms)-1]
	}
	return "", nil
}

// environment is what the WITH clauses around a SELECT have named.
type environment struct {
	tables  map[string]*scope
	aliases map[string]*node
	nested  bool
}

// addScopes returns the scope of n, which is nil for a union.
func (e *exam) addScopes(q *query, n *node, outer environment) *scope {
	if n.Of(sqlparse.Union) {
		for i, branch := range n.Args {
			s := e.addScopes(q, branch, outer)
			if s == nil {
				continue
			}
			if s.union = n; i == 0 {
				outer.tables, outer.aliases = s.named.tables, s.named.aliases // The first WITH holds for all.
			}
		}
		return nil
	}
	named := environment{map[string]*scope{}, map[string]*node{}, outer.nested}
	maps.Copy(named.tables, outer.tables)
	maps.Copy(named.aliases, outer.aliases)
	placed := map[*node]bool{}
	for _, item := range n.Items("WITH") {
		if name, body := commonTable(item); body != nil {
			if _, shadows := named.tables[name]; !shadows && e.schema.find(tableName{q.database, name}) == nil {
				named.tables[name] = nil // It may be recursive.
			}
			named.tables[name], placed[body] = e.addScopes(q, body, named), true
		} else if item.Alias != "" {
			named.aliases[item.Alias] = item
		}
	}
	s := newScope(q, n, named.aliases)
	s.named, s.nested = named, outer.nested
	q.scopes = append(q.scopes, s)
	for i, source := range n.Sources() {
		placed[source] = true
		e.addSource(s, source, i == 0)
	}
	named.nested = true
	for inner := range n.Own() {
		if inner != n && inner.IsQuery() && !placed[inner] {
			e.addScopes(q, inner, named)
		}
	}
	for _, condition := range conjuncts(slices.Concat(n.Items("PREWHERE"), n.Items("WHERE"))...) {
		s.filters = append(s.filters, filter{condition, s.resolve(condition)})
	}
	return s
}

func (e *exam) addSource(s *scope, source *node, first bool) {
	inner, isCommon := s.named.tables[source.Name]
	switch {
	case source.IsQuery():
		inner = e.addScopes(s.query, source, s.named)
	case source.Of(sqlparse.Param):
		s.query.opaqueSources = append(s.query.opaqueSources, source.SQL())
		return
	case source.Is("cluster", "clusterAllReplicas", "remote", "remoteSecure", "merge", "view"):
		s.query.opaqueSources = append(s.query.opaqueSources, source.Name+"()")
		return
	case !source.Of(sqlparse.Name):
		return
	case !isCommon || len(source.Path) > 1:
		name := nameOf(source, s.query.database)
		t := e.schema.find(name)
		builtIn := strings.EqualFold(name.database, "information_schema") || name.database == "system"
		// A common table may be named before its definition.
		if t == nil && !builtIn && !slices.Contains(commonTableNames(s.query.root), source.Name) {
			s.query.unknownTables = append(s.query.unknownTables, source)
		}
		if stored, distributed := e.schema.storage(t); first && stored != nil && stored.isMergeTree() {
			s.table, s.entry, s.distributed = stored, t, distributed
		}
		return
	}
	if inner != nil {
		inner.readers = append(inner.readers, s)
		if first {
			s.from = inner
		}
	}
}

// value is the text of a literal, or of a parameter that has been given.
func (q *query) value(n *node) (string, bool) {
	switch {
	case n.Is("CAST", "_CAST", "toUUID"):
		return q.value(n.Arg(0))
	case n.Of(sqlparse.Literal):
		return n.Name, true
	case n.Of(sqlparse.Param):
		param, ok := q.params[n.Name]
		return param.Text, ok
	}
	return "", false
}

func (q *query) scopeOf(selection *node) *scope {
	for _, s := range q.scopes {
		if s.Node == selection {
			return s
		}
	}
	return nil
}
