package links

import (
	"context"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// Reach returns the files that the names in parent lead to, directly or through other files. If one of those cannot be
// read, it returns the rest and the first error.
func Reach(ctx context.Context, parent string, names []Name) (files []string, first error) {
	type pending struct {
		path  string
		names []Name
	}
	disk := newFinder(nil)
	seen := map[string]bool{canonicalPath(parent): true}
	for queue := []pending{{parent, names}}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		for _, name := range queue[0].names {
			for _, path := range disk.filesOf(queue[0].path, name) {
				key := canonicalPath(path)
				if seen[key] {
					continue
				}
				seen[key] = true
				files = append(files, path)
				if name.Kind == h5.RawDataFile {
					continue
				}
				further, err := NamesIn(ctx, path)
				if err != nil && first == nil {
					first = fmt.Errorf("%s: %w", path, err)
				}
				queue = append(queue, pending{path, further})
			}
		}
	}
	if ctx.Err() != nil {
		return files, context.Cause(ctx)
	}
	return files, first
}

// filesOf returns every file that a name in parent finds, for any reader. A series ends at its first missing file.
func (f *finder) filesOf(parent string, n Name) (paths []string) {
	for number := 0; ; number++ {
		before := len(paths)
		for _, r := range readers {
			if m := f.find(r, parent, n.file(number)); m.found() {
				paths = append(paths, m.path())
			}
		}
		if len(paths) == before || !n.isSeries() {
			return paths
		}
	}
}
