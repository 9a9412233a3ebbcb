package doctor

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
	"github.com/griddlehq/griddle/internal/db/clickhouse/chtest"
)

var update = flag.Bool("update", false, "rewrite the golden reports")

// testDatabase is in the definition of a view, and differs from run to run.
var testDatabase = regexp.MustCompile(`test_\w+\.`)

// TestRules runs testdata/rules/RULE.txtar, whose sections are:
//
//	tables                 what the cases share
//	fires: WHY             statements on which the rule fires, from the files and on real tables
//	quiet: WHY             a near miss, on which it fires on neither
//	fires on data: WHY     it fires only on real tables
//	quiet on data: WHY     it fires only from the files
//	result                 the rows that the fix of the case before must return, or leave in its table
//
// Every fix is run, and must keep the rows unless the case has a result. The file's
// "proof:" line says how each fix of a query has to beat the query
// itself, unless the case is marked ", by memory" or ", unproven". RULE.golden has what is reported.
func TestRules(t *testing.T) {
	t.Parallel()
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join("testdata", "rules", r.name)
			archive, err := txtar.ParseFile(path + ".txtar")
			if err != nil {
				t.Fatal(err)
			}
			_, proof, _ := strings.Cut(string(archive.Comment), "proof: ")
			b := &ruleBench{rule: r.name, proof: strings.TrimSpace(proof), t: t}
			kinds := map[string]bool{}
			for i, section := range archive.Files {
				switch section.Name {
				case "tables":
					b.tables = string(section.Data)
				case "result":
				default:
					result := ""
					if i+1 < len(archive.Files) && archive.Files[i+1].Name == "result" {
						result = string(archive.Files[i+1].Data)
					}
					kinds[section.Name[:len("fires")]] = true
					t.Run(section.Name, func(t *testing.T) { b.run(t, section.Name, string(section.Data), result) })
				}
			}
			if !kinds["fires"] || !kinds["quiet"] {
				t.Error("a rule needs a case where it fires, and a near miss")
			}
			wantGolden(t, path+".golden", testDatabase.ReplaceAllString(b.report.String(), ""))
		})
	}
}

type ruleBench struct {
	t                   *testing.T
	rule, proof, tables string
	// db is nil once a case has changed it.
	db     *asksOnce
	report strings.Builder
}

func (b *ruleBench) run(t *testing.T, title, script, result string) {
	kind, _, _ := strings.Cut(title, ":")
	kind, unproven := strings.CutSuffix(kind, ", unproven")
	kind, byMemory := strings.CutSuffix(kind, ", by memory")
	if byMemory {
		defer func(proof string) { b.proof = proof }(b.proof)
		b.proof = "memory"
	}
	schema, queries := b.tables, script
	if b.tables == "" {
		schema, queries = script, ""
	}
	if b.db == nil || b.tables == "" {
		b.db = &asksOnce{chtest.NewEmbedded(b.t), map[string][][]any{}}
		execute(t, b.db, schema)
	}
	db := b.db

	report, err := ExamineFiles(t.Context(), db, scripts(schema), scripts(queries), Options{ShowLiterals: true})
	if fired := len(b.own(t, report, err)) > 0; fired != (kind == "fires" || kind == "quiet on data") {
		t.Errorf("from the files, got %+v", report.Findings)
	}
	findings := b.examine(t, db, queries)
	if fired := len(findings) > 0; fired != strings.HasPrefix(kind, "fires") {
		t.Fatalf("on real tables, got %+v", findings)
	}
	if len(findings) == 0 {
		return
	}
	found := findings[len(findings)-1]
	fmt.Fprintf(&b.report, "== %s\n%s\n%s\n\n", title, found.Evidence, found.Fix)

	settings := ""
	for line := range strings.Lines(queries) {
		if strings.HasPrefix(line, "SET ") {
			settings += line
		}
	}
	var before *candidate
	var want []string
	switch {
	case result != "":
		want = slices.Collect(strings.Lines(result))
	case found.Query == "":
		want = currentRows(t, db, found.Table, "*")
	case unproven:
		want = resultOf(t, db, settings+found.Query)
	case b.proof == "bytes" || b.proof == "memory":
		before = measure(t, db, settings+found.Query, b.proof)
	default:
		before = measure(t, db, queries, b.proof)
	}
	columns := ""
	if found.Query == "" {
		columns = strings.Join(columnsOf(t, db, found.Table), ", ")
	}
	rewrite, altered := applyFix(t, db, found.Fix)
	if altered {
		b.db = nil
	}
	// The view that a fix has set aside is still at fault.
	if again := filtered(b.examine(t, db, settings+rewrite), func(f Finding) bool { return f.Table != found.Table+"_old" }); len(again) > 0 {
		t.Errorf("the fix is itself found: %+v", again)
	}
	switch {
	case before != nil:
		b.prove(t, db, before, measure(t, db, settings+rewrite, b.proof))
	case rewrite == "":
		if got := currentRows(t, db, found.Table, columns); !slices.Equal(got, want) {
			t.Errorf("the fix leaves the rows %q, want %q", got, want)
		}
	default:
		if got := resultOf(t, db, settings+rewrite); !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("the fix returns %q, want %q, and some rows", got, want)
		}
	}
}

