// Package suite reads a file of jobs, runs them into one record, and judges their requirements.
// A job's keys are its command's flags. This package is told which there are, and how to run a job.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A File is a suite as it is written.
type File struct {
	Name     string
	defaults table
	jobs     []table
}

type table struct {
	line     int
	settings []setting // in the order of their lines
}

type setting struct {
	key   string // as a flag is spelled
	value any
	line  int // 0 for one from the command line
}

func (t table) find(key string) *setting {
	if i := slices.IndexFunc(t.settings, func(s setting) bool { return s.key == key }); i >= 0 {
		return &t.settings[i]
	}
	return nil
}

// Read reads a file in UTF-8, or in UTF-16 with its mark.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxFileBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxFileBytes:
		return nil, fmt.Errorf("%s is no suite: it is over the limit of %s", path, units.Bytes(MaxFileBytes))
	}
	return Parse(path, text)
}

// Parse reads a suite's text.
func Parse(name string, text []byte) (*File, error) {
	f := &File{Name: name}
	if err := f.checkSize(text); err != nil {
		return nil, err
	}
	var root map[string]any
	if err := toml.Unmarshal(text, &root); err != nil {
		return nil, f.syntaxError(err, text)
	}
	lines := linesOf(text)
	top, err := f.table(root, lines, "")
	if err != nil {
		return nil, err
	}
	for _, s := range top.settings {
		if err := f.add(s, lines); err != nil {
			return nil, err
		}
	}
	switch {
	case len(f.jobs) == 0:
		return nil, fmt.Errorf("%s has no [[job]]; `h5gauge suite --print` writes a file to start from", name)
	case len(f.jobs) > MaxJobs:
		return nil, f.at(f.jobs[MaxJobs].line, fmt.Errorf("too many jobs; the limit is %d", MaxJobs))
	}
	return f, nil
}

func (f *File) syntaxError(err error, text []byte) error {
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	line, _ := located.Position()
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	all := strings.Split(string(text), "\n")
	written := all[min(line, len(all))-1]
	_, value, isSetting := strings.Cut(written, "=")
	switch {
	case strings.Contains(written, "\u00a0"):
		problem += "; the line has a no-break space, which TOML takes only inside quotes"
	case isSetting && !strings.Contains(value, `"`):
		problem += `; a text, a size or a time needs straight quotes, as in "4KiB"`
	}
	return f.at(line, errors.New(problem))
}

// add takes a setting of the top level.
func (f *File) add(s setting, lines map[string]int) (err error) {
	values, isTable := s.value.(map[string]any)
	list, isList := s.value.([]any)
	switch {
	case s.key == "defaults" && isTable:
		f.defaults, err = f.table(values, lines, "/defaults")
		return err
	case s.key == "job" && isTable:
		return f.at(s.line, errors.New("write [[job]], with two brackets"))
	case s.key == "job" && isList:
		return f.addJobs(list, lines)
	case isTable || isList && lines["/"+s.key+"/0"] > 0:
		return f.at(s.line, fmt.Errorf("unknown table %q; a suite has [defaults] and [[job]]", s.key))
	}
	return f.at(s.line, fmt.Errorf("the key %q belongs under [defaults] or a [[job]]", s.key))
}

func (f *File) addJobs(list []any, lines map[string]int) error {
	for i, item := range list {
		values, ok := item.(map[string]any)
		if !ok {
			return f.at(lines["/job"], errors.New("write each job as a [[job]]"))
		}
		job, err := f.table(values, lines, "/job/"+strconv.Itoa(i))
		if err != nil {
			return err
		}
		f.jobs = append(f.jobs, job)
	}
	return nil
}

func (f *File) table(values map[string]any, lines map[string]int, path string) (table, error) {
	t := table{line: cmp.Or(lines[path], lines["/job"])}
	for _, written := range slices.Sorted(maps.Keys(values)) {
		key := flagName(written)
		line := cmp.Or(lines[path+"/"+key], t.line)
		if t.find(key) != nil {
			return t, f.at(line, fmt.Errorf("the key %q is there twice, in two spellings", key))
		}
		t.settings = append(t.settings, setting{key, values[written], line})
	}
	slices.SortStableFunc(t.settings, func(a, b setting) int { return cmp.Compare(a.line, b.line) })
	return t, nil
}

// flagName lets a key be written as Page_Cache or --page-cache too.
func flagName(key string) string {
	return strings.TrimLeft(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(key))), "-")
}

// linesOf gives the line of each table and key in a valid text, by a path such as /job/0/shape.
func linesOf(text []byte) map[string]int {
	lines := map[string]int{}
	uses := map[string]int{} // of each array of tables
	var parser unstable.Parser
	parser.Reset(text)
	var within string
	line, counted := 1, uint32(0)
	for parser.NextExpression() {
		expression := parser.Expression()
		var path string
		if expression.Kind == unstable.KeyValue {
			path = within
		}
		for key := expression.Key(); key.Next(); {
			offset := key.Node().Raw.Offset
			line += strings.Count(string(text[counted:offset]), "\n")
			counted = offset
			path += "/" + flagName(string(key.Node().Data))
			lines[path] = cmp.Or(lines[path], line)
		}
		switch expression.Kind {
		case unstable.Table:
			within = path
		case unstable.ArrayTable:
			within = path + "/" + strconv.Itoa(uses[path])
			uses[path]++
			lines[within] = line
		}
	}
	return lines
}

// at blames a line for an error.
func (f *File) at(line int, err error) error {
	if line == 0 {
		return err
	}
	return fmt.Errorf("%s, line %d: %w", f.Name, line, err)
}
