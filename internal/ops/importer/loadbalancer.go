package importer

import (
	"errors"
	"strings"
)

// balancerLayout reads the logs of AWS's Application and Classic Load Balancers.
// They differ in the connection's type, which the first has before these fields:
//
//	time balancer client:port target:port 3×seconds status target_status 2×bytes "request" "agent" …
type balancerLayout struct{ fields []string }

func (*balancerLayout) String() string { return "AWS load balancer" }

func (b *balancerLayout) parse(text string, r *request) (err error) {
	const timeField, clientField, statusField, requestField, agentField = 0, 2, 7, 11, 12
	if kind, rest, _ := strings.Cut(text, " "); !isISOTime(kind) {
		text = rest
	}
	if b.fields, err = splitFields(b.fields[:0], text); err != nil {
		return err
	}
	if len(b.fields) <= agentField || !isISOTime(b.fields[timeField]) {
		return errNoBalancerLine
	}
	// The port always follows, also an IPv6 address that has no brackets.
	client := b.fields[clientField]
	client = strings.Trim(client[:max(strings.LastIndexByte(client, ':'), 0)], "[]")
	if status := b.fields[statusField]; !isIP(client) || len(status) != 3 && status != "-" {
		return errNoBalancerLine
	}
	r.parts[timePart], r.parts[peerPart], r.parts[statusPart] = b.fields[timeField], client, b.fields[statusField]
	r.parts[requestLinePart], r.parts[agentPart] = asUTF8(b.fields[requestField]), asUTF8(b.fields[agentField])
	return nil
}

var errNoBalancerLine = errors.New("not a line of a load balancer's log")
