package source

import (
	"bytes"
	"os"
	"regexp"
	"testing"

	"github.com/griddlehq/griddle/internal/testenv"
)

func TestTheDocsExplainEveryTierAndReason(t *testing.T) {
	code, err := os.ReadFile("tier.go")
	if err != nil {
		t.Fatal(err)
	}
	docs, err := os.ReadFile(testenv.Path(t, "docs/internals/ladder.md"))
	if err != nil {
		t.Fatal(err)
	}
	names := regexp.MustCompile(`(?:Tier|Reason) += "(\w+)"`).FindAllSubmatch(code, -1)
	if len(names) == 0 {
		t.Fatal("tier.go declares no names")
	}
	for _, name := range names {
		if !bytes.Contains(docs, []byte("`"+string(name[1])+"`")) {
			t.Errorf("docs/internals/ladder.md does not explain %s", name[1])
		}
	}
}
