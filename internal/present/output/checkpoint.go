package output

import (
	"sync/atomic"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// Saves are spaced out once one takes longer than slowSave, or the record has more than manyRepeats.
const (
	slowSave    = 250 * time.Millisecond
	manyRepeats = 100
)

// Checkpoints save a record while its command runs, so that one that is killed keeps its
// completed rounds. The zero value is ready.
type Checkpoints struct {
	next  time.Time
	saved atomic.Pointer[[]string]
}

// Save is called after each round. So that the time for many short rounds stays linear, it skips rounds while saving
// a large record would take over a tenth of the time. It reports no error, because the command's last save does.
func (c *Checkpoints) Save(to Destination, rec *record.Record) {
	began := time.Now()
	if began.Before(c.next) {
		return
	}
	saved, _ := to.Save(rec)
	c.saved.Store(&saved)
	took := time.Since(began)
	many := len(rec.Cases) > 0 && len(rec.Cases[0].Phases[0].Observations) > manyRepeats*rec.Cases[0].Workers
	if took > slowSave || many {
		c.next = time.Now().Add(10 * took)
	}
}

// Saved returns the files of the last checkpoint. It may be called from any goroutine.
func (c *Checkpoints) Saved() []string {
	if saved := c.saved.Load(); saved != nil {
		return *saved
	}
	return nil
}
