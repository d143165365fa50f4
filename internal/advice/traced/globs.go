package traced

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// mostGlobs keeps a command short.
const mostGlobs = 16

// freeName returns a name in the current folder for a joined file.
func freeName(extension string) string {
	name := "all" + extension
	for n := 2; n < 1000; n++ {
		if _, err := os.Lstat(name); err != nil {
			break
		}
		name = fmt.Sprint("all-", n, extension)
	}
	return name
}

// globsFor returns a few patterns, as filepath.Match takes them, that a shell expands to exactly the files. Numbers
// without leading zeros come in their order. It returns nil if more than mostGlobs would be needed.
func globsFor(files []string) []string {
	queue := byNumberLength(slices.Sorted(slices.Values(files)))
	numbered := len(queue) > 1
	var globs []string
	for len(queue) > 0 {
		if len(globs)+len(queue) > mostGlobs {
			return nil
		}
		set := queue[0]
		queue = queue[1:]
		if glob := commonGlob(set, numbered); len(set) == 1 || slices.Equal(expand(glob), set) {
			globs = append(globs, glob)
			continue
		}
		queue = append(split(set), queue...)
	}
	return globs
}

// byNumberLength sorts names that differ only in one number by the length of that. Other names stay one set.
func byNumberLength(files []string) (sets [][]string) {
	prefix, suffix := commonEnds(files)
	byLength := map[int][]string{}
	for _, file := range files {
		if strings.Trim(file[len(prefix):len(file)-len(suffix)], "0123456789") != "" {
			return [][]string{files}
		}
		byLength[len(file)] = append(byLength[len(file)], file)
	}
	for _, length := range slices.Sorted(maps.Keys(byLength)) {
		sets = append(sets, byLength[length])
	}
	return sets
}

// commonEnds returns the whole characters with which all names begin and end. The two do not overlap in any name.
func commonEnds(names []string) (prefix, suffix string) {
	prefix = names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix)
			prefix = prefix[:len(prefix)-size]
		}
	}
	suffix = names[0][len(prefix):]
	for _, name := range names {
		for !strings.HasSuffix(name[len(prefix):], suffix) {
			_, size := utf8.DecodeRuneInString(suffix)
			suffix = suffix[size:]
		}
	}
	return prefix, suffix
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// commonGlob returns a pattern with a wildcard in each part of the path in which the files differ, or "" if they lie
// at different depths. With numbered, the files differ only in some digits, and the wildcard has their length.
func commonGlob(files []string, numbered bool) string {
	columns := make([][]string, strings.Count(files[0], "/")+1)
	for _, file := range files {
		parts := strings.Split(file, "/")
		if len(parts) != len(columns) {
			return ""
		}
		for i, part := range parts {
			columns[i] = append(columns[i], part)
		}
	}
	var parts []string
	for _, names := range columns {
		prefix, suffix := commonEnds(names)
		wildcard := "*"
		if numbered || slices.Min(names) == slices.Max(names) {
			wildcard = strings.Repeat("?", len(names[0])-len(prefix)-len(suffix))
		}
		parts = append(parts, escapeGlob.Replace(prefix)+wildcard+escapeGlob.Replace(suffix))
	}
	return strings.Join(parts, "/")
}

// expand returns the sorted matches of a pattern. As in a shell, a wildcard does not match a leading dot.
func expand(glob string) []string {
	matches, _ := filepath.Glob(glob) // A pattern that it cannot read matches nothing.
	parts := strings.Split(glob, "/")
	matches = slices.DeleteFunc(matches, func(match string) bool {
		names := strings.Split(match, "/")
		for i := range min(len(names), len(parts)) {
			if strings.HasPrefix(names[i], ".") && !strings.HasPrefix(parts[i], ".") {
				return true
			}
		}
		return false
	})
	slices.Sort(matches)
	return matches
}

// split divides two or more sorted names by the first byte in which they differ.
func split(files []string) (sets [][]string) {
	first, last := files[0], files[len(files)-1]
	at := 0
	for at < len(first) && first[at] == last[at] {
		at++
	}
	head := func(file string) string { return file[:min(at+1, len(file))] }
	for len(files) > 0 {
		n := slices.IndexFunc(files, func(file string) bool { return head(file) != head(files[0]) })
		n = cmp.Or(max(n, 0), len(files))
		sets = append(sets, files[:n])
		files = files[n:]
	}
	return sets
}
