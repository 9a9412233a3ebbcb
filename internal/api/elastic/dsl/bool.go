package dsl

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
	"github.com/griddlehq/griddle/internal/model/query"
)

func boolQuery(p *Parser, options *wire.Options) query.Filter {
	must := append(wire.Each(options, options.Take("must"), p.clause), wire.Each(options, options.Take("filter"), p.clause)...)
	should := wire.Each(options, options.Take("should"), p.clause)
	var mustNot []query.Filter
	p.Unmarked(func() { mustNot = wire.Each(options, options.Take("must_not"), p.clause) })
	if !options.Bool("adjust_pure_negative", true) && len(must)+len(should) == 0 && len(mustNot) > 0 {
		must = append(must, nothing)
	}
	return combine(must, should, mustNot, takeMinimum(options))
}

// clause is Query inside a bool, where Elasticsearch gives a fault of form as the cause of another.
func (p *Parser) clause(value wire.Value) (query.Filter, error) {
	filter, err := p.Query(value)
	if cause, is := errors.AsType[*eserr.Error](err); is && cause.Type == "parsing_exception" {
		failure := eserr.New(cause.Status, "x_content_parse_exception", "[bool] failed to parse field [%s]: %s", value.Name, cause.Reason)
		failure.Cause = cause
		return nil, failure
	}
	return filter, err
}

// combine is a boolean query. Beside a required clause, optional ones count only if a minimum is set.
func combine(must, should, mustNot []query.Filter, minimum minimum) query.Filter {
	all := query.All(must)
	for _, filter := range mustNot {
		all = append(all, query.Not{Filter: filter})
	}
	needed := minimum.of(len(should))
	if len(must) == 0 && len(should) > 0 {
		needed = max(needed, 1)
	}
	switch {
	case needed == 1 && len(should) == 1:
		all = append(all, should[0])
	case needed > 0 && len(all)+len(should) > 0:
		all = append(all, query.Several{Filters: should, Count: needed})
	}
	return all
}

// minimum is a minimum_should_match, as its steps: each holds above so many optional clauses.
type minimum []struct {
	above, amount int
	percent       bool
}

var minimumStep = regexp.MustCompile(`^(?:([0-9]{1,9})<)?(-?[0-9]{1,9})(%?)$`)

func takeMinimum(options *wire.Options) minimum {
	text := options.Text("minimum_should_match", "")
	words := strings.Fields(strings.ReplaceAll(strings.ReplaceAll(text, " <", "<"), "< ", "<"))
	steps := make(minimum, len(words))
	for i, word := range words {
		match := minimumStep.FindStringSubmatch(word)
		if match == nil {
			options.Malformed("cannot read [%.50s] as [minimum_should_match]", text)
			return nil
		}
		if steps[i].above = -1; match[1] != "" {
			steps[i].above, _ = strconv.Atoi(match[1])
		}
		steps[i].amount, _ = strconv.Atoi(match[2])
		steps[i].percent = match[3] != ""
	}
	return steps
}

func (m minimum) of(optional int) int {
	if len(m) == 0 {
		return 0
	}
	needed := optional
	for _, step := range m {
		if optional <= step.above {
			break
		}
		if needed = step.amount; step.percent {
			needed = optional * step.amount / 100
		}
		if step.amount < 0 {
			needed += optional
		}
	}
	return max(needed, 0)
}

func constantScore(p *Parser, options *wire.Options) query.Filter {
	return wire.Read(options, options.Need("filter"), nil, p.Query)
}

func disMax(p *Parser, options *wire.Options) query.Filter {
	options.Float("tie_breaker", 0)
	return query.Any(wire.Each(options, options.Need("queries"), p.Query))
}

// boosting matches its positive query. The negative one only lowers scores.
func boosting(p *Parser, options *wire.Options) query.Filter {
	options.Float("negative_boost", 0)
	p.Unmarked(func() { wire.Read(options, options.Need("negative"), nil, p.Query) })
	return wire.Read(options, options.Need("positive"), nil, p.Query)
}
