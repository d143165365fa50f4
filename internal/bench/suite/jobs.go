package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Kind is what a key takes.
type Kind int

// The kinds.
const (
	Text    Kind = iota
	List         // its flag can be repeated
	Toggle       // true or false
	Operand      // a file, which follows the flags
	Refused      // a flag that says where results go, or changes a file
)

// Commands gives the keys of each command that a job may name.
type Commands map[string]map[string]Kind

// The keys that are no flags.
var ownKeys = []string{"name", "command", "require"}

// A Job is a command with its settings, and what its figures must meet.
type Job struct {
	Name, Command string
	Settings      []Setting // with the defaults that apply
	Operands      []string
	Requirements  []Requirement

	File string // the suite's name
	Line int
}

// A Setting is what a job gives one flag of its command.
type Setting struct {
	Key    string
	Kind   Kind
	Values []string // a Toggle has "true", or else no Setting
	Line   int
}

// Words returns the command line that does the same, without the program's name.
func (j Job) Words() []string {
	words := []string{j.Command}
	for _, s := range j.Settings {
		for _, value := range s.Values {
			if s.Kind == Toggle {
				words = append(words, "--"+s.Key)
			} else {
				words = append(words, "--"+s.Key+"="+value)
			}
		}
	}
	return append(words, j.Operands...)
}

// Jobs checks every key, and returns the jobs. The overrides, by flag, take the place of the file's defaults.
func (f *File) Jobs(commands Commands, overrides map[string]string) ([]Job, error) {
	if err := f.checkDefaults(commands); err != nil {
		return nil, err
	}
	var inherited table
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		inherited.settings = append(inherited.settings, setting{key: key, value: overrides[key]})
	}
	inherited.settings = append(inherited.settings, f.defaults.settings...)
	var jobs []Job
	var expandedBytes int
	for i, t := range f.jobs {
		job, settings, err := f.job(t, inherited, commands)
		if err != nil {
			return nil, err
		}
		expandedBytes += settings.bytes()
		if expandedBytes > MaxFileBytes {
			return nil, f.at(t.line, fmt.Errorf("with the defaults counted in each job, the suite is over the limit of %s",
				units.Bytes(MaxFileBytes)))
		}
		job.Name = cmp.Or(job.Name, fmt.Sprintf("job %d", i+1))
		if slices.ContainsFunc(jobs, func(other Job) bool { return strings.EqualFold(other.Name, job.Name) }) {
			return nil, f.at(t.line, fmt.Errorf("an earlier job is called %q too; results are paired by name", job.Name))
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (f *File) checkDefaults(commands Commands) error {
	all := map[string]Kind{}
	for _, keys := range commands {
		maps.Copy(all, keys)
	}
	for _, s := range f.defaults.settings {
		if s.key == "name" {
			return f.at(s.line, errors.New("each job has its own name; move this under a [[job]]"))
		}
		if err := checkKey(s.key, all, "any command"); err != nil {
			return f.at(s.line, err)
		}
	}
	return nil
}

func checkKey(key string, keys map[string]Kind, command string) error {
	kind, known := keys[key]
	switch {
	case kind == Refused:
		return fmt.Errorf("%q cannot be set in a suite, which only measures and has one result", key)
	case known || slices.Contains(ownKeys, key):
		return nil
	}
	usable := slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(name string) bool { return keys[name] == Refused })
	return fmt.Errorf("unknown key %q for %s; the nearest is %q", key, command, nearest(key, append(usable, ownKeys...)))
}

func nearest(word string, names []string) string {
	word = word[:min(len(word), 100)]
	return slices.MinFunc(names, func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(word, a), levenshtein.ComputeDistance(word, b))
	})
}

