package capture

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Visitors makes ids for one project and one day. Once the day's salt is gone,
// nobody can tell which address an id came from, or find its owner on another day.
type Visitors struct{ daySalt, projectSalt []byte }

// ID names the sender of an event by the address and user agent in its properties.
// Extra tells apart those who share both.
func (v Visitors) ID(properties event.Properties, extra string) string {
	mac := hmac.New(sha256.New, v.daySalt)
	fmt.Fprintf(mac, "%q%q%q%q", v.projectSalt, properties.Get(AddressProperty).Text(), properties.Get(UserAgentProperty).Text(), extra)
	return "cookieless_" + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16])
}
