package record_test

import (
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestTheManualListsEachCauseUnderItsRemedy(t *testing.T) {
	manual, err := os.ReadFile("../../docs/causes.md")
	if err != nil {
		t.Fatal(err)
	}
	headings := map[string]record.Fix{
		"In the cache": record.ChangeCache, "In the layout": record.ChangeLayout, "In the program": record.ChangeProgram,
		"Against POSIX": record.ChangeSettings,
	}
	listed := map[record.Cause]record.Fix{}
	for section := range strings.SplitSeq(string(manual), "\n## ") {
		heading, _, _ := strings.Cut(section, "\n")
		for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` ").FindAllStringSubmatch(section, -1) {
			listed[record.Cause(row[1])] = headings[heading]
		}
	}
	fixes := map[record.Cause]record.Fix{}
	for cause, entry := range record.Causes {
		fixes[cause] = entry.Fix
		if strings.HasSuffix(cause.InWords(), "called "+string(cause)) {
			t.Errorf("%s has no words of its own", cause)
		}
	}
	if !maps.Equal(listed, fixes) {
		t.Errorf("the manual has %v, and the table %v", listed, fixes)
	}
}
