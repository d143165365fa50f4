package record

import (
	"errors"
	"math"
	"slices"
)

// The subjects of an effective bandwidth.
const (
	Storage = "storage"
	Network = "network"
)

// A Beff is the section of the beff command. It says how the cases are arranged: by size, then
// pattern, then method.
type Beff struct {
	Subject       string        `json:"subject" doc:"storage or network"`
	MemoryBytes   int64         `json:"memory_per_process_bytes" unit:"B" doc:"Memory for each process"`
	Lmax          int64         `json:"lmax_bytes" unit:"B" doc:"The largest size; figures compare only if it is equal"`
	Seconds       float64       `json:"seconds" unit:"s" doc:"The whole command, untimed preparation included"`
	BudgetSeconds float64       `json:"budget_seconds" setting:"budget,omitzero" unit:"s" doc:"The time that the command was given"`
	Loop          int64         `json:"loop" setting:"loop,omitzero" doc:"The turns in every loop, if they were fixed and not fitted to a budget"`
	ScratchBytes  int64         `json:"max_scratch_bytes" setting:"max-scratch,omitzero" unit:"B" doc:"The most scratch space to use; 0 for the network"`
	Acyclic       bool          `json:"acyclic" setting:"acyclic,omitzero" doc:"1 if the network's grids do not wrap around"`
	Sizes         []int64       `json:"sizes" table:"beff_sizes" doc:"The bytes in one transfer or message"`
	Patterns      []BeffPattern `json:"patterns" table:"beff_patterns" doc:"A pattern of transfers or messages"`
	Methods       []string      `json:"methods" table:"beff_methods" doc:"A way to carry out a pattern"`
}

// A BeffPattern is a way to place transfers, or to pair ranks.
type BeffPattern struct {
	Name        string `json:"name" doc:"The pattern's name"`
	Random      bool   `json:"random" doc:"1 if it is random, 0 if it is cartesian"`
	Dimensions  string `json:"dimensions" doc:"A cartesian pattern's grid"`
	Description string `json:"description" doc:"What it does"`
}

// Beff returns the section of beff, and nil for another command's record.
func (r *Record) Beff() *Beff { return SectionOf[Beff](r) }

// LabelsSuffice implements LabelledCases: a label has the pattern, the method and the size.
func (*Beff) LabelsSuffice() {}

// BeffCase returns the case that measured a size, pattern and method.
func (r *Record) BeffCase(size, pattern, method int) *Case {
	b := r.Beff()
	return &r.Cases[(size*len(b.Patterns)+pattern)*len(b.Methods)+method]
}

// Bandwidths are the MiB/s of all processes together, by size, pattern, method and repetition.
type Bandwidths struct {
	Rates  [][][][]float64
	Random []bool // by pattern
}

// Bandwidths returns a table for each phase of a complete beff record, and nil for any other.
func (r *Record) Bandwidths() (tables []Bandwidths) {
	b := r.Beff()
	if b == nil || !r.Complete {
		return nil
	}
	for phase := range r.Cases[0].Phases {
		t := Bandwidths{Rates: make([][][][]float64, len(b.Sizes))}
		for _, p := range b.Patterns {
			t.Random = append(t.Random, p.Random)
		}
		for size := range b.Sizes {
			t.Rates[size] = make([][][]float64, len(b.Patterns))
			for pattern := range b.Patterns {
				for method := range b.Methods {
					rates := r.BeffCase(size, pattern, method).Phases[phase].Summary().Rates
					t.Rates[size][pattern] = append(t.Rates[size][pattern], rates)
				}
			}
		}
		tables = append(tables, t)
	}
	return tables
}

// A Subset selects some of the rates in Bandwidths. Each index counts from 1, and 0 selects all.
type Subset struct {
	Size, Pattern, Method, Repetition int
	OnlyCartesian, OnlyRandom         bool
}

// has reports whether the subset includes a pattern, whose index counts from 0.
func (p Subset) has(pattern int, random bool) bool {
	if p.Pattern > 0 && p.Pattern != pattern+1 {
		return false
	}
	if random {
		return !p.OnlyCartesian
	}
	return !p.OnlyRandom
}

// selected returns the items that one index of a Subset selects.
func selected[T any](all []T, index int) []T {
	if index == 0 {
		return all
	}
	return all[index-1 : index]
}

// Effective reduces a subset of the table as b_eff does: the maximum over repetitions and
// methods, the arithmetic mean over sizes, the geometric mean over the cartesian and over
// the random patterns, and the geometric mean of those two.
func (t Bandwidths) Effective(subset Subset) float64 {
	var cartesian, random []float64
	for pattern, isRandom := range t.Random {
		switch {
		case !subset.has(pattern, isRandom):
		case isRandom:
			random = append(random, t.meanOverSizes(pattern, subset))
		default:
			cartesian = append(cartesian, t.meanOverSizes(pattern, subset))
		}
	}
	var means []float64
	for _, kind := range [][]float64{cartesian, random} {
		if len(kind) > 0 {
			means = append(means, GeometricMean(kind))
		}
	}
	return GeometricMean(means)
}

// meanOverSizes averages a pattern's best rate at each size.
func (t Bandwidths) meanOverSizes(pattern int, subset Subset) float64 {
	sizes := selected(t.Rates, subset.Size)
	var sum float64
	for _, patterns := range sizes {
		var best float64
		for _, repetitions := range selected(patterns[pattern], subset.Method) {
			best = max(best, slices.Max(selected(repetitions, subset.Repetition)))
		}
		sum += best
	}
	return sum / float64(len(sizes))
}

// Effective is the geometric mean of a subset of each table: of writing and reading, for storage.
func Effective(tables []Bandwidths, subset Subset) float64 {
	var figures []float64
	for _, t := range tables {
		figures = append(figures, t.Effective(subset))
	}
	return GeometricMean(figures)
}

// GeometricMean returns the geometric mean of positive values, or 0 if there are none.
func GeometricMean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	var logs float64
	for _, v := range values {
		logs += math.Log(v)
	}
	return math.Exp(logs / float64(len(values)))
}

// DedicatedGap is the share by which the two times of Elapsed may differ on a machine that runs nothing else.
const DedicatedGap = 0.05

// Elapsed returns the time of all timed loops on the leader's clock, and the same time
// rebuilt from the bytes and the bandwidth of each repetition.
func (r *Record) Elapsed() (spent, rebuilt float64) {
	for _, c := range r.Cases {
		for _, p := range c.Phases {
			s := p.Summary()
			for _, rate := range s.Rates {
				rebuilt += float64(s.Bytes) / (1 << 20) / rate
			}
			spent += p.LeaderSeconds
		}
	}
	return spent, rebuilt
}

// Validate implements Section.
func (b *Beff) Validate(r *Record) error {
	if !r.Complete {
		return nil
	}
	mismatch := errors.New("its cases do not match its sizes, patterns and methods")
	cells := len(b.Sizes) * len(b.Patterns) * len(b.Methods)
	if cells == 0 || cells != len(r.Cases) || slices.Min(b.Sizes) < 1 {
		return mismatch
	}
	first := &r.Cases[0]
	for _, c := range r.Cases {
		if c.Phase(0) == nil || len(c.Phases) != len(first.Phases) || c.Workers != len(r.Hosts) {
			return mismatch
		}
		for _, p := range c.Phases {
			if len(p.Observations) != len(first.Phases[0].Observations) {
				return mismatch
			}
		}
	}
	return nil
}
