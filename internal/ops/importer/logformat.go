package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A token of a log format is literal text or a variable, which has nginx's name.
type token struct {
	literal, variable string
	// pattern, if set, is what the variable matches.
	pattern string
	// timeLayout, if set, makes the variable one piece of the time, in Go's notation.
	timeLayout string
}

// customLayout reads the lines that a server's own log format writes.
type customLayout struct {
	pattern *regexp.Regexp
	groups  []group
	escape  string // nginx's: json, none, or else the default
}

// group is what one submatch of the pattern holds.
type group struct {
	role       role
	timeLayout string
}

func (*customLayout) String() string { return "--log-format" }

// compileLogFormat takes nginx's log_format or Apache's LogFormat, as the whole directive or as its string.
func compileLogFormat(text string) (*customLayout, error) {
	format, escape, err := readDirective(text)
	if err != nil {
		return nil, err
	}
	tokensOf := apacheTokens
	if nginxVariable.MatchString(format) {
		tokensOf = nginxTokens
	}
	tokens, err := tokensOf(strings.TrimSpace(format))
	if err != nil {
		return nil, err
	}
	c := &customLayout{escape: escape}
	pattern, quoted, freeText := "^", false, ""
	for i, t := range tokens {
		if t.variable == "" {
			pattern += regexp.QuoteMeta(t.literal)
			quoted = quoted != (strings.Count(t.literal, `"`)%2 == 1)
			if strings.Trim(t.literal, " ") != "" {
				freeText = ""
			}
			continue
		}
		g := group{roleOf(fold(t.variable)), t.timeLayout}
		if mayHaveSpaces(t.variable, g.role.part) {
			if freeText != "" && g.role.part != noPart {
				return nil, fmt.Errorf("nothing shows where %s ends and %s begins: put quotes around them in the server's format", freeText, t.variable)
			}
			freeText = t.variable
		}
		if t.pattern == "" {
			t.pattern = c.patternOf(t.variable, g.role.part, quoted, tokens[i+1:])
		}
		if g == (group{}) {
			pattern += "(?:" + t.pattern + ")"
		} else {
			pattern, c.groups = pattern+"("+t.pattern+")", append(c.groups, g)
		}
	}
	if err := c.checkComplete(); err != nil {
		return nil, err
	}
	c.pattern, err = regexp.Compile(pattern + "$")
	return c, err
}

func mayHaveSpaces(variable string, p part) bool {
	return p == agentPart || p == noPart && strings.Contains(variable, "http_")
}

// patternOf matches as little as it can, so that the text after a variable ends it.
func (c *customLayout) patternOf(variable string, p part, quoted bool, after []token) string {
	anything, word := `.`, `\S`
	if quoted && c.escape != "none" {
		anything, word = `(?:[^"\\]|\\.)`, `(?:[^\s"\\]|\\.)`
	}
	touchesNext := len(after) > 0 && after[0].variable != ""
	delimited := len(after) > 0 && !touchesNext && after[0].literal[0] != ' '
	switch {
	case p == statusPart:
		return `\d{3}|-`
	case variable == "is_args":
		return `\??`
	case strings.HasSuffix(variable, "_port"):
		return `\d*|-`
	case variable == "time_local":
		return `\d\d/\w+/[\d:.]+ [+-]\d{4}`
	case p == requestLinePart && !delimited:
		return `\S+ \S+ HTTP/[\d.]+|\S*`
	case p == targetPart && touchesNext:
		return `/[^\s"?]*`
	case p == targetPart && delimited:
		return `[/*]` + anything + `*?|-?`
	case p == targetPart:
		return `[/*]` + word + `*?|-?`
	case delimited, mayHaveSpaces(variable, p), variable == "remote_user":
		return anything + `*?`
	}
	// Forwarded addresses and the upstream's variables are lists.
	return word + `*?(?:(?:,| :) ` + word + `+?)*`
}

func (c *customLayout) checkComplete() error {
	has := func(parts ...part) bool {
		return slices.ContainsFunc(c.groups, func(g group) bool {
			return slices.Contains(parts, g.role.part) || g.timeLayout != "" && parts[0] == timePart
		})
	}
	switch {
	case !has(timePart):
		return errors.New("the format has no time, such as $time_local or %t")
	case !has(peerPart, forwardedPart, realIPPart, cdnPart):
		return errors.New("the format has no address: write $remote_addr or %a where the visitor's is")
	case !has(requestLinePart, targetPart):
		return errors.New("the format has no request, such as $request or %r")
	}
	return nil
}

func (c *customLayout) parse(text string, r *request) error {
	match := c.pattern.FindStringSubmatch(text)
	if match == nil {
		return errors.New("the line does not match --log-format")
	}
	var stamp, layout string
	for i, g := range c.groups {
		value := match[i+1]
		switch {
		case g.timeLayout != "":
			stamp, layout = stamp+" "+value, layout+" "+g.timeLayout
		case c.escape == "json":
			r.set(g.role, asUTF8(gjson.Parse(`"`+value+`"`).Str))
		default:
			r.set(g.role, unescapeLog(value))
		}
	}
	if r.parts[timePart] != "" || layout == "" {
		return nil
	}
	at, err := time.Parse(layout, stamp)
	if err != nil {
		return notATime(strings.TrimSpace(stamp))
	}
	if r.parts[timePart] = at.Format(time.RFC3339Nano); !strings.Contains(layout, "Z07") {
		r.parts[timePart] = strings.TrimSuffix(r.parts[timePart], "Z") // for --timezone to place
	}
	return nil
}
