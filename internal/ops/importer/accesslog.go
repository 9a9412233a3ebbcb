package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/griddlehq/griddle/internal/store/event"
)

// A logLayout reads the lines of one kind of access log.
type logLayout interface {
	fmt.Stringer
	// parse fills an empty request from a line. It returns errDirective for a line that is no record.
	parse(text string, r *request) error
}

// layoutOf finds the layout that reads a line, or gives nil.
func layoutOf(text string, opts *Options) logLayout {
	if strings.HasPrefix(text, w3cFields) {
		return &w3cLayout{}
	}
	for _, layout := range []logLayout{combinedLayout{opts.TrustedProxies}, &balancerLayout{}} {
		var r request
		if err := layout.parse(text, &r); err == nil || errors.Is(err, errAmbiguous) {
			return layout
		}
	}
	return nil
}

// logReader turns the lines of an access log that are views into events.
type logReader struct {
	lines  *lineReader
	layout logLayout
	opts   *Options
	logSurvey
	request  request
	previous string // the last line that was whole
	// objects gives a JSON line that --log-format reads the id that it has without the flag.
	objects jsonReader
}

func newLogReader(lines *lineReader, sample []byte, layout logLayout, opts *Options) (r *logReader, err error) {
	r = &logReader{lines: lines, layout: layout, opts: opts, objects: jsonReader{mapper: newMapper(opts)}}
	r.logSurvey, err = surveyLog(sample, layout, opts)
	return r, err
}

func (r *logReader) describe() File {
	return File{Format: AccessLog, Layout: r.layout.String(), Site: r.site}
}

func (r *logReader) next() (record, int, error) {
	for {
		l, err := r.lines.nextText()
		if err != nil {
			return record{}, l.number, err
		}
		if rec, err := r.parse(l); !errors.Is(err, errDirective) {
			return rec, l.number, err
		}
	}
}

func (r *logReader) parse(l line) (record, error) {
	rec, text := record{content: l.text, isRequest: true}, unwrap(l.text)
	at, err := readLogLine(l.text, text, r.layout, r.opts, &r.request)
	switch {
	case errors.Is(err, errDirective), errors.Is(err, errAmbiguous) && r.ambiguous:
		return record{}, err
	case err != nil:
		return record{}, badRecord{err}
	case l.unended && isCutShort(text, r.previous):
		// The rest of this line may still be on its way to the disk. Stored now, it
		// would count a second time when the grown file is imported.
		return record{}, badRecord{errors.New("the line is cut short: it has fewer fields than the one before")}
	}
	r.previous = text

	target, err := r.request.view()
	if err != nil {
		return rec, err
	}
	parts := &r.request.parts
	address, forwards := proxies(r.opts.TrustedProxies).visitor(&r.request)
	rec.Input, rec.viaCDN = event.Input{Event: event.Pageview, Timestamp: at, Properties: make(event.Properties, 0, 4)}, forwards
	rec.setDefault(urlProperty, withoutDefaultPort(absoluteURL(cmp.Or(r.opts.Host, parts[hostPart], r.site), target)))
	rec.setDefault(referrerProperty, parts[referrerPart])
	rec.setDefault(agentProperty, parts[agentPart])
	rec.setDefault(addressProperty, cmp.Or(address, "-"))
	if strings.HasPrefix(text, "{") {
		r.objects.identify(&rec, text)
	}
	return rec, nil
}

const logTimeLayout = "02/Jan/2006:15:04:05 -0700"

// readLogLine fills r from a line, and returns its time.
func readLogLine(whole, unwrapped string, layout logLayout, opts *Options, r *request) (time.Time, error) {
	*r = request{}
	err := layout.parse(unwrapped, r)
	if err != nil && opts.logLayout != nil && whole != unwrapped {
		*r = request{}
		err = layout.parse(whole, r) // What looked like a prefix is the format's own.
	}
	if err != nil {
		return time.Time{}, err
	}
	if at, err := time.Parse(logTimeLayout, r.parts[timePart]); err == nil {
		return at, nil
	}
	return clock{zone: opts.Timezone, order: opts.DateOrder}.parse(r.parts[timePart])
}

// isCutShort reports whether a line lacks quoted fields that the one before it has.
func isCutShort(text, previous string) bool {
	quotes := func(text string) int { return strings.Count(text, `"`) - strings.Count(text, `\"`) }
	return quotes(text) < quotes(previous)
}
