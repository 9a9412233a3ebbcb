package doctor

import (
	"strings"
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

// rebuild is the command that copies a table into a new layout.
func (e *exam) rebuild(t *table, flags ...string) string {
	arguments := append([]string{"griddle", "rebuild", t.label.String()}, flags...)
	if e.dsn != "" {
		arguments = append(arguments, "--clickhouse", e.dsn)
	}
	return strings.Join(mapped(arguments, shellWord), " ")
}

func shellWord(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
