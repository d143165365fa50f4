package app

import (
	"context"
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// TuneProgram runs a program once, and then performs a Tune on its trace.
type TuneProgram struct {
	Tune    Tune
	Program []string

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
	j, err := env.watch(watch)
	if err != nil {
		return err
	}
	j.diagnose()
	env.Console.ShowTrace(j.rec)
	if status := j.rec.Trace().ExitStatus; status != 0 {
		err = exit.Failed(fmt.Errorf("the program failed with status %d, so nothing is tuned or applied", status))
	} else {
		request := r.Tune
		request.Trace.Fresh = j.rec.Trace()
		request.Trace.Program = j.program
		err = env.Apart(isolate.Signals(), &request)
	}
	if r.Save && (err != nil || !r.SavesResult) { // With the trace, the program need not run again.
		env.Console.SaveTrace(j.rec)
	}
	return err
}
