package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// subject is the name in "… TABLE [IF EXISTS] name", or the like for other keywords.
func subject(statement *node, keywords ...string) *node {
	terms := statement.Terms()
	at := slices.IndexFunc(terms, func(term *node) bool { return term.IsWord(keywords...) })
	if at < 0 {
		return nil
	}
	if statement.Arg(at+1).IsWord("IF EXISTS", "IF NOT EXISTS") {
		at++
	}
	return statement.Arg(at + 1)
}

func (set *tableSet) create(statement *node, database string) error {
	name := subject(statement, "TABLE", "VIEW", "DICTIONARY")
	if !name.Of(sqlparse.Name) {
		return nil
	}
	t := &table{tableName: nameOf(name, database), cluster: statement.After("ON", "CLUSTER")}
	if model := statement.After("AS"); model.Of(sqlparse.Name) {
		if original := set.find(nameOf(model, database)); original != nil {
			t.copyFrom(original, statement)
		}
	}
	for _, term := range statement.Args {
		switch {
		case term.Is("equals") && term.Arg(0).IsWord("ENGINE"):
			t.setEngine(term.Arg(1))
		case term.Is("equals") && term.Arg(0).IsWord("index_granularity"):
			t.granularity, _ = strconv.ParseUint(term.Arg(1).Name, 10, 64)
		case isDeclarationList(term):
			for _, declaration := range term.Elements() {
				t.declare(declaration.Terms())
			}
		}
	}
	if statement.After("MATERIALIZED").IsWord("VIEW") {
		t.owner = sqlparse.Named(t.database, t.name)
	}
	t.setKeys(statement)
	t.setQuery(statement, database)
	if old := set.find(t.tableName); old != nil && old.tableName == t.tableName {
		if statement.Has("IF NOT EXISTS") {
			return nil
		}
		set.remove(old)
	}
	set.add(t)
	return t.checkKeys()
}

// isDeclarationList tells the columns from a key in brackets: each of them has a type or a definition.
func isDeclarationList(term *node) bool {
	first := term.Elements()
	return len(first) > 0 && first[0].Of(sqlparse.Phrase) && !first[0].Has("DESC", "ASC")
}

// copyFrom is CREATE TABLE … AS other, which takes the storage too unless it names an engine.
func (t *table) copyFrom(original *table, statement *node) {
	name, cluster := t.tableName, t.cluster
	*t = *original
	t.tableName, t.cluster, t.filled = name, cluster, false
	t.columns, t.indexes, t.projections = cloned(t.columns), cloned(t.indexes), cloned(t.projections)
	if statement.Find(func(n *node) bool { return n.IsWord("ENGINE") }) != nil {
		t.target = nil
	}
}

func (t *table) setEngine(engine *node) {
	t.engine, t.enginePrefix, t.engineArgs = engine.Name, "", engine.Args
	for _, prefix := range []string{"Replicated", "Shared"} {
		if family, ok := strings.CutPrefix(engine.Name, prefix); ok {
			t.engine, t.enginePrefix = family, prefix
			if engine.Arg(0).IsString() && len(engine.Args) >= 2 {
				t.engineArgs = engine.Args[2:]
			}
		}
	}
	// The old form is "(date, [sampling key,] sort key, granularity, the engine's own arguments)".
	if at := slices.IndexFunc(t.engineArgs, func(arg *node) bool { return arg.Of(sqlparse.Literal) }); t.isMergeTree() && at >= 2 {
		t.partitionKey, t.sortKey = []*node{sqlparse.Func("toYYYYMM", t.engineArgs[0])}, keyParts(t.engineArgs[at-1])
		t.engineArgs = t.engineArgs[at+1:]
	}
	// These engines name another table, by two arguments from this position on.
	if at, forwards := map[string]int{"Distributed": 1, "Buffer": 0}[t.engine]; forwards && len(engine.Args) >= at+2 {
		t.target = &tableName{engine.Arg(at).Name, engine.Arg(at + 1).Name}
		if !engine.Arg(at).Of(sqlparse.Name, sqlparse.Literal) || t.target.database == "" {
			t.target.database = t.database
		}
	}
}

func (t *table) setKeys(statement *node) {
	for key, keywords := range map[*[]*node][]string{
		&t.partitionKey: {"PARTITION", "BY"}, &t.sortKey: {"ORDER", "BY"}, &t.primary: {"PRIMARY", "KEY"},
	} {
		if expression := statement.After(keywords...); expression != nil {
			*key = keyParts(expression)
		}
	}
	if t.engine == "" && len(t.sortKey)+len(t.primary) > 0 && statement.Has("TABLE") {
		t.engine = "MergeTree" // The default.
	}
}

// keyParts leaves out any DESC.
func keyParts(key *node) []*node {
	return mapped(key.Elements(), func(part *node) *node { return part.Terms()[0] })
}

