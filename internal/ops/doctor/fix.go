package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// fix is what mends a fault, in the order that it is printed.
type fix struct {
	// remark becomes a comment, so it holds none of the user's text.
	remark     string
	statements []*node
	command    string
}

func statements(remark string, list ...*node) fix { return fix{remark: remark, statements: list} }

func (e *exam) describe(f fix) string {
	var lines []string
	for line := range strings.Lines(f.remark) {
		lines = append(lines, "-- "+strings.TrimSpace(line))
	}
	for _, statement := range f.statements {
		if statement.IsQuery() {
			lines = append(lines, e.parser.Display(e.ctx, statement)+";")
		} else {
			// The formatter would put an ALTER's command in brackets, which older servers refuse.
			lines = append(lines, statement.String()+";")
		}
	}
	if f.command != "" {
		lines = append(lines, f.command)
	}
	return strings.Join(lines, "\n")
}

// rebuilt adds to f the copying of a table into a new partition key or engine. The other is nil.
func (e *exam) rebuilt(f fix, t *table, partitionKey, engine *node) fix {
	if t.owner != nil {
		return givenItsOwnTable(t, partitionKey, engine)
	}
	if t.enginePrefix != "" {
		return copiedByHand(f, t, partitionKey, engine)
	}
	arguments := []string{"griddle", "rebuild", t.label.String()}
	if partitionKey != nil {
		arguments = append(arguments, "--partition-by", partitionKey.SQL())
	} else {
		arguments = append(arguments, "--engine", engine.SQL(), "--allow-regroup") // Another version is meant to pick other rows.
	}
	if e.dsn != "" {
		arguments = append(arguments, "--clickhouse", e.dsn)
	}
	f.command = strings.Join(mapped(arguments, ShellWord), " ")
	return f
}

// givenItsOwnTable is for a materialized view's inner table, which can be neither altered nor rebuilt.
func givenItsOwnTable(t *table, partitionKey, engine *node) fix {
	return statements(`A materialized view's own table cannot be rebuilt. Create a table of its columns that ends as below, with a rising
number in any new version column. Copy the rows to it, and create the view again with TO that table.`,
		sqlparse.Build("ENGINE = %s PARTITION BY %s ORDER BY %s",
			cmp.Or(engine, t.engineWith(t.engineArgs...)), cmp.Or(partitionKey, sqlparse.Tuple(t.partitionKey...)), sqlparse.Tuple(t.sortKey...)))
}

// copiedByHand is for a replicated table, which griddle rebuild refuses.
func copiedByHand(f fix, t *table, partitionKey, engine *node) fix {
	f.remark = strings.TrimSpace(f.remark + `
griddle rebuild does not take a replicated table. Stop its writers, and copy it on each shard.
Give the new table the old one's primary key, sampling key, TTL and settings too.`)
	next := sqlparse.Named(append(slices.Clone(t.label.Path[:len(t.label.Path)-1]), t.name+"_next")...)
	f.statements = append(f.statements,
		sqlparse.Build("CREATE TABLE %s AS %s ENGINE = %s PARTITION BY %s ORDER BY %s", t.onCluster(next), t.label,
			cmp.Or(engine, t.engineWith(t.engineArgs...)), cmp.Or(partitionKey, sqlparse.Tuple(t.partitionKey...)), sqlparse.Tuple(t.sortKey...)),
		sqlparse.Build("INSERT INTO %s SELECT * FROM %s", next, t.label),
		sqlparse.Build("EXCHANGE TABLES %s AND %s", t.label, t.onCluster(next)))
	return f
}

// ShellWord quotes text, if it has to, for a command in a fix.
func ShellWord(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
