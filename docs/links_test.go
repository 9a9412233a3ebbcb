// Package docs holds no code, only the test that keeps the documentation's links working.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	repository := os.DirFS("..")
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, err := fs.Glob(repository, pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, page := range pages {
			for _, target := range brokenLinks(t, repository, page) {
				t.Errorf("%s links to %s, which does not exist", page, target)
			}
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"b.md": {Data: []byte("# What `--apply` adds\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"docs/a.md": {Data: []byte("# One's own\n" +
			"[good](../b.md#what---apply-adds) [good](../b.md#twice-1) [good](#ones-own) [good](https://example.com/#x) `[code](x.md)`\n" +
			"[bad](b.md) [bad](../b.md#comment) [bad](#twice) ![bad](a.png)\n")},
	}
	got, want := brokenLinks(t, files, "docs/a.md"), []string{"b.md", "../b.md#comment", "#twice", "a.png"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// brokenLinks lists the relative links of a page whose file or heading is missing.
func brokenLinks(t *testing.T, files fs.FS, page string) (broken []string) {
	t.Helper()
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, files, page), ""), -1) {
		target := match[1]
		if strings.Contains(target, ":") {
			continue
		}
		name, anchor, _ := strings.Cut(target, "#")
		file := page
		if name != "" {
			file = path.Join(path.Dir(page), name)
		}
		if _, err := fs.Stat(files, file); err != nil || anchor != "" && !slices.Contains(anchors(prose(t, files, file)), anchor) {
			broken = append(broken, target)
		}
	}
	return broken
}

// prose reads a page without its code blocks.
func prose(t *testing.T, files fs.FS, page string) string {
	t.Helper()
	text, err := fs.ReadFile(files, page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors names a page's headings as GitHub does.
func anchors(text string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}
