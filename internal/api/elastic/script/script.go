// Package script runs the part of Painless that dashboards use: an expression
// of numbers. The expr library parses it. A pipeline's script runs here, over
// buckets; a metric's becomes a formula, for the database to run over rows.
package script

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

const maxSourceBytes = 4096

// Script is a source and its parameters, each an int or a float64.
type Script struct {
	written string
	// source is in expr's syntax.
	source string
	params map[string]any
	// lucene means the language "expression", in which every number is a float.
	lucene bool
}

// Read takes a script in either of its forms, a string or an object.
func Read(value wire.Value) (*Script, error) {
	script := &Script{params: map[string]any{}}
	options := wire.Value{}.Settings()
	if value.IsObject() {
		options = value.Settings()
		script.lucene = options.Choice("lang", "painless", "expression") == "expression"
		params, err := options.Take("params").Members()
		options.Check(err)
		for _, param := range params {
			script.params[param.Name] = wire.Read(options, param, 0, wire.Value.Float)
			if whole, err := strconv.Atoi(string(param.Raw())); err == nil {
				script.params[param.Name] = whole
			}
		}
		if value = options.Take("source", "inline"); !value.Present() {
			options.Check(options.Close())
			options.Malformed("needs [source]")
		}
	}
	script.written = wire.Read(options, value, "", wire.Value.Text)
	if len(script.written) > maxSourceBytes {
		return nil, eserr.IllegalArgument("a script may have at most %d bytes", maxSourceBytes)
	}
	var err error
	if script.source, err = respell(script.written, script.lucene); err != nil {
		options.Check(script.failure(err))
	}
	return script, options.Close()
}

func (s *Script) parse() (ast.Node, error) {
	tree, err := parser.Parse(s.source)
	if err != nil {
		return nil, s.failure(err)
	}
	return tree.Node, nil
}

func (s *Script) failure(err error) error {
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return eserr.New(http.StatusBadRequest, "script_exception", "script [%.200s] failed: %s. Griddle runs one expression of numbers", s.written, reason)
}

// dotted spells a chain of names, as params.a, params['a'] and Math.max are. It gives "" for anything else.
func dotted(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node.Value
	case *ast.MemberNode:
		if property, named := node.Property.(*ast.StringNode); named && dotted(node.Node) != "" {
			return dotted(node.Node) + "." + property.Value
		}
	}
	return ""
}
