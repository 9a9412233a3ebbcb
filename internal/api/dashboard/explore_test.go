package dashboard_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/chromedp/chromedp/kb"

	"github.com/griddlehq/griddle/internal/browsertest"
)

// explorePage builds a question, and runs the command that it gives in a shell.
func explorePage(r *reader) {
	const awkward = `it's $(echo "not") <b>a</b> \ name`
	p := r.server.NewProject("explore")
	p.Call(http.MethodPost, "/usage", []map[string]any{
		{"id": "1", "tenant": awkward, "metric": "bytes", "value": "9007199254740993", "time": "2026-03-02T00:10:00Z"},
		{"id": "2", "tenant": awkward, "metric": "bytes", "value": 4, "time": "2026-03-03T10:00:00Z"},
		{"id": "3", "tenant": "zed", "metric": "bytes", "value": 50, "time": "2026-03-02T00:20:00Z"},
	}).Want(http.StatusOK, `"accepted":3`)

	r.open(p, march+"&page=explore")
	r.reads("No rows here")
	r.fill("Source", "usage")
	r.sees(".figure b", "3")

	r.press("Count of rows")
	r.fill("Function", "sum")
	r.press("Apply measure")
	r.sees(".figure b", "9,007,199,254,741,047")
	r.press("Add a grouping")
	r.fill("Field", "tenant")
	r.fill("Limit", "1")
	r.press("Apply grouping")
	r.sees(".legend bdi", awkward)
	r.keys("Sum of value by day", kb.Home)
	r.sees(".tooltip b", "9,007,199,254,740,993")

	r.press("Remove: Each day")
	r.seesRows("Result", awkward+" 9,007,199,254,740,997", "1 other 50")
	r.downloads("Download the result", `"tenant","Sum of value"`, `"`+strings.ReplaceAll(awkward, `"`, `""`)+`",9007199254740997`, `"(others)",50`)
	r.WaitFor(`document.querySelector(".result .tier") !== null`)
	r.press("Add a filter")
	r.fill("Field", "tenant")
	r.fill("Value", awkward)
	r.press("Apply filter")
	r.seesRows("Result", awkward+" 9,007,199,254,740,997")

	command := browsertest.Eval[string](r.Tab, `document.querySelector(".copyable code").textContent`)
	shell := exec.CommandContext(r.t.Context(), "sh", "-c", command)
	shell.Env = append(os.Environ(), "GRIDDLE_KEY="+p.Keys.Read, "no_proxy=*")
	output, err := shell.Output()
	if err != nil || !strings.HasPrefix(string(output), `{"data":{"measures":{"Sum of value":9007199254740997}`) || strings.Contains(command, p.Keys.Secret) {
		r.t.Errorf("%s\ngave %s, %v", command, output, err)
	}
}
