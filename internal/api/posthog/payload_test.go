package posthog

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"

	"github.com/griddlehq/griddle/internal/api/capture"
)

// In base64, this has both + and /.
const sampleEvent = `{"event":"größe ~~~???","properties":{"token":"key","distinct_id":7,"$set":{"a":1}},"$set":{"b":2},"offset":5}`

func gzipped(text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return out.String()
}

func encodings(json string) map[string]string {
	encoded := base64.StdEncoding.EncodeToString([]byte(json))
	return map[string]string{
		"JSON":            json,
		"padded JSON":     "\uFEFF\r\n " + json + "\r\n",
		"gzip":            gzipped(json),
		"base64":          encoded,
		"unpadded base64": strings.TrimRight(encoded, "="),
		"base64 of gzip":  base64.StdEncoding.EncodeToString([]byte(gzipped(json))),
		"form":            "compression=base64&data=" + url.QueryEscape(encoded),
		"unescaped form":  "data=" + encoded,
		"form of JSON":    "data=" + url.QueryEscape(json),
	}
}

var shapes = []string{sampleEvent, "[" + sampleEvent + "]", `{"api_key":"key","batch":[` + sampleEvent + "]}"}

func TestEveryEncodingOfEveryShape(t *testing.T) {
	for _, shape := range shapes {
		for name, body := range encodings(shape) {
			if got, err := parsePayload(t.Context(), body); err != nil || len(got.events) != 1 || strings.TrimSpace(got.events[0].Raw) != sampleEvent {
				t.Errorf("%s of %s gives %+v, %v", name, shape, got, err)
			}
		}
	}
}

func TestRefusedPayloads(t *testing.T) {
	f := func(body string, status int, reason string) {
		t.Helper()
		_, err := parsePayload(t.Context(), body)
		if refusal, ok := errors.AsType[*capture.Refusal](err); !ok || refusal.Status != status || !strings.Contains(refusal.Reason, reason) {
			t.Errorf("%.40q gives %#v, want %d and %q", body, err, status, reason)
		}
	}
	f("", http.StatusBadRequest, "not valid JSON")
	f("hello, world", http.StatusBadRequest, "not JSON, gzip, base64")
	f(`{"batch":[`, http.StatusBadRequest, "not valid JSON")
	f(`{"batch":{}}`, http.StatusBadRequest, "must be an event, an array")
	f(strings.Repeat("[", 1<<20), http.StatusBadRequest, "not valid JSON")
	f(gzipped(sampleEvent)[:40], http.StatusBadRequest, "cannot be read")
	f(gzipped(strings.Repeat(" ", maxBodyBytes+1)), http.StatusRequestEntityTooLarge, "20 MiB")
	f("["+strings.Repeat("1,", 100_000)+"1]", http.StatusRequestEntityTooLarge, "more than 100000")
}

func TestEventTime(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	f := func(sentAt, fields, want string) {
		t.Helper()
		in, err := decodeEvent(gjson.Parse("{"+fields+"}"), newClock(now, sentAt))
		got := in.Timestamp.UTC().Format("01-02 15:04:05.999")
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%s sent at %q is %s, want %s", fields, sentAt, got, want)
		}
	}
	const ten = `"timestamp":"2026-03-01T10:00:00.250Z"`
	f("", ``, "03-01 12:00:00")
	f("2026-03-01T15:00:00Z", `"timestamp":null`, "03-01 12:00:00")
	f("", ten, "03-01 10:00:00.25")
	f("2026-03-01T15:00:00Z", ten, "03-01 07:00:00.25")
	f("1772359260000", ten, "03-01 11:59:00.25") // 10:01
	f("2026-03-01T11:59:59Z", ten, "03-01 10:00:00.25")
	f("yesterday", ten, "03-01 10:00:00.25")
	f("0001-01-01T00:00:00Z", ten, "03-01 10:00:00.25")
	f("1970-01-01T00:01:00Z", `"timestamp":"1970-01-01T00:00:00Z"`, "03-01 11:59:00")
	f("2026-03-01T15:00:00Z", ten+`,"offset":1500`, "03-01 11:59:58.5")
	f("2026-03-01T15:00:00Z", ten+`,"properties":{"$ignore_sent_at":true}`, "03-01 10:00:00.25")
	f("2026-03-01T15:00:00Z", ten+`,"options":{"disable_skew_correction":true}`, "03-01 10:00:00.25")
	f("", `"timestamp":"2026-03-02T11:00:00Z"`, "03-02 11:00:00")
	f("", `"timestamp":"2026-03-02T11:00:01Z"`, "03-01 12:00:00")
	f("", `"timestamp":"2026-03-01T10:00:00.123456+0200"`, "03-01 08:00:00.123")
	f("", `"timestamp":"2026-03-01 10:00:00"`, "03-01 10:00:00")
	f("", `"timestamp":"01/03/2026"`, "refused")
	f("", `"timestamp":1772359260`, "refused")
}