func (t *table) setQuery(statement *node, database string) {
	query := statement.Find((*node).IsQuery)
	if at := slices.Index(statement.Args, query); at < 0 {
		query = nil // It is a projection's.
	}
	switch target := statement.After("TO"); {
	case statement.After("MATERIALIZED").IsWord("VIEW") && target.Of(sqlparse.Name) && !target.IsWord("DISK", "VOLUME", "INNER"):
		name := nameOf(target, database)
		t.target = &name
	case statement.Has("VIEW") && !statement.Has("MATERIALIZED"):
		t.view = withColumnNames(query, statement)
	case t.owner != nil && !statement.Has("REFRESH"):
		t.feed = query
	}
	if len(t.columns) > 0 {
		return
	}
	t.inferred = true
	for _, item := range query.Items("SELECT") {
		t.columns = append(t.columns, &column{name: cmp.Or(item.Alias, item.Name)})
	}
}

// withColumnNames gives a view's columns the names in "CREATE VIEW v (a, b) AS".
func withColumnNames(query, statement *node) *node {
	items := slices.Clone(query.Items("SELECT"))
	for _, term := range statement.Args {
		if term.Is("tuple") && !isDeclarationList(term) && len(term.Args) == len(items) {
			for i, name := range term.Args {
				items[i] = items[i].As(name.Name)
			}
			return query.With("SELECT", items...)
		}
	}
	return query
}

// declare takes one entry of a table's definition.
func (t *table) declare(terms []*node) {
	entry := sqlparse.List(terms...)
	switch name := entry.Arg(1); {
	case len(terms) < 2 || terms[0].IsWord("CONSTRAINT", "PRIMARY"):
	case terms[0].IsWord("INDEX"):
		t.addIndex(name.Name, entry.Arg(2), entry)
	case terms[0].IsWord("PROJECTION"):
		t.addProjection(name.Name, entry)
	default:
		t.setColumn(entry)
	}
}

func (t *table) addIndex(name string, expression, options *node) {
	added := &index{name: name, expressions: expression.Elements(), granules: 1}
	if kind := options.After("TYPE"); kind != nil {
		added.kind = strings.ToLower(kind.Name)
	}
	if granules := options.After("GRANULARITY"); granules != nil {
		added.granules, _ = strconv.ParseUint(granules.Name, 10, 64)
	}
	t.indexes = append(slices.DeleteFunc(t.indexes, func(old *index) bool { return old.name == name }), added)
}

func (t *table) addProjection(name string, entry *node) {
	query := entry.Find((*node).IsQuery)
	if sorted := entry.After("INDEX"); query == nil && sorted != nil {
		query = sqlparse.NewSelect(sqlparse.Word("_part_offset")).With("ORDER BY", sorted)
	}
	if query != nil && t.projection(name) == nil {
		t.projections = append(t.projections, &projection{name: name, query: query, addedLate: t.filled})
	}
}

func (t *table) projection(name string) *projection {
	for _, p := range t.projections {
		if p.name == name {
			return p
		}
	}
	return nil
}

var columnOrigins = []string{"DEFAULT", "MATERIALIZED", "ALIAS"}

// setColumn adds a column, or changes what the entry mentions of it.
func (t *table) setColumn(entry *node) {
	name := strings.Join(entry.Arg(0).Path, ".")
	c := t.column(name)
	if c == nil {
		c = &column{name: name}
		t.columns = append(t.columns, c)
	}
	kind := entry.Arg(1)
	if kind != nil && !kind.Is("CODEC") && !kind.IsWord(columnOrigins...) && !kind.IsWord("EPHEMERAL", "COMMENT", "TTL", "REMOVE", "MODIFY", "RESET", "FIRST", "AFTER") {
		c.fullType, c.baseType = kind, kind
		for c.baseType.Is("Nullable", "LowCardinality", "SimpleAggregateFunction") && len(c.baseType.Args) > 0 {
			c.baseType = c.baseType.Args[len(c.baseType.Args)-1]
		}
	}
	for _, origin := range columnOrigins {
		if definition := entry.After(origin); definition != nil {
			c.origin, c.definition = origin, definition
		}
	}
}

func (t *table) checkKeys() error {
	if t.inferred || !t.isMergeTree() {
		return nil
	}
	named := slices.Concat(t.partitionKey, t.sortKey, t.primary)
	if t.isReplacing() {
		named = append(named, t.engineArgs...)
	}
	for _, key := range named {
		if key.Find(func(n *node) bool { return n.Is("lambda") }) != nil {
			continue
		}
		if unknown := key.Find(func(n *node) bool { return n.Of(sqlparse.Name) && len(n.Path) == 1 && t.column(n.Name) == nil }); unknown != nil {
			return fmt.Errorf("the table %s has no column %s", sqlparse.Named(t.database, t.name), unknown)
		}
	}
	return nil
}
