package importer

import (
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/ops/exporter"
)

const (
	firstJSON  = `{"event":"a}\"[","timestamp":"2026-03-01T10:00:00.250Z","distinct_id":"u","properties":{"n":9007199254740993,"o":{"k":[null]}}}`
	secondJSON = `{"event":"b","timestamp":"2026-03-01T10:00:01.000Z","distinct_id":"7","session_id":"s"}`
)

func TestJSONEnvelopes(t *testing.T) {
	want := mustImport(t, Options{}, firstJSON+"\n"+secondJSON)
	same(t, spelled(want), []string{firstJSON, secondJSON})
	indent := strings.NewReplacer(`{"event`, "{\r\n  \"event", `","`, "\",\r\n  \"").Replace
	for name, content := range map[string]string{
		"array":            "[" + firstJSON + "," + secondJSON + "]",
		"indented array":   indent("\uFEFF[\n" + firstJSON + ",\n" + secondJSON + ",\n]\n"),
		"indented objects": indent(firstJSON + "\n" + secondJSON),
		"closing line":     firstJSON + "\n" + secondJSON + "\n{\"exported\":2}\n",
		"other names":      firstJSON + "\n" + `{"sessionId":"s","userId":7,"ts":1772359201,"eventName":"b","id":null}`,
	} {
		t.Run(name, func(t *testing.T) { same(t, mustImport(t, Options{}, content), want) })
	}
}

func TestBadJSONIsRejectedAlone(t *testing.T) {
	bad := []string{firstJSON, `{"event":NaN}`, `7`, `{"event":["a"]}`, `{"event":"a","timestamp":true}`, secondJSON}
	want := map[int]string{2: "not valid JSON", 3: "not a JSON object", 4: "event: want text", 5: "timestamp"}
	for _, content := range []string{strings.Join(bad, "\n"), "[" + strings.Join(bad, ",\r\n") + "]"} {
		r := importText(Options{}, content)
		wantRejections(t, r, want)
		same(t, r.Stored, 2)
	}
}

func TestIncompleteJSONIsAnError(t *testing.T) {
	wantError(t, importText(Options{}, "["+firstJSON+",").err, "the JSON array is not closed")
	wantError(t, importText(Options{}, "["+firstJSON+",\n"+secondJSON[:20]).err, "line 2: the file is damaged or cut short")
	wantError(t, importText(Options{}, firstJSON+"\n"+exporter.FailureMark+"\n").err, "the file is incomplete")
	wantError(t, importText(Options{}, cleanCSV+exporter.FailureMark+"\n").err, "the file is incomplete")
	wantError(t, importText(Options{}, exporter.FailureMark+"\n").err, "the file is incomplete")
}

func TestUndatedEventsAreCounted(t *testing.T) {
	r := importText(Options{}, `{"event":"a","distinct_id":"u"}`)
	same(t, []int{r.Stored, r.Undated}, []int{1, 1})
	same(t, r.First.IsZero(), true)
}

func TestPostHogExports(t *testing.T) {
	const want = `{"event":"$autocapture","timestamp":"2026-03-01T10:00:00.250Z","distinct_id":"u",` +
		`"properties":{"$session_id":"s","$time":5,"$elements_chain":"a:href"}}`
	for name, content := range map[string]string{
		"JSON lines": `{"uuid":"e1","event":"$autocapture","distinct_id":"u","team_id":2,"person_id":"p","person_properties":{"email":"a@b.example"},` +
			`"timestamp":"2026-03-01T10:00:00.250000+00:00","created_at":"2026-03-02T00:00:00Z","_inserted_at":"2026-03-02T00:00:00Z",` +
			`"elements_chain":"a:href","properties":{"$session_id":"s","$time":5}}`,
		"properties as text": `{"uuid":"e1","event":"$autocapture","distinct_id":"u","timestamp":"2026-03-01 10:00:00.250000",` +
			`"elements_chain":"a:href","properties":"{\"$session_id\":\"s\",\"$time\":5}"}`,
		"flattened CSV": "*.uuid,*.event,*.properties.$session_id,*.properties.$time,*.timestamp,*.team_id,*.distinct_id,*.elements_chain,person.id\n" +
			"e1,$autocapture,s,5,2026-03-01 10:00:00.250000+00:00,2,u,a:href,p\n",
	} {
		t.Run(name, func(t *testing.T) {
			events := mustImport(t, Options{}, content)
			same(t, spelled(events), []string{want})
			same(t, events[0].ID, "e1")
		})
	}
	const plain = `{"uuid":"e1","event":"a","distinct_id":"u","team_id":2}`
	same(t, len(mustImport(t, Options{}, plain)[0].Properties), 1)
	same(t, len(mustImport(t, Options{Format: PostHog}, plain)[0].Properties), 0)
}
