package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/sqlparse"
)

// MaxFileBytes is the size of the largest File that is read.
const MaxFileBytes = 8 << 20

// File is a script of SQL statements.
type File struct {
	Name    string
	Content []byte
}

// InputError is a file that cannot be read.
type InputError struct {
	File string
	// Line is 0 if the whole file is at fault.
	Line    int
	Message string
}

func (e *InputError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// ExamineFiles diagnoses a schema and its queries without running any of them.
// The engine serves only as their parser.
func ExamineFiles(ctx context.Context, engine clickhouse.DB, schema, queries []File, options Options) (Report, error) {
	e, err := newExam(ctx, engine, options)
	if err != nil {
		return Report{}, err
	}
	e.schema.loose = true
	for _, file := range schema {
		if err := e.readSchema(file); err != nil {
			return Report{}, err
		}
	}
	if len(e.schema.tables) == 0 && len(schema) > 0 {
		return Report{}, &InputError{File: schema[0].Name, Message: "there is no CREATE TABLE in it"}
	}
	e.schema.bind()
	if err := e.readQueries(queries, ""); err != nil {
		return Report{}, err
	}
	return e.report()
}

// fileStatement is a statement of a File, with what USE and SET before it have said.
type fileStatement struct {
	sqlparse.Statement
	line     int
	database string
	params   clickhouse.Params
	settings clickhouse.Settings
}

// To ClickHouse only a line feed ends a comment.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// eachStatement parses the file. An error of each is put on the statement's line.
func (e *exam) eachStatement(file File, database string, each func(fileStatement) error) error {
	if len(file.Content) > MaxFileBytes {
		return &InputError{File: file.Name, Message: "it is larger than 8 MiB"}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Content)
	if err != nil {
		return &InputError{File: file.Name, Message: err.Error()}
	}
	pieces, err := sqlparse.SplitScript(withoutDownMigrations(lineEnds.Replace(string(text))))
	if err != nil {
		return inFile(err, file, 1)
	}
	params, settings := clickhouse.Params{}, clickhouse.Settings{}
	for _, piece := range pieces {
		sql := piece.SQL
		if piece.Verb == "INSERT" && len(sql) > sqlparse.MaxStatementBytes {
			sql = sql[:sqlparse.MaxStatementBytes] // Its rows are not parsed.
		}
		parsed, err := e.parser.Parse(e.ctx, sql)
		if err != nil {
			return inFile(err, file, piece.Line)
		}
		switch piece.Verb {
		case "USE":
			database = parsed.Root.After("USE").Name
		case "SET":
			params, settings = maps.Clone(params), maps.Clone(settings)
			for name, value := range parsed.Root.Assignments() {
				if param, ok := strings.CutPrefix(name, "param_"); ok {
					params[param] = clickhouse.Param{Text: value}
				} else {
					settings[name] = value
				}
			}
		}
		if err := each(fileStatement{parsed, piece.Line, database, params, settings}); err != nil {
			return &InputError{file.Name, piece.Line, err.Error()}
		}
	}
	return nil
}

func inFile(err error, file File, firstLine int) error {
	if failure, ok := errors.AsType[*sqlparse.Error](err); ok {
		return &InputError{file.Name, firstLine + failure.Line - 1, failure.Message}
	}
	return err
}

func (e *exam) readSchema(file File) error {
	return e.eachStatement(file, "", func(statement fileStatement) error {
		if statement.Root.IsQuery() {
			e.note("The queries in %s were left out: give them with --queries.", file.Name)
			return nil
		}
		err := e.schema.apply(statement.Root, statement.database)
		// In a server's metadata folder every table is called _, and its file has the name.
		if unnamed := e.schema.find(tableName{statement.database, "_"}); unnamed != nil && statement.Root.Has("ATTACH") {
			name := strings.TrimSuffix(filepath.Base(file.Name), ".sql")
			if unescaped, err := url.PathUnescape(name); err == nil {
				name = unescaped
			}
			e.schema.rename(unnamed, tableName{unnamed.database, name})
		}
		return err
	})
}

func (e *exam) readQueries(files []File, database string) error {
	for _, file := range files {
		before := len(e.queries)
		err := e.eachStatement(file, database, func(statement fileStatement) error {
			root := statement.Root
			if root.Arg(0).IsWord("INSERT", "EXPLAIN") {
				root = root.Find((*sqlparse.Node).IsQuery)
			}
			if !root.IsQuery() {
				return nil
			}
			q := &query{written: root, database: statement.database, params: statement.params, origin: fmt.Sprintf("%s:%d", file.Name, statement.line)}
			q.final = setsFinal(statement.settings.With(statement.Output.Assignments()))
			e.addQuery(q)
			for _, source := range q.opaqueSources {
				e.note("What %s reads from %s was not examined. Name the table itself.", q.origin, source)
			}
			return e.checkNames(q)
		})
		if err != nil {
			return err
		}
		if len(e.queries) == before {
			e.note("There is no SELECT in %s.", file.Name)
		}
	}
	return nil
}

// checkNames refuses a query that is not about this schema, as it would pass unexamined.
func (e *exam) checkNames(q *query) error {
	if len(q.unknownTables) > 0 {
		return fmt.Errorf("the schema has no table %s", q.unknownTables[0])
	}
	for _, s := range q.scopes {
		if s.table == nil || s.table.inferred || s.joined || s.nested || s.distributed {
			continue
		}
		for _, expression := range slices.Concat(s.outputs(), s.conditions("HAVING"), s.terms("GROUP BY"), s.terms("ORDER BY"), resolvedOf(s.filters)) {
			if name := e.unknownName(expression); name != nil && s.aliases[name.Name] == nil {
				return fmt.Errorf("the table %s has no column %s", s.table.label, name)
			}
		}
	}
	return nil
}

// unknownName finds an identifier that is nothing that ClickHouse could resolve.
func (e *exam) unknownName(n *sqlparse.Node) *sqlparse.Node {
	switch {
	case n.Of(sqlparse.Name):
		virtual := len(n.Name) > 0 && n.Name[0] == '_'
		if len(n.Path) == 1 && !virtual && !n.IsWord("*", "ALL") && !e.parser.IsFunction(n.Name) {
			return n
		}
	case n.IsMembership():
		return e.unknownName(n.Arg(0))
	case n.Of(sqlparse.Call) && !n.Is("lambda") && (n.IsPure() || n.IsAggregate()):
		for _, arg := range n.Args {
			if name := e.unknownName(arg); name != nil {
				return name
			}
		}
	}
	return nil
}
