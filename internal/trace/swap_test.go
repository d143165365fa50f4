package trace

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// inFolderWith changes to a new folder with these files, and folders where a name ends in a slash.
func inFolderWith(t *testing.T, names ...string) string {
	t.Chdir(t.TempDir())
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			must(t, os.Mkdir(name, 0o700))
		} else {
			must(t, os.WriteFile(name, []byte("\x89HDF\r\n\x1a\n"), 0o600))
		}
	}
	return currentFolder()
}

func TestASwapIsSplitWhereBothSidesExist(t *testing.T) {
	t.Setenv("HOME", inFolderWith(t, "a", "b", "c", "a=b", "b=c", "x=1", "d/", "e/"))
	must(t, os.Symlink("a", "link"))
	for text, want := range map[string]string{
		"a=b": "a b", "a = b": "a b", "x=1=a": "x=1 a", "d=e": "d e", "link=~/b": "a b", "a=./b=c": "a b=c",
		"a":         "give OLD=NEW",
		"a=missing": `there is no file "missing"`,
		"a=d":       "give two files, or two folders",
		"a=link":    "both are the same file",
		"a=b=c":     "OLD=NEW has more than one = at which it could be split; begin NEW with ./ or /",
	} {
		swap, err := ParseSwap(text)
		if err != nil {
			expect(t, want, err)
			continue
		}
		expect(t, want, PathFromHere(swap.Old), PathFromHere(swap.New))
	}
}

func TestSwapsAreLimitedAndDistinct(t *testing.T) {
	var swaps []record.Swap
	for i := range maxSwaps + 1 {
		swaps = append(swaps, record.Swap{Old: fmt.Sprint(i)})
	}
	expect(t, "<nil> true", CheckSwaps(swaps[1:]), CheckSwaps(swaps) != nil)
	expect(t, "0 is swapped twice", CheckSwaps(append(swaps[:2], swaps[0])))
}

func TestASwapIsRefusedIfItsOldFileIsNewer(t *testing.T) {
	dir := inFolderWith(t, "old/", "new/", "old/a", "new/a", "old/alone")
	for _, c := range []struct {
		old, new, touched string
		refused           bool
	}{
		{"old/a", "new/a", "new/a", false}, {"old/a", "new/a", "old/a", true},
		{"old", "new", "old/a", true}, {"old", "new", "old/alone", false},
	} {
		for _, name := range []string{"old/a", "new/a", "old/alone"} {
			must(t, os.Chtimes(name, time.Time{}, time.Unix(1e9, 0)))
		}
		must(t, os.Chtimes(c.touched, time.Time{}, time.Unix(1e9+10, 0)))
		if _, err := swapSettings([]record.Swap{{Old: dir + "/" + c.old, New: dir + "/" + c.new}}); (err != nil) != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestASwappedFileLeadsBackToTheRequestedOne(t *testing.T) {
	trace := &record.Trace{Swaps: []record.Swap{{Old: "/a.h5", New: "/b.h5"}, {Old: "/old", New: "/new"}}}
	for file, want := range map[string]string{"/b.h5": "/a.h5", "/new/c": "/old/c", "/new/deep/c": "/new/deep/c", "/a.h5": "/a.h5"} {
		expect(t, want, RequestedPath(trace, file))
	}
}

func TestOpensThatWereNotSwappedAreWarnedOf(t *testing.T) {
	for want, counts := range map[string][3]int32{
		"": {2, 0, 0}, "for writing or as a SWMR reader (2 times)": {0, 1, 0}, "changed while": {1, 0, 1}, "never opened": {},
	} {
		l := twoReads()
		l.Swaps[0].Swapped, l.Swaps[0].Writable, l.Swaps[0].Outdated = counts[0], counts[1], counts[2]
		trace, warnings := summariseIn(t, t.TempDir(), record.Trace{Seconds: 20, Swaps: make([]record.Swap, 1)}, l.files(), l.files())
		if trace.Swaps[0].Opens != 2*int64(counts[0]) || len(warnings) != min(len(want), 1) || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("%v: %+v, with warnings %q", counts, trace.Swaps, warnings)
		}
	}
}
