package runner

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A Batch is a set of cases that a Runner has admitted, and the method by which to measure them.
type Batch struct {
	runner    *Runner
	method    Method
	cases     []Case
	skipped   []string              // by case: why it is left out, or ""
	notDirect map[*directory]string // why O_DIRECT cannot be used, or ""
}

// Run measures the cases as Interleave does, and appends them to the record.
func (b *Batch) Run(ctx context.Context, rec *record.Record, hooks Hooks) error {
	if b.runner.closed {
		return errClosed
	}
	first := len(rec.Cases)
	rec.Cases = append(rec.Cases, describe(b.cases, first)...)
	var cases []*Case
	var rows []*record.Case
	var paths []string
	for i := range b.cases {
		path := b.runner.newPath(&b.cases[i])
		if b.skipped[i] != "" {
			rec.Cases[first+i].Reason = b.skipped[i]
			continue
		}
		cases = append(cases, &b.cases[i])
		rows = append(rows, &rec.Cases[first+i])
		paths = append(paths, path)
	}
	return b.runner.Interleave(ctx, b.method, rec, rows, hooks, func(i, number int) (Repeat, error) {
		keep := b.method.Keep && number == b.method.Repeats-1
		seen, err := b.runRepeat(ctx, cases[i], paths[i], keep)
		if err != nil || ctx.Err() != nil {
			return seen.Repeat, err
		}
		if keep && len(seen.paths) > 0 {
			rows[i].Files = slices.Clone(seen.paths)
			b.runner.kept = true
		}
		if cases[i].private() && seen.copies > mostCopies && !cases[i].traits().Sparse {
			rows[i].Baseline = -1
			rec.Warn(interleavedWarning)
		}
		return seen.Repeat, nil
	})
}

// mostCopies is how many times over the workers' own files may span the dataset before their boxes count as
// interleaved. It allows for the chunks at the files' edges.
const mostCopies = 1.5

const interleavedWarning = "the workers' transfers interleave, so each one's own file spans much of the dataset, " +
	"and HDF5 may move the gaps too; there is no comparison with POSIX. " +
	"Use --decompose block with patterns that divide along the same axis, or a back end that shares one file"
