package record

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/scope"
)

// A ScopeSummary is one scope of a phase, as the mean of a repeat.
type ScopeSummary struct {
	Path       string          `json:"path"`
	Seconds    float64         `json:"seconds"`     // the average over the workers
	MaxSeconds float64         `json:"max_seconds"` // the slowest worker's
	Slowest    int             `json:"slowest_worker"`
	Visits     float64         `json:"-"`          // the slowest worker's
	Operations []OperationMean `json:"operations"` // the scope's own, summed over the workers
}

// An OperationMean is the calls and bytes of one kind, per repeat.
type OperationMean struct {
	Name  string  `json:"name"`
	Calls float64 `json:"calls"`
	Bytes float64 `json:"bytes"`
}

// Breakdown returns the phase's scopes, each before those inside it.
func (p *Phase) Breakdown(workers int) []ScopeSummary {
	weight := 1 / float64(len(p.Repeats()))
	type totals struct {
		seconds, visits []float64 // by worker
		operations      []OperationMean
	}
	byPath := map[string]*totals{}
	children := map[string][]string{}
	for _, o := range p.Observations {
		for _, s := range o.Scopes {
			t := byPath[s.Path]
			if t == nil {
				t = &totals{seconds: make([]float64, workers), visits: make([]float64, workers)}
				byPath[s.Path] = t
				children[path.Dir(s.Path)] = append(children[path.Dir(s.Path)], s.Path)
			}
			t.visits[o.Worker] += weight * float64(s.Visits)
			t.seconds[o.Worker] += weight * s.Seconds
			for _, op := range s.Operations {
				share := OperationMean{op.Name, weight * float64(op.Calls), weight * float64(op.Bytes)}
				t.operations = addOperation(t.operations, share)
			}
		}
	}
	var ordered []ScopeSummary
	var descend func(parent string)
	descend = func(parent string) {
		for _, name := range children[parent] {
			t := byPath[name]
			summary := ScopeSummary{Path: name, MaxSeconds: slices.Max(t.seconds), Operations: t.operations}
			summary.Slowest = slices.Index(t.seconds, summary.MaxSeconds)
			summary.Visits = t.visits[summary.Slowest]
			for _, seconds := range t.seconds {
				summary.Seconds += seconds / float64(workers)
			}
			ordered = append(ordered, summary)
			descend(name)
		}
	}
	descend(".")
	return ordered
}

// addOperation adds op to the sum with its name, or appends it if there is none.
func addOperation(sums []OperationMean, op OperationMean) []OperationMean {
	i := slices.IndexFunc(sums, func(o OperationMean) bool { return o.Name == op.Name })
	if i < 0 {
		return append(sums, op)
	}
	sums[i].Calls += op.Calls
	sums[i].Bytes += op.Bytes
	return sums
}

// Name returns the scope's own name.
func (b ScopeSummary) Name() string { return path.Base(b.Path) }

// Depth returns the number of scopes around this one.
func (b ScopeSummary) Depth() int { return strings.Count(b.Path, "/") }

// Collective reports whether every transfer of the phase was collective, and if not, why.
// It returns nil for a back end that does not use MPI.
func (p *Phase) Collective() (all *bool, why string) {
	reasons := map[string]bool{}
	for _, o := range p.Observations {
		for _, s := range o.Scopes {
			for _, op := range s.Operations {
				if reason, ok := strings.CutPrefix(op.Name, scope.Independent); ok {
					reasons[reason] = true
				} else if op.Name == scope.Collective {
					all = new(true)
				}
			}
		}
	}
	if len(reasons) > 0 {
		return new(false), strings.Join(slices.Sorted(maps.Keys(reasons)), "; ")
	}
	return all, ""
}
