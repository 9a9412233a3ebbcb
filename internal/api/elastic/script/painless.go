package script

import (
	"fmt"
	"regexp"
	"strings"
)

// respellings turn the words that Painless writes into those that expr reads, in this order.
var respellings = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`('[^']*'|"[^"]*")|//.*|(?s:/\*.*?\*/)`), "$1"},
	{regexp.MustCompile(`\bparams\.get\(([^()]*)\)`), "params[$1]"},
	{regexp.MustCompile(`(^|[^\w.'"])([0-9]+(?:\.[0-9]+)?)[dDfF]\b`), "${1}(${2}*1.0)"},
	{regexp.MustCompile(`(^|[^\w.'"])([0-9]+)[lL]\b`), "${1}${2}"},
	{regexp.MustCompile(`\(int\)`), "(long)"},
	{regexp.MustCompile(`\((double|float|long)\)\s*\(`), "Cast.$1("},
	{regexp.MustCompile(`\((double|float|long)\)\s*((?:[\w.]|\[[^\]]*\]|\([^()]*\))+)`), "Cast.$1($2)"},
}

// bareFunction is a function of Math as Lucene's expressions call it.
var bareFunction = regexp.MustCompile(`(^|[^\w.])(abs|ceil|floor|sqrt|exp|ln|log10|pow|min|max|sin|cos|tan)\(`)

// respell gives a script as one expression in expr's syntax.
func respell(source string, lucene bool) (string, error) {
	for _, step := range respellings {
		source = step.pattern.ReplaceAllString(source, step.replacement)
	}
	if lucene {
		source = strings.ReplaceAll(bareFunction.ReplaceAllString(source, "${1}Math.$2("), "Math.ln(", "Math.log(")
	}
	var w statementWriter
	err := w.write(source)
	return w.String(), err
}

// maxStatements counts a statement once for each branch that leads to it.
const maxStatements = 128

var (
	ifWord      = regexp.MustCompile(`^if\s*\(`)
	elseWord    = regexp.MustCompile(`^[\s;]*else\b`)
	returnWord  = regexp.MustCompile(`^return\b`)
	declaration = regexp.MustCompile(`^(double|float|def|int|long|boolean)\s+(\w+)\s*=`)
)

type statementWriter struct {
	strings.Builder
	written int
}

// write adds the value that running some statements gives, which is null if they give none.
func (w *statementWriter) write(statements string) error {
	if w.written++; w.written > maxStatements {
		return fmt.Errorf("its branches have more than %d statements", maxStatements)
	}
	first, rest := cutStatement(statements)
	switch declared := declaration.FindStringSubmatch(first); {
	case first == "":
		w.WriteString("null")
	case first[0] == '{':
		return w.write(strings.TrimSuffix(first[1:], "}") + ";" + rest)
	case ifWord.MatchString(first):
		condition, then, otherwise, _ := cutIf(first)
		fmt.Fprintf(w, "%s ? (", condition)
		if err := w.write(then + ";" + rest); err != nil {
			return err
		}
		w.WriteString(") : (")
		defer w.WriteString(")")
		return w.write(otherwise + ";" + rest)
	case declared != nil:
		cast := map[string]string{"double": "Cast.double", "float": "Cast.float"}[declared[1]]
		fmt.Fprintf(w, "let %s = %s(%s); ", declared[2], cast, first[len(declared[0]):])
		return w.write(rest)
	case returnWord.MatchString(first) || strings.Trim(rest, blank) == "":
		w.WriteString(returnWord.ReplaceAllString(first, ""))
	default:
		return fmt.Errorf("[%.50s] is not an if, a return or a new variable", first)
	}
	return nil
}

const blank = "; \t\r\n"

func cutStatement(text string) (first, rest string) {
	switch text = strings.TrimLeft(text, blank); {
	case strings.HasPrefix(text, "{"):
		return cutAfter(text, '}')
	case ifWord.MatchString(text):
		_, _, _, rest = cutIf(text)
		return text[:len(text)-len(rest)], rest
	default:
		first, rest = cutAfter(text, ';')
		return strings.TrimSuffix(first, ";"), rest
	}
}

func cutIf(text string) (condition, then, otherwise, rest string) {
	condition, rest = cutAfter(text[len("if"):], ')')
	then, rest = cutStatement(rest)
	if word := elseWord.FindString(rest); word != "" {
		otherwise, rest = cutStatement(rest[len(word):])
	}
	return condition, then, otherwise, rest
}

// cutAfter cuts a text after the first mark that is outside all brackets and quotes, or else at its end.
func cutAfter(text string, mark byte) (before, after string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\'', '"':
			i += strings.IndexByte(text[i+1:], text[i]) + 1
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if text[i] == mark && depth == 0 {
			return text[:i+1], text[i+1:]
		}
	}
	return text, ""
}
