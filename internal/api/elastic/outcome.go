package elastic

import (
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/griddlehq/griddle/internal/api/elastic/eserr"
	"github.com/griddlehq/griddle/internal/store/index/write"
)

// These append the members of an object. A bulk reply has one for each
// document, so reflection would cost as much as parsing the documents does.

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // Invalid UTF-8 is written as U+FFFD.
	return out
}

func appendNames(out []byte, indexName, id string) []byte {
	out = append(appendString(append(out, `"_index":`...), indexName), `,"_id":`...)
	if id == "" {
		return append(out, "null"...)
	}
	return appendString(out, id)
}

func appendVersion(out []byte, version uint32, seq uint64) []byte {
	out = strconv.AppendUint(append(out, `,"_version":`...), uint64(version), 10)
	out = strconv.AppendUint(append(out, `,"_seq_no":`...), seq, 10)
	return strconv.AppendInt(append(out, `,"_primary_term":`...), primaryTerm, 10)
}

func appendOutcome(out []byte, outcome write.Outcome) []byte {
	out = appendVersion(appendNames(out, outcome.Index, outcome.ID), outcome.Version, outcome.Seq)
	out = append(append(out, `,"result":"`...), outcome.Result...)
	return append(out, `","_shards":{"total":1,"successful":1,"failed":0}`...)
}

func appendFailure(out []byte, failure *eserr.Error) []byte {
	encoded, _ := json.Marshal(failure) // Strings always encode.
	return append(append(out, `,"error":`...), encoded...)
}
