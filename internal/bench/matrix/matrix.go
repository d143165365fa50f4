// Package matrix makes the cases of the run command: every workload on every layout, back end
// and number of workers.
package matrix

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Matrix is what run was asked to compare.
type Matrix struct {
	Layouts  []storage.Dataset // of one shape and type
	Backends []targets.Choice  // one that comes again is measured again only if its settings differ on the layout
	Workers  []int
	Dirs     []string // none for the runner's first
	Depths   []int    // none for one transfer at a time

	// Writes and Reads each override their half of Transfers, unless they are nil.
	Transfers, Writes, Reads []plan.Pattern
	Updates                  []plan.Pattern
	// Replayed are a program's own calls. They take the place of the reads, and of the write if they write.
	Replayed []plan.Sequence

	Cyclic bool          // workers take boxes in turn
	Grid   []int64       // if not nil, the workers along each axis; Workers then has one entry
	Shared bool          // workers share one file where the back end lets them
	Field  payload.Field // nil for synthetic data
	Seed   uint64
	// WholeChunks makes the default box follow each layout's chunks, instead of storage order.
	WholeChunks bool
}

// A workload is a write pattern with the reads that follow it.
type workload struct {
	write plan.Pattern
	reads []plan.Pattern
}

// defaultPattern returns a sweep with about 1 MiB in a box, or less if that would leave a worker without one.
func (m *Matrix) defaultPattern(d storage.Dataset) plan.Pattern {
	share := d.Bytes() / int64(slices.Max(m.Workers))
	switch {
	case m.Grid != nil:
		return m.blockPattern(d)
	case !m.WholeChunks:
		return plan.Sequential(d, min(units.MiB, share))
	case share < units.MiB && slices.Max(m.Workers) > 1:
		return plan.WholeChunks(d, share)
	}
	return plan.DefaultBox(d)
}

// workloads returns the write and read patterns for a layout. Every layout gets the same number of them.
func (m *Matrix) workloads(layout storage.Dataset) []workload {
	transfers := Distinct(m.Transfers)
	if transfers == nil {
		transfers = []plan.Pattern{m.defaultPattern(layout)}
	}
	writes := Distinct(m.Writes)
	if writes == nil {
		writes = transfers
	}
	var list []workload
	for _, write := range writes {
		w := workload{write: write, reads: m.Reads}
		if m.Reads == nil && m.Writes == nil {
			w.reads = []plan.Pattern{write}
		} else if m.Reads == nil {
			w.reads = transfers
		}
		w.write = m.withinBlock(w.write)
		w.reads = slices.Clone(w.reads)
		for i, read := range w.reads {
			w.reads[i] = m.withinBlock(read)
		}
		list = append(list, w)
	}
	return list
}

// on returns a case with the workload's sequences, which all back ends on a layout share.
func (w workload) on(layout storage.Dataset, seed uint64) (runner.Case, error) {
	write, err := plan.Apply(layout, w.write, plan.Write, seed)
	if err != nil {
		return runner.Case{}, fmt.Errorf("--write '%s': %w", w.write, err)
	}
	c := runner.Case{Dataset: layout, Write: write}
	for _, pattern := range w.reads {
		read, err := plan.Apply(layout, pattern, plan.Read, seed)
		if err != nil {
			return runner.Case{}, fmt.Errorf("--read '%s': %w", pattern, err)
		}
		c.Reads = append(c.Reads, read)
	}
	return c, nil
}

// addUpdatesAndTraces gives a case its updates, and puts a traced program's calls in place of its write or
// reads.
func (m *Matrix) addUpdatesAndTraces(c *runner.Case) error {
	for _, pattern := range m.Updates {
		update, err := plan.Apply(c.Dataset, m.withinBlock(pattern), plan.Write, m.Seed+1) // so that a random walk differs from the reads'
		if err != nil {
			return fmt.Errorf("--update '%s': %w", pattern, err)
		}
		c.Updates = append(c.Updates, update)
	}
	if m.Replayed != nil {
		c.Reads = nil
	}
	for _, traced := range m.Replayed {
		s, err := plan.On(traced, c.Dataset)
		switch {
		case err != nil:
			return fmt.Errorf("--trace: %w", err)
		case s.Totals().Writes > 0:
			c.Write = s
		default:
			c.Reads = append(c.Reads, s)
		}
	}
	return nil
}

// Cases returns the cases by workers, then depth, then workload, then layout, then folder, then back end.
func (m *Matrix) Cases() ([]runner.Case, error) {
	workloads := len(m.workloads(m.Layouts[0]))
	depths := m.Depths
	if depths == nil {
		depths = []int{1}
	}
	backends := make([][]targets.Choice, len(m.Layouts))
	count := 0
	for i, layout := range m.Layouts {
		backends[i] = targets.Vary(m.Backends, layout)
		count += workloads * len(backends[i]) * len(m.Workers) * len(depths) * max(len(m.Dirs), 1)
	}
	if err := runner.CheckCount(count); err != nil {
		return nil, err
	}
	data := payload.For(m.Layouts, m.Field, m.Seed)
	var alone []runner.Case
	for index := range workloads {
		first := len(alone)
		for i, layout := range m.Layouts {
			w := m.workloads(layout)[index]
			if m.Grid != nil && !w.write.FollowsGrid() {
				return nil, fmt.Errorf("--write '%s': %w", w.write, errOffGrid)
			}
			c, err := w.on(layout, m.Seed)
			if err != nil {
				return nil, err
			}
			if err := m.addUpdatesAndTraces(&c); err != nil {
				return nil, err
			}
			c.Data = data
			c.Cyclic = m.Cyclic
			c.Grid = m.Grid
			for _, fitted := range m.inEachDir(backends[i], c) {
				if !slices.ContainsFunc(alone[first:], func(other runner.Case) bool { return sameUncompressed(other, fitted) }) {
					alone = append(alone, fitted)
				}
			}
		}
	}
	if m.Shared && !slices.ContainsFunc(alone, func(c runner.Case) bool { return c.Shared }) {
		return nil, errors.New("--shared: the serial HDF5 drivers cannot share a file; " +
			"add --backend posix, or use mpio under mpirun")
	}
	var cases []runner.Case
	for _, workers := range m.Workers {
		for _, depth := range depths {
			for _, c := range alone {
				c.Workers = workers
				c.Depth = depth
				cases = append(cases, c)
			}
		}
	}
	return cases, nil
}

