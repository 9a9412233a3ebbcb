package sqlast

import "github.com/griddlehq/griddle/internal/db/clickhouse"

// Alter is one change to a table. Each kind is safe to repeat.
type Alter struct {
	table  Table
	action string
	// rest follows the action, with spaces between.
	rest []Expr
}

// AddColumn adds a column that the engine computes.
func AddColumn(table, column Name, columnType string, value Expr) Alter {
	return Alter{table, "ADD COLUMN IF NOT EXISTS", []Expr{column, keyword(columnType + " MATERIALIZED"), value}}
}

// Compressed has the column that is being added stored with ZSTD.
func (a Alter) Compressed() Alter {
	a.rest = append(a.rest[:len(a.rest):len(a.rest)], keyword("CODEC(ZSTD(1))"))
	return a
}

// MaterializeColumn gives old parts a column that the engine computes.
func MaterializeColumn(table, column Name) Alter {
	return Alter{table, "MATERIALIZE COLUMN", []Expr{column}}
}

// CommentColumn replaces a column's comment.
func CommentColumn(table, column Name, comment Text) Alter {
	return Alter{table, "COMMENT COLUMN IF EXISTS", []Expr{column, comment}}
}

// Text is a quoted string in the SQL itself, for where nothing can be bound, as in a statement that a person is to run.
type Text string

func (t Text) print(p *printer) { p.quote(string(t), '\'') }

// DropColumn removes a column.
func DropColumn(table, column Name) Alter {
	return Alter{table, "DROP COLUMN IF EXISTS", []Expr{column}}
}

// AddProjection gives new parts a projection. Its query has no From.
func AddProjection(table, projection Name, query Select) Alter {
	return Alter{table, "ADD PROJECTION IF NOT EXISTS", []Expr{projection, Subquery(query)}}
}

// MaterializeProjection gives old parts a projection.
func MaterializeProjection(table, projection Name) Alter {
	return Alter{table, "MATERIALIZE PROJECTION", []Expr{projection}}
}

// DropProjection removes a projection.
func DropProjection(table, projection Name) Alter {
	return Alter{table, "DROP PROJECTION IF EXISTS", []Expr{projection}}
}

const stopMaterializingSQL = `
KILL MUTATION
WHERE database = currentDatabase() AND table = {table:String} AND NOT is_done
    AND extract(command, 'MATERIALIZE (?:COLUMN|PROJECTION) (\\w+)') = {name:String}`

// StopMaterializing ends the backfill of a column or a projection, which the engine will not drop while that runs.
func StopMaterializing(table, name Name) clickhouse.Statement {
	return clickhouse.Statement{SQL: stopMaterializingSQL, Tag: "backfill.stop", Params: clickhouse.Params{
		"table": clickhouse.String(string(table)), "name": clickhouse.String(string(name)),
	}}
}

// DeleteRows removes rows from disk, where a lightweight DELETE would only hide them.
func DeleteRows(table Name, where Expr) Alter { return Alter{table, "DELETE WHERE", []Expr{where}} }

// On is the same change to another table.
func (a Alter) On(table Qualified) Alter {
	a.table = table
	return a
}

// Render prints the change with its bound values.
func (a Alter) Render() clickhouse.Statement {
	var p printer
	p.write("ALTER TABLE ")
	a.table.printTable(&p)
	p.write(" " + a.action)
	for _, part := range a.rest {
		p.write(" ")
		part.print(&p)
	}
	return p.statement()
}