func TestEventFields(t *testing.T) {
	f := func(object, want string) {
		t.Helper()
		in, err := decodeEvent(gjson.Parse(object), clock{})
		got := string(in.AppendJSON(nil))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", object, got, want)
		}
	}
	f(`{"uuid":"u","event":"e","distinct_id":12345678901234567890,"properties":[],"type":"capture"}`, `{"id":"u","event":"e","distinct_id":"12345678901234567890"}`)
	f(`{"event":"e","properties":{"distinct_id":"a"}}`, `{"event":"e","distinct_id":"a"}`)
	f(`{"event":"e","distinct_id":"a","properties":{"distinct_id":"b"}}`, `{"event":"e","distinct_id":"a","properties":{"distinct_id":"b"}}`)
	f(`{"event":"e","distinct_id":" "}`, `{"event":"e","distinct_id":""}`)
	f(`{"event":"e","distinct_id":"`+strings.Repeat("ö", 201)+`"}`, `{"event":"e","distinct_id":"`+strings.Repeat("ö", 200)+`"}`)
	f(`{"$set":{"a":1},"$set_once":null,"$unset":["c"],"properties":{"$set":{"a":0,"b":2},"$set_once":{"d":4}}}`,
		`{"event":"","distinct_id":"","properties":{"$set":{"a":1,"b":2},"$set_once":{"d":4},"$unset":["c"]}}`)
	f(`{"session_id":"s","window_id":"w","options":{"process_person_profile":false}}`,
		`{"event":"","distinct_id":"","session_id":"s","properties":{"$window_id":"w","$process_person_profile":false}}`)
	f(`{"properties":"a"}`, "properties must be an object")
	f(`"e"`, "an event must be a JSON object")
	f("{\"event\":\"\xff\"}", "not valid UTF-8")
}

// A body is either refused with a reason, or gives events that are valid JSON.
func FuzzPayload(f *testing.F) {
	for _, shape := range shapes {
		for _, body := range encodings(shape) {
			f.Add(body)
		}
	}
	f.Add(`{"sent_at":"2026-03-01","batch":[null,{"timestamp":"2026-03-01 10:00:00+02","options":{"cookieless_mode":true},"$unset":[]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		parsed, err := parsePayload(t.Context(), body)
		if refusal, worded := errors.AsType[*capture.Refusal](err); err != nil && (!worded || refusal.Status/100 != 4) {
			t.Fatalf("the sender is not told why: %v", err)
		}
		now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
		for _, object := range parsed.events {
			in, err := decodeEvent(object, newClock(now, parsed.sentAt.String()))
			if err != nil {
				continue
			}
			if json := in.AppendJSON(nil); !gjson.ValidBytes(json) || !utf8.Valid(json) || in.Timestamp.After(now.Add(furthestAhead)) {
				t.Fatalf("%s becomes %s", object.Raw, json)
			}
		}
	})
}
