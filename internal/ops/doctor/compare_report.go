package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Table is a header, and a row for each variant.
func (c Comparison) Table() [][]string {
	rows := [][]string{{"Variant", "Time", "Rows read", "Bytes read", "Memory", "Result"}}
	for i, v := range c.Variants {
		memory, result := "unknown", counted(v.ResultRows, "row")
		if v.PeakMemory != nil {
			memory = humanize.IBytes(*v.PeakMemory)
		}
		if i > 0 {
			result += ", " + string(v.Result)
		}
		elapsed := duration(time.Duration(v.ElapsedMS * float64(time.Millisecond)))
		rows = append(rows, []string{v.Name, elapsed, number(v.RowsRead), humanize.IBytes(v.BytesRead), memory, result})
	}
	return rows
}

var verdictSentences = map[Verdict]string{
	Equal:     "The results are equal.",
	Reordered: "The results are equal but for their order.",
	Different: "The results are different.",
	Unstable:  "The results cannot be compared, as one of them changes from run to run.",
}

// Conclusions has a sentence for each variant after the first, in which name writes a file's name.
func (c Comparison) Conclusions(name func(string) string) (sentences []string) {
	first := c.Variants[0]
	for _, v := range c.Variants[1:] {
		changes := []string{
			ratio(first.ElapsedMS, v.ElapsedMS, "less time", "more time", "time"),
			ratio(float64(first.RowsRead), float64(v.RowsRead), "fewer rows", "more rows", "rows"),
			ratio(float64(first.BytesRead), float64(v.BytesRead), "fewer bytes", "more bytes", "bytes"),
		}
		if first.PeakMemory != nil && v.PeakMemory != nil {
			changes = append(changes, ratio(float64(*first.PeakMemory), float64(*v.PeakMemory), "less memory", "more memory", "memory"))
		}
		sentences = append(sentences, fmt.Sprintf("Against %s, %s takes %s. %s", name(first.Name), name(v.Name), strings.Join(changes, ", "), verdictSentences[v.Result]))
	}
	return sentences
}

func ratio(before, after float64, less, more, noun string) string {
	low, high, direction := after, before, less
	if after > before {
		low, high, direction = before, after, more
	}
	switch {
	case high <= 1.1*low:
		return "about the same " + noun
	case low == 0:
		return direction
	}
	return fmt.Sprintf("%.1fx %s", high/low, direction)
}

// Markdown is the comparison as a case study.
func (c Comparison) Markdown() string {
	var page strings.Builder
	names := mapped(c.Variants, func(v Variant) string { return markdownText(v.Name) })
	fmt.Fprintf(&page, "# %s\n\n%s\n\n", strings.Join(names, " against "), strings.Join(c.Conclusions(markdownText), "\n\n"))
	for i, row := range c.Table() {
		fmt.Fprintf(&page, "| %s |\n", strings.Join(mapped(row, markdownText), " | "))
		if i == 0 {
			page.WriteString("|---|--:|--:|--:|--:|---|\n")
		}
	}
	caches := "The condition and result caches were off."
	if len(c.Notes) > 0 {
		caches = markdownText(strings.Join(c.Notes, " "))
	}
	fmt.Fprintf(&page, "\nMedians of %s each, taken in turn on ClickHouse %s. %s\n", counted(c.Runs, "run"), markdownText(c.Version), caches)
	for i, v := range c.Variants {
		fence := "```"
		for strings.Contains(v.Query, fence) {
			fence += "`"
		}
		fmt.Fprintf(&page, "\n## %s\n\n%ssql\n%s\n%s\n", names[i], fence, v.Query, fence)
	}
	return page.String()
}

var markdownText = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "<", `\<`, "&", `\&`, "#", `\#`, "\n", " ", "\r", " ",
).Replace