// inEachDir returns the case for each back end in each folder.
func (m *Matrix) inEachDir(backends []targets.Choice, c runner.Case) (cases []runner.Case) {
	dirs := m.Dirs
	if dirs == nil {
		dirs = []string{""}
	}
	for _, c.Dir = range dirs {
		for _, backend := range backends {
			cases = append(cases, m.withBackend(backend, c))
		}
	}
	return cases
}

// withBackend returns the case for one back end, without the sharing or the filters that it cannot do.
func (m *Matrix) withBackend(backend targets.Choice, c runner.Case) runner.Case {
	traits := backend.Describe(c.Dataset)
	c.Target = backend.Target
	c.Optional = backend.Optional
	c.Knobs = backend.Knobs
	c.Shared = traits.Collective || m.Shared && traits.Can.Has(runner.Share)
	if !traits.Can.Has(runner.Filter) { // it stands beside the filtered cases uncompressed
		c.Dataset.Filters = nil
		c.Uncompressed = slices.ContainsFunc(m.Layouts, func(d storage.Dataset) bool {
			return len(d.Filters) > 0 && slices.Equal(d.Chunk, c.Dataset.Chunk)
		})
	}
	c.Lossy = c.Dataset.Filters.Lossy()
	return c
}

// sameUncompressed reports whether two cases of a workload became equal by losing their filters.
func sameUncompressed(a, b runner.Case) bool {
	return a.Uncompressed && b.Uncompressed && slices.Equal(a.Dataset.Chunk, b.Dataset.Chunk) &&
		targets.Name(a.Target) == targets.Name(b.Target) && a.Knobs == b.Knobs && a.Dir == b.Dir
}

// Remarks returns what a user may expect of the cases and does not get: notes, and warnings.
func (m *Matrix) Remarks(cases []runner.Case) (notes, warnings []string) {
	var apart, uncompressed, lossy []string
	notes = m.gridNotes(cases)
	filtered := false
	for _, c := range cases {
		name := targets.Name(c.Target)
		if m.Shared && c.Workers > 1 && !c.Shared {
			apart = append(apart, name)
		}
		if c.Uncompressed {
			uncompressed = append(uncompressed, name)
		}
		if c.Lossy {
			lossy = append(lossy, storage.FormatFilters(c.Dataset.Filters))
		}
		filtered = filtered || len(c.Dataset.Filters) > 0
	}
	if lossy != nil {
		notes = append(notes, "What a lossy filter writes is not verified: "+strings.Join(Distinct(lossy), "; ")+".")
	}
	if apart != nil {
		notes = append(notes, "There is no comparison with POSIX for "+strings.Join(Distinct(apart), ", ")+
			": a serial HDF5 driver cannot share a file, so its workers have one each, which is different work. "+
			"Leave out --shared, or use mpio under mpirun.")
	}
	notes = append(notes, missingBaselines(cases)...)
	if uncompressed != nil && !filtered {
		warnings = append(warnings, strings.Join(Distinct(uncompressed), ", ")+" cannot apply filters, "+
			"so the data is stored uncompressed; add --backend sec2 to measure them")
	}
	return notes, warnings
}

// missingBaselines names the back ends that would give others a ratio, in a run that has some back end without HDF5.
func missingBaselines(cases []runner.Case) (notes []string) {
	measured := map[string]bool{}
	plain := false
	for _, c := range cases {
		traits := c.Target.Describe(c.Dataset)
		measured[traits.Name] = true
		plain = plain || traits.Library != record.LibHDF5
	}
	for _, c := range cases {
		if t := c.Target.Describe(c.Dataset); plain && t.Baseline != "" && !measured[t.Baseline] && len(c.Dataset.Filters) == 0 {
			notes = append(notes, fmt.Sprintf("To compare %s with POSIX, add --backend %s.", t.Name, t.Baseline))
		}
	}
	return Distinct(notes)
}

// Workloads returns how many cases each back end has, if it has one setting.
func (m *Matrix) Workloads() int {
	return len(m.workloads(m.Layouts[0])) * len(m.Layouts) * len(m.Workers) * max(len(m.Depths), 1) * max(len(m.Dirs), 1)
}

// Uses reports whether the back end of any case has a setting of a flag.
func Uses(cases []runner.Case, flag string) bool {
	for _, c := range cases {
		for setting := range c.Target.Describe(c.Dataset).Settings {
			if name, _, _ := strings.Cut(setting, " "); name == flag || setting == flag {
				return true
			}
		}
	}
	return false
}

// Distinct returns the values without those that were given before.
func Distinct[T any](values []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool {
		key := fmt.Sprintf("%#v", v)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
