package app

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// Trace runs a program once, and says why it is slow. Its exit status is the program's.
type Trace struct {
	Watch  trace.Watch
	Choice trace.Choice
}

// Isolation implements Request.
func (*Trace) Isolation() Isolation { return Launching }

// Check implements Request.
func (r *Trace) Check(ctx context.Context, env Env) (Action, error) {
	if err := trace.CheckSwaps(r.Watch.Swaps); err != nil {
		return nil, fmt.Errorf("--swap: %w", err)
	}
	_, err := env.Console.Open(ctx)
	return func(context.Context) error {
		j, err := env.watch(r.Watch, nil)
		if err != nil {
			return err
		}
		note, err := r.Choice.Narrow(j.rec.Trace())
		if err != nil {
			j.warn(err.Error() + "; all datasets are shown instead")
		} else if note != "" {
			j.note(note)
		}
		j.diagnose()
		err = env.Console.Deliver(j.rec, j.program, j.rec.Warnings)
		status := j.rec.Trace().ExitStatus
		if status == 0 {
			return err
		}
		if err != nil {
			env.Console.Tell("h5gauge: %v", err)
		}
		return exit.Quiet(status)
	}, err
}

// watch runs a program, and returns a job whose record is its trace. stdin may be nil.
func (env Env) watch(w trace.Watch, stdin *os.File) (*job, error) {
	j := env.newJob("trace")
	j.describe(".")
	j.rec.Complete = true
	if err := w.Run(j.rec, stdin); err != nil {
		return nil, err
	}
	j.rec.WarnOfConditions()
	j.useProgram(trace.Command{Saved: j.rec.Trace().Program, Whole: quote.Command(w.Program), Arguments: j.rec.Arguments})
	if slices.ContainsFunc(j.rec.Trace().Datasets, func(d record.TracedDataset) bool { return d.Name == "" }) {
		j.examine(findNames, "some datasets have no name, since their files could not be listed (%v)")
	}
	return j, nil
}

// diagnose adds the model's findings to the job's trace.
func (j *job) diagnose() {
	if t := j.rec.Trace(); len(t.Datasets) > 0 || t.Count(record.Listings).Calls > 0 {
		j.examine(findCauses, "the layouts were not examined (%v); `h5gauge explain --trace` tries again")
	}
}

// An examination opens a traced program's files, and returns the trace with what it found. It is isolated, so
// that no damaged file can cost the trace.
type examination = isolate.Func[*record.Trace, *record.Trace]

var (
	findNames  = newExamination("find names", traced.FindNames)
	findCauses = newExamination("find causes", traced.Diagnose)
)

func newExamination(name string, examine func(context.Context, *record.Trace) error) examination {
	return isolate.Define(name, func(ctx context.Context, t *record.Trace, _ isolate.Progress) (*record.Trace, error) {
		remote.Use(ctx, remote.Access{}, "")
		return t, examine(ctx, t)
	})
}

// examine replaces the job's trace, or else warns with a format that takes the error. The program has ended by
// now, so signals may be handled.
func (j *job) examine(e examination, warning string) {
	examined, err := e.Call(isolate.Signals(), j.rec.Trace(), nil)
	if err != nil {
		j.warn(fmt.Sprintf(warning, err))
		return
	}
	j.rec.Section = examined
}
