package output

import (
	"bytes"
	"compress/gzip"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

// longestSentence is the most characters that a sentence of an answer may have.
const longestSentence = 160

func TestEveryReportLeadsWithAShortAnswer(t *testing.T) {
	records := savedResults(t)
	comparison, err := compare.Records(records["run-like"], records["run-like"], record.DefaultMargin)
	if err != nil {
		t.Fatal(err)
	}
	records["compare"] = &record.Record{Command: "compare", Complete: true, Section: comparison}
	records["pair"] = presenttest.Pair()
	untested := Sections()
	for name, rec := range records {
		delete(untested, rec.Command)
		t.Run(name, func(t *testing.T) {
			if rec.Command != "h5perf" { // Its report imitates h5perf_serial's.
				requireShortAnswer(t, rec)
			}
			requireAnswerAboveCharts(t, rec)
		})
	}
	for command := range untested {
		t.Errorf("no result of %s is held to the rule", command)
	}
}

func requireShortAnswer(t *testing.T, rec *record.Record) {
	out, _ := Terminal(rec, view.Options{})
	answer := out.Answer()
	if len(answer) == 0 || len(answer) > doc.AnswerSentences {
		t.Errorf("the report opens with %d sentences of findings: %q", len(answer), answer)
	}
	for _, sentence := range answer {
		if length := utf8.RuneCountInString(sentence); length > longestSentence {
			t.Errorf("a sentence of the answer has %d characters: %s", length, sentence)
		}
	}
}

var tags = regexp.MustCompile(`<[^>]*>`)

func requireAnswerAboveCharts(t *testing.T, rec *record.Record) {
	summary := doc.Sentences(Headline(rec))
	if len(summary) == 0 || !doc.FitsLine(summary[0]) {
		t.Errorf("the headline does not start with a sentence of one line: %q", summary)
	}
	var page strings.Builder
	if err := writeHTML(&page, rec, Options{}); err != nil {
		t.Fatal(err)
	}
	_, body, _ := strings.Cut(page.String(), "<h1>")
	top, _, _ := strings.Cut(body, "<svg")
	top = html.UnescapeString(tags.ReplaceAllString(top, ""))
	for _, sentence := range slices.Concat(summary, report(rec, view.Options{}).Answer()) {
		if !strings.Contains(top, strings.ReplaceAll(sentence, "`", "")) {
			t.Errorf("%q is not above the page's charts", sentence)
		}
	}
}

// savedResults returns the results that releases saved, by name. There is one of each kind.
func savedResults(t *testing.T) map[string]*record.Record {
	paths, _ := filepath.Glob("../../../cmd/h5gauge/testdata/format2/*.h5.gz")
	records := map[string]*record.Record{}
	for _, path := range paths {
		rec, err := loadZipped(path, filepath.Join(t.TempDir(), "r.h5"))
		if err != nil {
			t.Fatal(err)
		}
		records[strings.TrimSuffix(filepath.Base(path), ".h5.gz")] = rec
	}
	return records
}

func loadZipped(path, scratch string) (*record.Record, error) {
	zipped, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(scratch, content, 0o600); err != nil {
		return nil, err
	}
	return Load(scratch)
}
