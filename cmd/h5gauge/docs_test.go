package main

import (
	testflag "flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/record/resultfile"
)

var update = testflag.Bool("update", false, "rewrite the field tables in docs/results.md")

func document(t *testing.T, name string) string {
	text, err := os.ReadFile("../../" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// blocks returns the code blocks of a language in a document.
func blocks(t *testing.T, name, language string) (code []string) {
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range block.FindAllStringSubmatch(document(t, name), -1) {
		code = append(code, match[1])
	}
	return code
}

func TestTheDocumentedReaderWorks(t *testing.T) {
	w := newWorkplace(t)
	script := blocks(t, "docs/results.md", "python")[2]
	if strings.Count(script, "\n") > 10 {
		t.Error("the example has more than ten lines")
	}
	rate := decode[summary](w, w.run(0, "h5gauge report --json "+fixture("run.h5")).stdout.Bytes()).Cases[0].Phases[0].Rate.Median
	for _, line := range []string{"cp %s result.h5", "h5gauge report %s --out result.h5"} { // in format 1, and in today's
		w.run(0, fmt.Sprintf(line, fixture("run.h5")))
		w.python(script).says(fmt.Sprintf("posix write %.0f MiB/s", rate))
	}
}

func columnTable(columns []resultfile.Column) string {
	text := "\n| Name | Type | Unit | Meaning |\n| --- | --- | --- | --- |\n"
	for _, c := range columns {
		meaning := c.Doc
		if c.Default != "" {
			meaning += fmt.Sprintf("; `%s` in a file without it", c.Default)
		}
		text += fmt.Sprintf("| `%s` | %s | %s | %s |\n", c.Name, c.Type, c.Unit, meaning)
	}
	return text
}

func describeTable(t *resultfile.Table) string {
	text := fmt.Sprintf("\n#### /%s\n\n%s.", t.Name, t.Doc)
	if t.Single {
		text += " It has one row."
	}
	if t.Parent != "" {
		text += fmt.Sprintf(" `parent` is its row in `/%s`.", t.Parent)
	}
	if len(t.Columns) == 1 && t.Columns[0].Name == "value" {
		return text + " The column is `value`.\n"
	}
	return text + "\n" + columnTable(t.Columns)
}

// describeFields describes the head, and then each section. A table that several commands have is described once.
func describeFields(w workplace) string {
	common, err := resultfile.SchemaOf("", nil)
	w.must(err)
	text := "### Every command\n\n#### Attributes\n\nOf the root group or, where the name has a slash, of the group before it.\n"
	text += columnTable(common.Head.Columns)
	for _, t := range common.Head.Descendants() {
		text += describeTable(t)
	}
	sections := output.Sections()
	described := map[string]bool{}
	for _, command := range slices.Sorted(maps.Keys(sections)) {
		schema, err := resultfile.SchemaOf(command, sections[command])
		w.must(err)
		var shared []string
		var own string
		for _, t := range schema.Section.Descendants() {
			description := describeTable(t)
			if described[description] {
				shared = append(shared, "`/"+t.Name+"`")
			} else {
				own += description
			}
			described[description] = true
		}
		text += "\n### " + command + "\n"
		if len(shared) > 0 {
			text += "\nAs above: " + strings.Join(shared, ", ") + ".\n"
		}
		text += own
	}
	return text
}

func TestEveryFieldIsDocumented(t *testing.T) {
	const name = "docs/results.md"
	w := newWorkplace(t)
	introduction, _, _ := strings.Cut(document(t, name), "### Every command")
	want := introduction + describeFields(w)
	if *update {
		w.must(os.WriteFile("../../"+name, []byte(want), 0o666))
	}
	if document(t, name) != want {
		t.Errorf("%s is out of date; run go test ./cmd/h5gauge -run EveryField -update", name)
	}
}
