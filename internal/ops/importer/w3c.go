package importer

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

const w3cFields = "#Fields:"

// errDirective is a line that describes the log, and is no record.
var errDirective = errors.New("a directive")

// w3cLayout reads the W3C extended format of IIS and CloudFront. A #Fields line
// names the fields of the lines below it, and may come again with others.
type w3cLayout struct {
	roles      []role
	date, time int    // places, or -1
	day        string // of #Date, for lines that have only a time
	values     []string
}

func (*w3cLayout) String() string { return "W3C extended" }

func (w *w3cLayout) parse(text string, r *request) (err error) {
	if strings.HasPrefix(text, "#") {
		return w.readDirective(text)
	}
	if w.roles == nil {
		return errors.New("no #Fields line names this line's fields")
	}
	if strings.Contains(text, "\t") {
		w.values = strings.Split(text, "\t")
	} else if w.values, err = splitFields(w.values[:0], text); err != nil {
		return err
	}
	if len(w.values) != len(w.roles) {
		return fmt.Errorf("the line has %d fields, and #Fields names %d", len(w.values), len(w.roles))
	}
	for i, value := range w.values {
		r.set(w.roles[i], asUTF8(value))
	}
	day := w.day
	if w.date >= 0 {
		day = w.values[w.date]
	}
	r.parts[timePart] = day + "T" + w.values[w.time] + "Z" // The format has no other zone.
	decodeW3C(r)
	return nil
}

func (w *w3cLayout) readDirective(text string) error {
	if date, ok := strings.CutPrefix(text, "#Date:"); ok {
		w.day, _, _ = strings.Cut(strings.TrimSpace(date), " ")
	}
	names, ok := strings.CutPrefix(text, w3cFields)
	if !ok {
		return errDirective
	}
	w.roles, w.date, w.time = nil, -1, -1
	var has [partCount]bool
	for i, name := range strings.Fields(names) {
		switch name = fold(name); name {
		case "date":
			w.date = i
		case "time":
			w.time = i
		}
		w.roles = append(w.roles, roleOf(name))
		has[w.roles[i].part] = true
	}
	if w.time < 0 || !has[targetPart] || !has[peerPart] && !has[forwardedPart] {
		w.roles = nil
		return errors.New("#Fields must name time, c-ip and cs-uri-stem")
	}
	return errDirective
}

var encodedTwice = regexp.MustCompile(`%25([0-9A-Fa-f]{2})`)

// decodeW3C undoes what keeps spaces out of a field. IIS writes a plus. CloudFront
// percent-encodes, and so encodes once more what the browser had encoded.
func decodeW3C(r *request) {
	for _, p := range []part{targetPart, queryPart, referrerPart, agentPart, forwardedPart} {
		if strings.Contains(r.parts[p], "%25") {
			r.parts[p] = encodedTwice.ReplaceAllString(r.parts[p], "%$1")
		}
	}
	for _, p := range []part{agentPart, forwardedPart} {
		text := r.parts[p]
		if decoded, err := url.PathUnescape(text); err == nil && strings.Contains(text, "%20") {
			r.parts[p] = asUTF8(decoded)
		} else if !strings.Contains(text, " ") {
			r.parts[p] = strings.ReplaceAll(text, "+", " ")
		}
	}
}

// splitFields appends the fields of a line, which are separated by spaces and may be quoted.
func splitFields(fields []string, text string) (_ []string, err error) {
	for text != "" {
		var field string
		if text[0] != '"' {
			field, text, _ = strings.Cut(text, " ")
			text = skipSpaces(text)
		} else if field, text, err = cutLogString(text, "last field"); err != nil {
			return fields, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}
