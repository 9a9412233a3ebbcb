package importer

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// readClient finds the client, its proxies and the virtual host in what
// stands before a combined line's time and after its user agent.
func (c combinedLayout) readClient(head, tail string, r *request) error {
	others, err := c.readHead(strings.Fields(head), r)
	if err != nil {
		return err
	}
	if tail != "" && tail != `"-"` {
		others = append(others, c.readTail(tail, r)...)
	}
	if r.parts[forwardedPart] != "" {
		return nil
	}
	// A field with no name is taken for X-Forwarded-For if it holds a public address.
	var visitor string
	for _, list := range others {
		public := c.proxies.rightmostPublic(hopsOf(list))
		switch {
		case visitor == "" && (public != "" || r.parts[forwardedPart] == ""):
			visitor, r.parts[forwardedPart] = public, list
		case public != "" && public != visitor && c.proxies.contain(hopOf(r.parts[peerPart])):
			return needsLogFormat("two fields hold a forwarded address, and they differ")
		}
	}
	return nil
}

// readHead reads the words before the time. It returns the other public addresses among them.
func (c combinedLayout) readHead(words []string, r *request) (others []string, err error) {
	if len(words) < 3 {
		return nil, errors.New("want an address, an identity and a user before the time")
	}
	if r.parts[peerPart] = words[0]; len(words) == 3 {
		return nil, nil
	}
	words = joinLists(words)
	at := clientAmong(words)
	client := words[at]
	for i, word := range words {
		switch {
		case i == at || !isAddress(word):
		case i < at && hasPort(word) && !hasPort(client):
			r.parts[hostPart] = withoutPort(word)
		case i < at && isHostName(client):
			return nil, needsLogFormat("an address and a name stand before the identity, and either could be the visitor")
		case i < at && !isAddress(client):
			client, at = word, i
		case c.proxies.rightmostPublic(hopsOf(word)) == "":
		case i < at && !c.proxies.contain(hopOf(client)) && !slices.Contains(hopsOf(word), hopOf(client)):
			return nil, needsLogFormat("two public addresses stand before the identity, and either could be the visitor")
		default:
			others = append(others, word)
		}
	}
	r.parts[peerPart] = client
	// Only a name right before the client is a virtual host. Further left are the names of machines.
	for _, word := range slices.Backward(words[:at]) {
		if isHostName(word) {
			r.parts[hostPart] = withoutPort(word)
		}
		if isHostName(word) || !isAddress(word) && !minorField.MatchString(word) {
			break
		}
	}
	return others, nil
}

// minorField is a duration, a port or a scheme.
var minorField = regexp.MustCompile(`^(?:[\d.]+(?:[mµun]?s)?|-|https?)$`)

// joinLists makes one word of "a, b, c".
func joinLists(words []string) (joined []string) {
	start := 0
	for i, word := range words {
		if !strings.HasSuffix(word, ",") || i == len(words)-1 {
			joined, start = append(joined, strings.Join(words[start:i+1], " ")), i+1
		}
	}
	return joined
}

// clientAmong finds the word before the identity, which is nearly always a dash.
// It looks from the left, since a visitor chooses the words of the user's name.
func clientAmong(words []string) int {
	last := max(len(words)-3, 0)
	for _, fits := range []func(i int) bool{
		func(i int) bool { return words[i+1] == "-" && isAddress(words[i]) },
		func(i int) bool { return words[i+1] == "-" && words[i] != "-" },
		func(i int) bool { return isAddress(words[i]) },
	} {
		for i := 0; i <= last && i+1 < len(words); i++ {
			if fits(i) {
				return i
			}
		}
	}
	return last
}

var hostName = regexp.MustCompile(`^(?:(?:[\w-]+\.)+[A-Za-z][\w-]*\.?|localhost|[A-Za-z][\w.-]*:\d+|[\w.-]+\.[A-Za-z][\w-]*:\d+)$`)

// isHostName wants a domain or a port, since a single word may as well name a container.
func isHostName(word string) bool { return hostName.MatchString(word) }

// readTail reads the fields after the user agent. It returns the lists of addresses that have no name.
func (c combinedLayout) readTail(tail string, r *request) (others []string) {
	for place := 0; tail != ""; place++ {
		var name, value string
		name, value, tail = cutTailField(tail)
		switch as := roleOf(fold(name)); {
		case as.part == hostPart:
			r.set(as, withoutPort(value))
		case !slices.ContainsFunc(hopsOf(value), isIP):
		case as.part == peerPart:
			r.set(role{part: realIPPart}, value)
		case as.part.isAddress():
			r.set(as, value)
		case name != "":
		// An upstream server has a port, or is private. nginx's own format has the header first.
		case place == 0 && !hasPort(value), (place == 0 || !hasPort(value)) && c.proxies.rightmostPublic(hopsOf(value)) != "":
			others = append(others, value)
		}
	}
	return others
}

// cutTailField takes value, "value", name=value or name="value" off the front of text.
func cutTailField(text string) (name, value, rest string) {
	if at := strings.IndexAny(text, ` "=`); at > 0 && text[at] != ' ' {
		name, text = text[:at], strings.TrimPrefix(text[at:], "=")
	}
	if strings.HasPrefix(text, `"`) {
		value, rest, _ = cutLogString(text, "field") // one that is not closed ends the line
		return name, value, rest
	}
	for end := 0; end < len(text); end++ {
		if text[end] == ' ' && (end == 0 || text[end-1] != ',') {
			return name, text[:end], strings.TrimLeft(text[end:], " ")
		}
	}
	return name, text, ""
}
