package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// TuneProgram runs a program, and then performs a Tune on its trace.
type TuneProgram struct {
	Tune    Tune
	Program []string

	Rerun        bool // the program may be run again, and its times decide
	ScratchGiven bool // otherwise the copies for those runs take the space that they need

	StdoutTaken bool // the result goes there, so the program's output goes to standard error
	Save        bool // the trace may be saved
	SavesResult bool // the user named files for the result; the trace is then saved only after a failure
}

// Isolation implements Request.
func (*TuneProgram) Isolation() Isolation { return Launching }

// Check implements Request. It refuses what it can before the program runs.
func (r *TuneProgram) Check(ctx context.Context, env Env) (Action, error) {
	if _, _, err := r.Tune.trials(); err != nil {
		return nil, err
	}
	if _, err := r.Tune.Budget.divide([]time.Duration{tune.MinBudget}); err != nil {
		return nil, err
	}
	_, err := r.Tune.orderForTrace(ctx, env.Console, nil)
	return func(context.Context) error { return r.watchAndTune(env) }, err
}

func (r *TuneProgram) watchAndTune(env Env) error {
	watch := trace.Watch{
		Program: r.Program, OutputToStderr: r.StdoutTaken, Dir: r.Tune.Dir, KeepArguments: r.Tune.Trace.KeepArguments,
		CacheBytes: -1, CacheSlots: -1,
	}
	input, err := r.keepInput()
	if err != nil {
		return err
	}
	j, err := env.watch(watch, input.First)
	if err := cmp.Or(err, input.EndFirst()); err != nil {
		return err
	}
	j.diagnose()
	t := j.rec.Trace()
	if t.ExitStatus != 0 || len(t.Datasets) == 0 { // The trace then tells why there is nothing to tune.
		env.Console.ShowTrace(j.rec)
	} else {
		env.Console.Tell("The program has ended after %s. Looking for faster chunks and caches...", units.Seconds(t.Seconds))
		env.Console.Warn(j.rec.Warnings...)
	}
	switch {
	case t.ExitStatus != 0:
		err = exit.Failed(fmt.Errorf("the program failed with status %d, so nothing is tuned or applied", t.ExitStatus))
	case r.Rerun && len(t.Datasets) > 0 && traced.OnlyVirtual(t) == nil:
		err = r.tuneByReruns(isolate.Signals(), j, watch, input)
	default:
		err = env.Apart(isolate.Signals(), new(r.forTrace(j)))
	}
	if err == nil {
		tellProgramFindings(env.Console, t)
	}
	if r.Save && (err != nil || !r.SavesResult) { // With the trace, the program need not run again.
		env.Console.SaveTrace(j.rec)
	}
	return err
}

// tellProgramFindings follows tune's report with the trace's causes that belong to no dataset, which tuning does not see.
func tellProgramFindings(console Console, t *record.Trace) {
	const leastShare = 0.05
	for _, f := range t.Findings {
		if f.Seconds >= leastShare*t.Seconds && !f.Cause.IsRemote() { // A remote tuning includes the listing.
			console.Tell("The trace also found this, which costs about %s: %s", units.Seconds(f.Seconds), f.Text)
		}
	}
}

// keepInput keeps the standard input for the reruns, if there are any.
func (r *TuneProgram) keepInput() (*trace.Input, error) {
	if !r.Rerun {
		return new(trace.Input), nil
	}
	dir, _ := r.Tune.scratchDir() // Check has passed it
	spool, err := publish.Scratch(dir)
	if err != nil {
		return nil, err
	}
	return trace.KeepInput(spool)
}

// forTrace returns the Tune for the job that has watched the program.
func (r *TuneProgram) forTrace(j *job) Tune {
	request := r.Tune
	request.Trace.Fresh = j.rec.Trace()
	request.Trace.Program = j.program
	return request
}
