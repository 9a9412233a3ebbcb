package importer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func idsOf(t *testing.T, opts Options, contents ...string) []string {
	t.Helper()
	var paths []string
	for _, content := range contents {
		paths = append(paths, save(t, "file", content))
	}
	r := importPaths(t.Context(), opts, paths...)
	if r.err != nil {
		t.Fatal(r.err)
	}
	ids := map[string]bool{}
	for _, in := range r.events {
		ids[in.ID] = true
	}
	return slices.Sorted(maps.Keys(ids))
}

func TestTwinsInSeveralFilesAreKeptAndCopiesAreNot(t *testing.T) {
	// A letter is a line, and a capital one is no view.
	asLog := func(letters string) (log string) {
		for _, letter := range letters {
			log += view(int(letter|0x20), fmt.Sprint("/", string(letter), map[bool]string{true: ".css"}[letter < 'a']))
		}
		return log
	}
	f := func(want int, files ...string) {
		t.Helper()
		for i := range files {
			files[i] = asLog(files[i])
		}
		all := idsOf(t, Options{}, files...)
		if len(all) != want {
			t.Errorf("got %d events, want %d", len(all), want)
		}
		slices.Reverse(files)
		same(t, idsOf(t, Options{tallyMemory: 2}, files...), all)
		for _, file := range files {
			for _, id := range idsOf(t, Options{}, file) {
				same(t, slices.Contains(all, id), true)
			}
		}
	}
	// Two servers.
	f(4, "as", "bs")
	f(4, "st", "su")
	f(4, "as", "st")
	f(4, "ast", "s")
	f(2, "As", "Bs")
	f(6, "stu", "stv")
	f(9, "ass", "bs", "csss")
	// Copies: whole, before the log grew, of its end, of two logs, overlapping, and filtered.
	f(3, "ass", "ass")
	f(1, "s", "s")
	f(4, "assb", "as", "a")
	f(4, "abst", "st")
	f(4, "ab", "st", "abst")
	f(4, "abs", "bst")
	f(3, "aBsTu", "asu")
	f(5, "as", "ast", "bs")

	// The first line of this copy lost the start of its address.
	whole := asLog("abcdefghijklmnopqrst")
	same(t, len(idsOf(t, Options{}, whole, whole[1:])), 21)

	web1, web2 := asLog("as"), asLog("bs")
	r := importPaths(t.Context(), Options{Stdin: strings.NewReader(web1)}, "-", save(t, "copy", gzipped(web1)), save(t, "web2", web2))
	ids := map[string]bool{}
	for _, in := range r.events {
		ids[in.ID] = true
	}
	same(t, slices.Sorted(maps.Keys(ids)), idsOf(t, Options{}, web1, web2))
}

func TestExportsThatOverlapAddNothingTwice(t *testing.T) {
	export := func(users string) string {
		text := "time,user,event\n"
		for _, user := range users {
			text += fmt.Sprintf("2026-03-01T10:00:00Z,%c,e\n", user)
		}
		return text
	}
	same(t, len(idsOf(t, Options{}, export("axbycz"), export("zdyexf"))), 9)
	same(t, len(idsOf(t, Options{}, export("axb"), export("cxd"))), 6)
}

func TestTablesOfUnnamedVisitorsThatBothCountFromOne(t *testing.T) {
	const header = "id,time,ip,url\n"
	first, second := "1,2026-03-01T10:00:00Z,192.0.2.1,/a\n", "1,2026-03-01T11:00:00Z,192.0.2.2,/b\n"
	same(t, len(idsOf(t, Options{}, header+first+first, header+second)), 2)
}

func TestTwinsFarApartAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var log strings.Builder
	const lines = 5000
	for range lines {
		page := random.IntN(2000)
		log.WriteString(view(page/3, fmt.Sprint("/", page)))
	}
	spilled := idsOf(t, Options{tallyMemory: 50}, log.String())
	same(t, len(spilled), lines)
	same(t, spilled, idsOf(t, Options{}, log.String()))
}

func TestTheTallyHoldsLittleInMemory(t *testing.T) {
	counts := tally{limit: 100}
	defer counts.close()
	for i := range 10_000 {
		counts.put(tallyKey{uint64(i) * 7919, int64(i)}, count{uint32(i), severalFiles})
	}
	if len(counts.recent) > 100 || len(counts.runs) > 7 || counts.err != nil {
		t.Errorf("%d counts and %d runs are held, error %v", len(counts.recent), len(counts.runs), counts.err)
	}
	if got := counts.get(tallyKey{7919 * 5, 5}); got != (count{5, severalFiles}) {
		t.Errorf("got %v", got)
	}
}
