package pipeline

import (
	"strconv"

	"github.com/griddlehq/griddle/internal/api/elastic/result"
	"github.com/griddlehq/griddle/internal/api/elastic/script"
	"github.com/griddlehq/griddle/internal/api/elastic/wire"
)

// bucketScript computes a number from each bucket's others.
func bucketScript(p *Pipeline, options *wire.Options) {
	format, inputs := takeFormat(options), p.takeInputs(options)
	p.along = func(list *result.List) error {
		for _, bucket := range list.Buckets {
			complete, err := inputs.load(bucket)
			if err != nil {
				return err
			}
			if !complete && inputs.gaps == skip {
				continue
			}
			number, present, err := inputs.program.Number()
			if err != nil {
				return err
			}
			if present {
				p.add(bucket, result.Value(simpleValue, number, format))
			}
		}
		return nil
	}
}

// bucketSelector drops the buckets for which a script is false.
func bucketSelector(p *Pipeline, options *wire.Options) {
	inputs := p.takeInputs(options)
	p.along = func(list *result.List) error {
		var kept []*result.Bucket
		for _, bucket := range list.Buckets {
			if _, err := inputs.load(bucket); err != nil {
				return err
			}
			keep, err := inputs.program.Truth()
			if err != nil {
				return err
			}
			if keep {
				kept = append(kept, bucket)
			}
		}
		list.Buckets = kept
		return nil
	}
}

// inputs is a script, and the path behind each of its variables.
type inputs struct {
	program *script.Program
	names   []string
	paths   []result.Path
	gaps    gapPolicy
}

func (p *Pipeline) takeInputs(options *wire.Options) inputs {
	given := options.Need("buckets_path")
	variables := given.Items()
	if given.IsObject() {
		variables = wire.Read(options, given, nil, wire.Value.Members)
	}
	var names []string
	for i, variable := range variables {
		switch {
		case given.IsArray():
			variable.Name = "_value" + strconv.Itoa(i)
		case !given.IsObject():
			variable.Name = "_value"
		}
		names, p.paths = append(names, variable.Name), append(p.paths, result.ParsePath(wire.Read(options, variable, "", wire.Value.Text)))
	}
	return inputs{takeProgram(options, names), names, p.paths, takeGapPolicy(options)}
}

func takeProgram(options *wire.Options, variables []string) *script.Program {
	source := wire.Read(options, options.Need("script"), nil, script.Read)
	if options.Failed() {
		return nil
	}
	program, err := source.Compile(variables)
	options.Check(err)
	return program
}

// load sets the variables from a bucket, and reports whether none is a gap.
func (in inputs) load(bucket *result.Bucket) (complete bool, err error) {
	complete = true
	for i, path := range in.paths {
		points, err := in.gaps.read([]*result.Bucket{bucket}, path)
		if err != nil {
			return false, err
		}
		in.program.Set(in.names[i], points[0].value, points[0].absent)
		complete = complete && points[0].usable()
	}
	return complete, nil
}