func (b *ruleBench) examine(t *testing.T, db clickhouse.DB, queries string) []Finding {
	t.Helper()
	var workload []Statement
	err := newTestExam(t, db).eachStatement(File{Content: []byte(queries)}, "", func(statement fileStatement) error {
		final := setsFinal(statement.settings.With(statement.Output.Assignments()))
		workload = append(workload, Statement{SQL: statement.Root.SQL(), Params: statement.params, Final: final})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	report, err := Examine(t.Context(), db, workload, Options{ShowLiterals: true})
	if len(report.Notes) > 0 {
		t.Errorf("something was not examined: %q", report.Notes)
	}
	return b.own(t, report, err)
}

func (b *ruleBench) own(t *testing.T, report Report, err error) []Finding {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return filtered(report.Findings, func(f Finding) bool { return f.Rule == b.rule })
}

func (b *ruleBench) prove(t *testing.T, db clickhouse.DB, before, after *candidate) {
	t.Helper()
	switch {
	case before.result.rows == 0:
		t.Error("the case returns no rows, so it proves nothing")
	case b.proof == "combined":
		combined := mapped(rowsOf(t, db, after.statements[0].SQL), strings.Fields)
		for _, statement := range before.statements {
			for _, row := range mapped(rowsOf(t, db, statement.SQL), strings.Fields) {
				if !slices.ContainsFunc(combined, func(cells []string) bool {
					return !slices.ContainsFunc(row, func(cell string) bool { return !slices.Contains(cells, cell) })
				}) {
					t.Errorf("the row %q is not in %q", row, combined)
				}
			}
		}
	case before.result.set != after.result.set || before.sorted && before.result != after.result:
		t.Errorf("the fix returns other rows: %+v, then %+v", before.result, after.result)
	}
	was, is := before.bytes[0], after.bytes[0]
	if b.proof == "memory" {
		was, is = before.memory[0], after.memory[0]
	}
	if t.Logf("%s: %d, then %d", b.proof, was, is); is > was*4/5 {
		t.Error("the fix does not save a fifth")
	}
}

func measure(t *testing.T, db clickhouse.DB, script, proof string) *candidate {
	t.Helper()
	c, err := newTestExam(t, db).readVariant(File{Content: []byte("SET max_threads = 1, max_untracked_memory = 0;\n" + script)}, nil)
	if err == nil {
		c.result, err = c.readDigest(t.Context(), db)
	}
	if err == nil {
		err = c.time(t.Context(), db)
	}
	if err == nil && proof == "memory" {
		c.measureMemory(t.Context(), db)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got; -update rewrites it):\n%s", path, diff)
	}
}