// job also returns the job's table with the defaults that apply to its command.
func (f *File) job(own, inherited table, commands Commands) (Job, table, error) {
	job := Job{Command: "run", File: f.Name, Line: own.line}
	all := table{own.line, slices.Clone(own.settings)}
	if s := cmp.Or(own.find("command"), inherited.find("command")); s != nil {
		names := slices.Sorted(maps.Keys(commands))
		i, err := units.Choose(fmt.Sprint(s.value), names...)
		if err != nil {
			return job, all, f.at(s.line, fmt.Errorf("command %q: %w", fmt.Sprint(s.value), err))
		}
		job.Command = names[i]
	}
	keys := commands[job.Command]
	for _, s := range inherited.settings {
		if _, applies := keys[s.key]; (applies || s.key == "require") && all.find(s.key) == nil {
			all.settings = append(all.settings, s)
		}
	}
	// Requirements come last, since the other settings decide which phases there are.
	if s := all.find("require"); s != nil {
		last := *s
		all.settings = append(slices.DeleteFunc(all.settings, func(s setting) bool { return s.key == last.key }), last)
	}
	for _, s := range all.settings {
		if err := checkKey(s.key, keys, job.Command); err != nil {
			return job, all, f.at(s.line, err)
		}
		if err := job.set(s, keys[s.key]); err != nil {
			return job, all, f.at(s.line, fmt.Errorf("%s: %w", s.key, err))
		}
	}
	return job, all, nil
}

func (j *Job) set(s setting, kind Kind) error {
	values, err := texts(s.value)
	joined := strings.Join(values, ",")
	switch {
	case err != nil, s.key == "command":
	case s.key == "name":
		j.Name = strings.TrimSpace(joined)
	case s.key == "require":
		return j.require(values)
	case kind == Operand:
		for _, operand := range values {
			if strings.HasPrefix(operand, "-") { // In the job's Words it must not pass for a flag.
				operand = "./" + operand
			}
			j.Operands = append(j.Operands, operand)
		}
	case len(values) == 0:
		return errors.New("the list is empty; give a value, or leave the key out")
	case kind == Toggle:
		answer, err := units.Choose(joined, "true", "false", "yes", "no")
		if err == nil && answer%2 == 0 {
			j.Settings = append(j.Settings, Setting{s.key, kind, []string{"true"}, s.line})
		}
		return err
	case slices.ContainsFunc(values, func(text string) bool { return strings.TrimSpace(text) == "" }):
		return errors.New("a value is empty; give one, or leave the key out")
	case kind == List:
		j.Settings = append(j.Settings, Setting{s.key, kind, values, s.line})
	default:
		j.Settings = append(j.Settings, Setting{s.key, kind, []string{joined}, s.line})
	}
	return err
}

func (j Job) find(key string) *Setting {
	if i := slices.IndexFunc(j.Settings, func(s Setting) bool { return s.Key == key }); i >= 0 {
		return &j.Settings[i]
	}
	return nil
}

// texts returns a value as flags take it. A list of numbers is one value, as a shape is.
func texts(value any) ([]string, error) {
	switch v := value.(type) {
	case string, bool, int64:
		return []string{fmt.Sprint(v)}, nil
	case float64:
		return []string{strconv.FormatFloat(v, 'f', -1, 64)}, nil
	case []any:
		var all []string
		numbers := len(v) > 0
		for _, item := range v {
			inner, err := texts(item)
			if err != nil {
				return nil, err
			}
			_, whole := item.(int64)
			numbers = numbers && whole
			all = append(all, strings.Join(inner, ","))
		}
		if numbers {
			return []string{strings.Join(all, ",")}, nil
		}
		return all, nil
	}
	return nil, errors.New(`give a number, true or false, a "text" or a list of them`)
}

// Blame places an error of the job's command at the key whose flag it names first, or else at the job.
func (j Job) Blame(err error) error {
	line := j.Line
	for word := range strings.FieldsSeq(err.Error()) {
		flag, isFlag := strings.CutPrefix(strings.TrimRight(word, ":;,"), "--")
		if s := j.find(flag); isFlag && s != nil {
			line = s.Line
			break
		}
	}
	return (&File{Name: j.File}).at(line, fmt.Errorf("job %q: %w", j.Name, err))
}

// Select returns the jobs with those names, or all if there is none.
func Select(jobs []Job, names []string) ([]Job, error) {
	var all []string
	for _, job := range jobs {
		all = append(all, job.Name)
	}
	chosen := map[string]bool{}
	for _, name := range names {
		i, err := units.Choose(name, all...)
		if err != nil {
			return nil, fmt.Errorf("--job %q: %w", name, err)
		}
		chosen[all[i]] = true
	}
	return slices.DeleteFunc(jobs, func(job Job) bool { return len(names) > 0 && !chosen[job.Name] }), nil
}
