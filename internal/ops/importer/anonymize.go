package importer

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Anonymize gives each event that has an address and no distinct id, as its
// distinct id, a salted hash of the address and the user agent.
// Its id is salted too, since Run made it from text that holds the address,
// and there are few enough addresses to try them all.
//
// The salt so stays on the server, and a key that can only write can still import.
func Anonymize(salt []byte, events []event.Input) {
	mac := hmac.New(sha256.New, salt)
	var message, sum []byte
	hash := func(parts ...string) string {
		message = message[:0]
		for _, part := range parts {
			message = appendSized(message, part)
		}
		mac.Reset()
		mac.Write(message)
		sum = mac.Sum(sum[:0])
		return base64.RawURLEncoding.EncodeToString(sum[:15])
	}
	for i := range events {
		in := &events[i]
		if in.DistinctID != "" {
			continue
		}
		address := in.Properties.Get(addressProperty).Text()
		if address == "" {
			continue
		}
		in.DistinctID = hash("imported visitor", address, in.Properties.Get(agentProperty).Text())
		in.VisitorMadeByServer = true
		if in.ID != "" {
			in.ID = hash("imported id", in.ID)
		}
	}
}
