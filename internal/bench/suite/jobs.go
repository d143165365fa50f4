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

// A Job is a command with its arguments, and what its figures must meet.
type Job struct {
	Name, Command string
	Arguments     []string
	Requirements  []Requirement

	table table // with the defaults that apply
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
		job, err := f.job(t, inherited, commands)
		if err != nil {
			return nil, err
		}
		expandedBytes += job.table.bytes()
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

func (f *File) job(own, inherited table, commands Commands) (Job, error) {
	job := Job{Command: "run", table: table{own.line, slices.Clone(own.settings)}}
	if s := cmp.Or(own.find("command"), inherited.find("command")); s != nil {
		names := slices.Sorted(maps.Keys(commands))
		i, err := units.Choose(fmt.Sprint(s.value), names...)
		if err != nil {
			return job, f.at(s.line, fmt.Errorf("command %q: %w", fmt.Sprint(s.value), err))
		}
		job.Command = names[i]
	}
	keys := commands[job.Command]
	for _, s := range inherited.settings {
		if _, applies := keys[s.key]; (applies || s.key == "require") && job.table.find(s.key) == nil {
			job.table.settings = append(job.table.settings, s)
		}
	}
	var operands []string
	for _, s := range job.table.settings {
		if err := checkKey(s.key, keys, job.Command); err != nil {
			return job, f.at(s.line, err)
		}
		texts, err := texts(s.value)
		if err == nil && keys[s.key] == Operand {
			operands = append(operands, texts...)
		} else if err == nil {
			err = job.set(s.key, keys[s.key], texts)
		}
		if err != nil {
			return job, f.at(s.line, fmt.Errorf("%s: %w", s.key, err))
		}
	}
	for _, operand := range operands {
		if strings.HasPrefix(operand, "-") { // it must not pass for a flag
			operand = "./" + operand
		}
		job.Arguments = append(job.Arguments, operand)
	}
	return job, nil
}

func (j *Job) set(key string, kind Kind, texts []string) error {
	joined := strings.Join(texts, ",")
	switch {
	case key == "command":
	case key == "name":
		j.Name = strings.TrimSpace(joined)
	case key == "require":
		return j.require(texts)
	case len(texts) == 0:
		return errors.New("the list is empty; give a value, or leave the key out")
	case kind == Toggle:
		answer, err := units.Choose(joined, "true", "false", "yes", "no")
		if err == nil && answer%2 == 0 {
			j.Arguments = append(j.Arguments, "--"+key)
		}
		return err
	case slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }):
		return errors.New("a value is empty; give one, or leave the key out")
	case kind == List:
		for _, text := range texts {
			j.Arguments = append(j.Arguments, "--"+key+"="+text)
		}
	default:
		j.Arguments = append(j.Arguments, "--"+key+"="+joined)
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

// Blame places an error of a job's command at the key whose flag it names first, or else at the job.
func (f *File) Blame(job Job, err error) error {
	line := job.table.line
	for word := range strings.FieldsSeq(err.Error()) {
		flag, isFlag := strings.CutPrefix(strings.TrimRight(word, ":;,"), "--")
		if s := job.table.find(flag); isFlag && s != nil {
			line = s.line
			break
		}
	}
	return f.at(line, fmt.Errorf("job %q: %w", job.Name, err))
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
