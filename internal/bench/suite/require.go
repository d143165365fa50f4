package suite

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A Requirement is a bound on a figure of some phases, such as "read.p99 <= 5ms".
type Requirement struct {
	Text          string
	Op, Direction string // a direction is one of a mix
	Metric        string
	Relation      string
	Bound         float64
}

// A metric is a figure that each repeat of a phase has.
type metric struct {
	unit      string
	of        func(record.Samples) []float64
	run, meta bool // the commands that have it
}

const versusPOSIX = "vs_posix"

var metrics = map[string]metric{
	"mib_per_s": {"MiB/s", func(s record.Samples) []float64 { return s.MiBPerSecond }, true, false},
	"iops":      {"IOPS", func(s record.Samples) []float64 { return s.PerSecond }, true, false},
	"ops_per_s": {"ops/s", func(s record.Samples) []float64 { return s.PerSecond }, false, true},
	"p50":       {record.InSeconds, func(s record.Samples) []float64 { return s.P50 }, true, true},
	"p99":       {record.InSeconds, func(s record.Samples) []float64 { return s.P99 }, true, true},
	"p99.9":     {record.InSeconds, func(s record.Samples) []float64 { return s.P999 }, true, true},
	"seconds":   {record.InSeconds, func(s record.Samples) []float64 { return s.Seconds }, true, true},
	versusPOSIX: {record.AsRatio, nil, true, false},
}

var (
	requirementForm = regexp.MustCompile(`^\s*(\w+)\s*\.\s*(?:(read|write)s?\.)?([\w.]+)\s*(>=|<=|>|<)\s*(\S.*?)\s*$`)
	asTyped         = strings.NewReplacer("≥", ">=", "≤", "<=", "=>", ">=", "=<", "<=", "-per-", "_per_", "vs-", "vs_",
		"p99_9", "p99.9", "p999", "p99.9", ".median", ".p50", "\u00a0", " ")
	grouped = regexp.MustCompile(`^\d{1,3}([, _]\d{3})+$`)
)

func (j *Job) require(texts []string) error {
	for _, text := range texts {
		r, err := j.parseRequirement(text)
		if err != nil {
			return fmt.Errorf("%q: %w", text, err)
		}
		j.Requirements = append(j.Requirements, r)
	}
	return nil
}

func (j *Job) parseRequirement(text string) (Requirement, error) {
	parts := requirementForm.FindStringSubmatch(asTyped.Replace(strings.ToLower(text)))
	if parts == nil {
		return Requirement{}, errors.New(`write OPERATION.FIGURE, then >= or <=, then a value, as in "read.iops >= 2000"`)
	}
	r := Requirement{Text: strings.TrimSpace(text), Op: parts[1], Direction: parts[2], Relation: parts[4]}
	ops, err := j.phases()
	switch {
	case err != nil:
		return r, err
	case !slices.Contains(ops, r.Op):
		return r, fmt.Errorf("this job has no operation %q, only %s", r.Op, strings.Join(ops, ", "))
	case r.Direction != "" && (r.Op != record.Update || !j.mentions("update", "reads")):
		return r, errors.New("only an update with reads= has figures for each direction")
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		available := metrics[name].run
		if j.Command == "meta" {
			available = metrics[name].meta
		}
		wholePhase := name == versusPOSIX || name == "seconds"
		if available && (!wholePhase || r.Direction == "") {
			names = append(names, name)
		}
	}
	r.Metric = parts[3]
	if !slices.Contains(names, r.Metric) {
		return r, fmt.Errorf("unknown figure %q; the nearest is %q, of %s",
			parts[3], nearest(parts[3], names), strings.Join(names, ", "))
	}
	r.Bound, err = parseBound(parts[5], metrics[r.Metric].unit)
	return r, err
}

// phases returns those that the job may have.
func (j *Job) phases() ([]string, error) {
	switch j.Command {
	case "meta":
		return record.MetadataOps, nil
	case "beff", "tune":
		return nil, fmt.Errorf("a requirement is judged on an interval, and %s gives none for the storage", j.Command)
	}
	ops := []string{record.Write}
	if !j.mentions("read", "none") {
		ops = append(ops, record.Read)
	}
	if j.mentions("update", "") || j.mentions("trace", "") {
		ops = append(ops, record.Update)
	}
	return ops, nil
}

func (j *Job) mentions(key, word string) bool {
	s := j.find(key)
	return s != nil && strings.Contains(strings.ToLower(fmt.Sprint(s.Values)), word)
}

func parseBound(text, unit string) (float64, error) {
	if unit == record.InSeconds {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return 0, errors.New("give the time with its unit, as in 5ms")
		}
		duration, err := units.ParseDuration(text)
		return duration.Seconds(), err
	}
	number := strings.TrimSpace(strings.TrimSuffix(text, strings.ToLower(unit)))
	if unit == record.AsRatio && strings.HasSuffix(number, "%") {
		return units.ParsePercent(number)
	}
	if grouped.MatchString(number) && !strings.HasPrefix(number, "0") && unit != record.AsRatio {
		number = strings.NewReplacer(",", "", " ", "", "_", "").Replace(number)
	}
	bound, err := strconv.ParseFloat(number, 64)
	if err != nil || !(bound >= 0) || math.IsInf(bound, 0) {
		return 0, fmt.Errorf("give a plain number, such as 2000 or 0.9; its unit is %s", unit)
	}
	return bound, nil
}
