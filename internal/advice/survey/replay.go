package survey

import (
	"runtime"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A cost is an amount of reading at the kernel.
type cost struct{ calls, bytes int64 }

func (c cost) String() string {
	return units.Count(c.calls) + " read calls and " + units.Bytes(c.bytes)
}

func (c cost) times(factor float64) cost {
	return cost{int64(float64(c.calls) * factor), int64(float64(c.bytes) * factor)}
}

// An object is named by its file and its path there.
type object struct{ file, name string }

// replay opens objects in turn as a program would, and counts what the kernel reads for that.
func replay(objects []object, what h5.Metadata) (cost, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	meter, err := host.OpenMeter(false)
	if err != nil {
		return cost{}, err
	}
	defer meter.Close()

	for len(objects) > 0 {
		n := 1
		for n < len(objects) && objects[n].file == objects[0].file {
			n++
		}
		if err := touch(objects[:n], what); err != nil {
			return cost{}, err
		}
		objects = objects[n:]
	}
	lap := meter.SinceLast()
	return cost{calls: lap.ReadCalls, bytes: lap.ReadBytes}, nil
}

// touch opens objects of one file.
func touch(objects []object, what h5.Metadata) error {
	file, err := input.Open(objects[0].file)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // read-only
	for _, o := range objects {
		if err := file.ReadMetadata(o.name, what); err != nil {
			return err
		}
	}
	return nil
}

// maxReplayed is how many objects are opened again; the cost of more is scaled from theirs.
const maxReplayed = 5000

// readingCost returns what it costs to read datasets whole, without reading their data.
func readingCost(entries []*source.Entry) (cost, error) {
	var objects []object
	for _, e := range entries[:min(len(entries), maxReplayed)] {
		objects = append(objects, object{e.File, e.Name})
	}
	total, err := replay(objects, h5.IndexMetadata)
	total = total.times(float64(len(entries)) / float64(len(objects)))
	for _, e := range entries {
		if !e.Compact {
			total.calls += e.Stored.Chunks
			total.bytes += e.Stored.Bytes
		}
	}
	return total, err
}
