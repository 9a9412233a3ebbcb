package doctor

import (
	"fmt"
	"slices"

	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// apply does to the schema what the statement would do to a server. It ignores
// statements that change no table, such as CREATE USER.
func (set *tableSet) apply(statement *node, database string) error {
	verb, object := statement.Arg(0), statement.Arg(1)
	switch {
	case verb.IsWord("CREATE", "DROP") && object.IsWord("INDEX"):
		return set.changeIndex(statement, database)
	case verb.IsWord("CREATE", "CREATE OR REPLACE", "ATTACH", "REPLACE"):
		if verb.IsWord("ATTACH") && statement.Find(isDeclarationList) == nil {
			return nil
		}
		return set.create(statement, database)
	case verb.IsWord("ALTER") && object.IsWord("TABLE"):
		t, err := set.existing(statement.Arg(2), database)
		if err != nil {
			return err
		}
		for _, command := range statement.Args[3:] {
			t.change(command)
		}
	case verb.IsWord("DROP") && object.IsWord("TABLE", "VIEW", "DICTIONARY"):
		for _, name := range statement.Args[2:] {
			if name.IsWord("ON") {
				break
			}
			set.remove(set.find(nameOf(name, database)))
		}
	case verb.IsWord("DROP", "RENAME") && object.IsWord("DATABASE"):
		old := subject(statement, "DATABASE").Name
		for _, t := range filtered(set.tables, func(t *table) bool { return t.database == old }) {
			if renamed := statement.After("TO"); renamed != nil {
				set.rename(t, tableName{renamed.Name, t.name})
			} else {
				set.remove(t)
			}
		}
	case verb.IsWord("RENAME") && object.IsWord("TABLE"):
		for i := 2; statement.Arg(i + 1).IsWord("TO"); i += 3 {
			set.rename(set.find(nameOf(statement.Arg(i), database)), nameOf(statement.Arg(i+2), database))
		}
	case verb.IsWord("EXCHANGE"):
		first, second := nameOf(statement.Arg(2).Arg(0), database), nameOf(statement.Arg(2).Arg(1), database)
		a, b := set.find(first), set.find(second)
		set.rename(a, second)
		set.rename(b, first)
	case verb.IsWord("INSERT"):
		if t := set.find(nameOf(statement.After("INTO"), database)); t != nil {
			t.filled = true
		}
	}
	return nil
}

func (set *tableSet) existing(name *node, database string) (*table, error) {
	if t := set.find(nameOf(name, database)); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the table %s has not been created", name)
}

func (set *tableSet) rename(t *table, name tableName) {
	if t != nil {
		set.remove(t)
		t.tableName = name
		set.add(t)
	}
}

// changeIndex is "CREATE INDEX name ON table expression TYPE …" or "DROP INDEX name ON table".
func (set *tableSet) changeIndex(statement *node, database string) error {
	t, err := set.existing(statement.After("ON"), database)
	if err != nil {
		return err
	}
	name := subject(statement, "INDEX").Name
	t.indexes = slices.DeleteFunc(t.indexes, func(i *index) bool { return i.name == name })
	if at := slices.IndexFunc(statement.Args, func(term *node) bool { return term.IsWord("TYPE") }); at > 0 {
		t.addIndex(name, statement.Arg(at-1), statement)
	}
	return nil
}

// change applies one command of an ALTER.
func (t *table) change(command *node) {
	terms := slices.DeleteFunc(slices.Clone(command.Terms()), func(term *node) bool { return term.IsWord("IF EXISTS", "IF NOT EXISTS") })
	if len(terms) < 3 {
		return
	}
	switch name := terms[2].Name; terms[0].Name + " " + terms[1].Name {
	case "ADD COLUMN":
		if t.column(name) == nil {
			t.declare(terms[2:])
		}
	case "MODIFY COLUMN":
		t.declare(terms[2:])
	case "DROP COLUMN":
		t.columns = slices.DeleteFunc(t.columns, func(c *column) bool { return c.name == name })
	case "RENAME COLUMN":
		if c := t.column(name); c != nil {
			c.name = command.After("TO").Name
		}
	case "ADD INDEX", "ADD PROJECTION":
		t.declare(terms[1:])
	case "DROP INDEX":
		t.indexes = slices.DeleteFunc(t.indexes, func(i *index) bool { return i.name == name })
	case "DROP PROJECTION":
		t.projections = slices.DeleteFunc(t.projections, func(p *projection) bool { return p.name == name })
	case "MATERIALIZE PROJECTION":
		if p := t.projection(name); p != nil {
			p.addedLate = false
		}
	case "MODIFY ORDER":
		if len(t.primary) == 0 {
			t.primary = t.sortKey
		}
		t.sortKey = keyParts(sqlparse.List(terms...).After("BY"))
	}
}
