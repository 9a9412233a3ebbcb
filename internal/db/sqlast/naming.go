package sqlast

import (
	"encoding/hex"
	"regexp"
	"strings"
)

// Naming is the prefix of columns or projections whose names say what text they
// were made for, so that a table is its own list of them.
type Naming string

var plainWord = regexp.MustCompile(`^[a-z0-9_]+$`)

// Name spells a text that is not a plain word in hex.
func (n Naming) Name(text string) Name {
	if plainWord.MatchString(text) {
		return Name(string(n) + "_" + text)
	}
	return Name(string(n) + "hex_" + hex.EncodeToString([]byte(text)))
}

// Text is the inverse of Name.
func (n Naming) Text(name string) (text string, found bool) {
	if digits, found := strings.CutPrefix(name, string(n)+"hex_"); found {
		decoded, err := hex.DecodeString(digits)
		return string(decoded), err == nil
	}
	return strings.CutPrefix(name, string(n)+"_")
}
