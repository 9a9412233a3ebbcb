package doctor

import (
	"slices"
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

// then is f followed by more.
func (f fix) then(remark string, list ...*node) fix {
	f.remark, f.statements = strings.TrimSpace(f.remark+"\n"+remark), slices.Concat(f.statements, list)
	return f
}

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

// ShellWord quotes text, if it has to, for a command in a fix.
func ShellWord(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
