package trace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A Choice is the names or globs of --file and --dataset. A list that is empty admits everything.
type Choice struct{ Files, Datasets []string }

// Narrow drops the datasets that are not chosen, and returns a note on them. It changes nothing if it would drop all.
func (c Choice) Narrow(t *record.Trace) (note string, err error) {
	var chosen []record.TracedDataset
	var names []string
	var seconds float64
	for _, d := range t.Datasets {
		if admits(c.Files, d.File, matchesFile) && admits(c.Datasets, d.Name, matchesDataset) {
			chosen = append(chosen, d)
			continue
		}
		seconds += d.Seconds
		names = append(names, Name(t, &d))
	}
	switch {
	case len(names) == 0:
		return "", nil
	case len(chosen) == 0:
		return "", fmt.Errorf("--file and --dataset match none of the traced datasets, of which the slowest are %s",
			strings.Join(names[:min(len(names), 5)], ", "))
	}
	t.Datasets = chosen
	return fmt.Sprintf("--file and --dataset leave out %s, which took %s.",
		units.Plural(len(names), "dataset"), units.Seconds(seconds)), nil
}

// admits reports whether name matches one of the globs, or there are none.
func admits(globs []string, name string, matches func(glob, name string) bool) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, name) })
}

// matchesFile reports whether glob names the same file, or matches the end of its path.
func matchesFile(glob, file string) bool {
	named, namedErr := os.Stat(glob)
	traced, tracedErr := os.Stat(file)
	if namedErr == nil && tracedErr == nil {
		return os.SameFile(named, traced)
	}
	if glob == file || strings.HasSuffix(file, "/"+filepath.Clean(glob)) {
		return true
	}
	if !filepath.IsAbs(glob) {
		glob = "**/" + filepath.Clean(glob)
	}
	return doublestar.MatchUnvalidated(glob, file)
}

func matchesDataset(glob, name string) bool {
	glob = path.Join("/", glob)
	return glob == name || doublestar.MatchUnvalidated(glob, name)
}
