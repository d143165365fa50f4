package rewrite

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A progressMeter counts the work that is done, in units of one byte copied.
type progressMeter struct {
	done  atomic.Int64
	doing atomic.Pointer[string]
}

func (m *progressMeter) add(work int64) { m.done.Add(work) }

func (m *progressMeter) begin(doing string) { m.doing.Store(&doing) }

// These are the work of one library call and of compressing one byte. They affect only the progress bar.
const (
	callWork     = 4096
	compressWork = 2
)

func readWork(chunkBytes int64) int64 { return callWork + chunkBytes }

func writeWork(chunkBytes int64, filtered bool) int64 {
	if filtered {
		chunkBytes *= compressWork
	}
	return callWork + chunkBytes
}

// totalWork estimates the work that the meter will have counted at the end.
func (j *Job) totalWork() int64 {
	copied := j.state.Size()
	var converting, checking int64
	for _, t := range j.ordered {
		if !t.inPipeline() {
			continue
		}
		p := t.plan
		reading := p.Sources.Len() * readWork(p.Source.CellElements()*p.ElementBytes)
		targetBytes := p.Target.CellElements() * p.ElementBytes
		copied -= t.stored.Bytes
		converting += reading + p.Targets.Len()*writeWork(targetBytes, len(t.target.Filters) > 0)
		checking += p.Targets.Len() * readWork(targetBytes)
		if t.values != nil { // only a Source is read again
			checking += reading
		}
	}
	if j.request.Verify {
		return 2*copied + converting + checking
	}
	return copied + converting
}

const watchInterval = 50 * time.Millisecond

// watch starts a goroutine that reports progress, starts the output's writeback, and cancels the rewrite if the input
// changes or the output outgrows its space. It runs until stop is called.
func (j *Job) watch(out *pendingOutput, cancel context.CancelCauseFunc, progress func(float64, string)) (stop func()) {
	j.meter.begin("")
	total := float64(max(j.totalWork(), 1))
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		ticks := time.NewTicker(watchInterval)
		defer ticks.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticks.C:
			}
			if err := cmp.Or(j.checkSomeUnchanged(), j.checkGrowth(out)); err != nil {
				cancel(err)
			}
			progress(float64(j.meter.done.Load())/total, *j.meter.doing.Load())
			out.startWriteback()
		}
	})
	return func() {
		close(stopped)
		watching.Wait()
	}
}
