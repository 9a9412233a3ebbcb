package event

import (
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/x-way/crawlerdetect"
)

// crawlerPatterns is the Crawler-Detect list. Its module tries all the patterns as one regular
// expression, which is too slow for ingest. Here a pattern is tried only on an agent that holds its literal text.
type crawlerPatterns struct {
	// byStart finds patterns by the first bytes of their literals.
	byStart map[[startBytes]byte][]crawlerPattern
	// others have no literal of that length.
	others []crawlerPattern
	// exclusions are the words of browsers, which the patterns are not to see.
	exclusions *regexp.Regexp
}

const startBytes = 3

type crawlerPattern struct {
	literal  string
	compiled func() *regexp.Regexp
}

var listedCrawlers = sync.OnceValue(func() *crawlerPatterns {
	detector := crawlerdetect.New()
	list := &crawlerPatterns{
		byStart:    map[[startBytes]byte][]crawlerPattern{},
		exclusions: regexp.MustCompile("(?i)" + strings.Join(moduleList(detector, "exclusions"), "|")),
	}
	for _, pattern := range moduleList(detector, "crawlers") {
		list.add(pattern)
	}
	return list
})

// moduleList reads one of the module's lists, which it does not export. A test holds the outcome to the module's own.
func moduleList(detector *crawlerdetect.CrawlerDetect, name string) (patterns []string) {
	for _, pattern := range reflect.ValueOf(detector).Elem().FieldByName(name).Seq2() {
		patterns = append(patterns, pattern.String())
	}
	return patterns
}

func (c *crawlerPatterns) add(pattern string) {
	compiled, literals := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) }), []string{""}
	if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		literals = literalsOf(parsed)
	}
	for _, literal := range literals {
		if len(literal) < startBytes {
			c.others = append(c.others, crawlerPattern{literal, compiled})
			continue
		}
		start := [startBytes]byte([]byte(literal))
		c.byStart[start] = append(c.byStart[start], crawlerPattern{literal, compiled})
	}
}

// literalsOf gives texts in lower case, one of which is in any match.
func literalsOf(pattern *syntax.Regexp) []string {
	literals := []string{""}
	switch pattern.Op { //nolint:exhaustive // Of the others, nothing is certain.
	case syntax.OpLiteral:
		literals[0] = strings.ToLower(string(pattern.Rune))
	case syntax.OpCapture, syntax.OpConcat:
		for _, part := range pattern.Sub {
			if theirs := literalsOf(part); shortest(theirs) > shortest(literals) {
				literals = theirs
			}
		}
	case syntax.OpAlternate:
		literals = nil
		for _, choice := range pattern.Sub {
			literals = append(literals, literalsOf(choice)...)
		}
	}
	return literals
}

func shortest(texts []string) int {
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

// match takes an agent in lower case.
func (c *crawlerPatterns) match(agent string) bool {
	var suspects []crawlerPattern
	for _, pattern := range c.others {
		if strings.Contains(agent, pattern.literal) {
			suspects = append(suspects, pattern)
		}
	}
	for i := 0; i+startBytes <= len(agent); i++ {
		for _, pattern := range c.byStart[[startBytes]byte{agent[i], agent[i+1], agent[i+2]}] {
			isListed := func(other crawlerPattern) bool { return other.compiled() == pattern.compiled() }
			if strings.HasPrefix(agent[i:], pattern.literal) && !slices.ContainsFunc(suspects, isListed) {
				suspects = append(suspects, pattern)
			}
		}
	}
	if len(suspects) == 0 {
		return false
	}
	rest := c.exclusions.ReplaceAllString(strings.TrimSpace(agent), "")
	return slices.ContainsFunc(suspects, func(pattern crawlerPattern) bool { return pattern.compiled().MatchString(rest) })
}
