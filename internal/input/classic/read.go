package classic

import (
	"fmt"
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

const (
	// Reading over a gap of up to maxGapBytes costs less than another system call.
	maxGapBytes = 4 * units.KiB
	// A window is the most that one read takes. It stays in the processor's cache while its bytes are reordered.
	windowBytes = 256 * units.KiB
)

var windows = sync.Pool{New: func() any { return new([windowBytes]byte) }}

// checkBox returns whether a box has any values. It refuses one that does not lie in both the variable and the array.
func (v *Variable) checkBox(origin, extent, shape []int64, array []byte) (bool, error) {
	fits := len(origin) == len(v.Shape) && len(extent) == len(v.Shape) && len(shape) == len(v.Shape)
	var last int64
	for a := 0; fits && a < len(v.Shape); a++ {
		fits = origin[a] >= 0 && extent[a] >= 0 && extent[a] <= min(v.Shape[a]-origin[a], shape[a])
		last = last*shape[a] + extent[a] - 1
	}
	empty := slices.Contains(extent, 0)
	if !fits || !empty && last >= int64(len(array))/v.Type.Size {
		return false, fmt.Errorf("the selection %s at %s does not fit %s or its buffer", units.List(extent), units.List(origin), v.Name)
	}
	return !empty, nil
}

// ReadBox reads the box at origin into the first corner of array, which has the given shape, as h5.Dataset's ReadBox
// does. The values are in the machine's byte order. It takes windowBytes of memory at most.
func (v *Variable) ReadBox(origin, extent, shape []int64, array []byte) error {
	hasValues, err := v.checkBox(origin, extent, shape, array)
	if !hasValues {
		return err
	}
	r := boxReader{Variable: v, runBytes: v.Type.Size}
	offset := v.begin
	fileStep := v.Type.Size
	arrayStep := v.Type.Size
	for a := range slices.Backward(v.Shape) {
		if a == 0 && v.isRecord {
			fileStep = v.recordBytes
		}
		offset += origin[a] * fileStep
		r.addAxis(extent[a], fileStep, arrayStep)
		fileStep *= v.Shape[a]
		arrayStep *= shape[a]
	}
	return r.read(r.loops, offset, array)
}

// A boxReader reads a box as runs of values that are adjacent both in the file and in the array.
type boxReader struct {
	*Variable
	runBytes int64
	loops    []loop // over the runs, the outermost first
}

// A loop is an axis along which the runs repeat. Its steps are in bytes.
type loop struct {
	count, fileStep, arrayStep int64

	itemBytes int64 // in the file, from the first byte of one of its items to the last
	dense     bool  // its items are small and close together, so that several are read at once
}

// addAxis adds the next slower axis of the box.
func (r *boxReader) addAxis(count, fileStep, arrayStep int64) {
	if count == 1 {
		return
	}
	if len(r.loops) == 0 && fileStep == r.runBytes && arrayStep == r.runBytes {
		r.runBytes *= count
		return
	}
	l := loop{count: count, fileStep: fileStep, arrayStep: arrayStep, itemBytes: r.runBytes, dense: true}
	if len(r.loops) > 0 {
		inner := r.loops[0]
		l.itemBytes = (inner.count-1)*inner.fileStep + inner.itemBytes
		l.dense = inner.dense
	}
	l.dense = l.dense && fileStep-l.itemBytes <= maxGapBytes && fileStep <= windowBytes/2
	r.loops = slices.Insert(r.loops, 0, l)
}

func (r *boxReader) read(loops []loop, offset int64, array []byte) error {
	if len(loops) == 0 {
		return r.readRun(offset, array[:r.runBytes])
	}
	l := loops[0]
	if l.dense {
		return r.readDense(loops, offset, array)
	}
	for i := range l.count {
		if err := r.read(loops[1:], offset+i*l.fileStep, array[i*l.arrayStep:]); err != nil {
			return err
		}
	}
	return nil
}

func (r *boxReader) readRun(offset int64, run []byte) error {
	for part := range slices.Chunk(run, windowBytes) {
		if _, err := r.file.ReadAt(part, offset); err != nil {
			return readFailure(err)
		}
		toNative(part, r.Type.Size)
		offset += windowBytes
	}
	return nil
}

// readDense reads as many items at once as fit a window, with the gaps between them.
func (r *boxReader) readDense(loops []loop, offset int64, array []byte) error {
	window := windows.Get().(*[windowBytes]byte)
	defer windows.Put(window)
	l := loops[0]
	most := windowBytes / l.fileStep
	for first := int64(0); first < l.count; first += most {
		count := min(most, l.count-first)
		if _, err := r.file.ReadAt(window[:(count-1)*l.fileStep+l.itemBytes], offset+first*l.fileStep); err != nil {
			return readFailure(err)
		}
		for i := range count {
			r.scatter(loops[1:], window[i*l.fileStep:], array[(first+i)*l.arrayStep:])
		}
	}
	return nil
}

// scatter is read for bytes of the file that are in memory.
func (r *boxReader) scatter(loops []loop, stored, array []byte) {
	if len(loops) == 0 {
		copy(array, stored[:r.runBytes])
		toNative(array[:r.runBytes], r.Type.Size)
		return
	}
	l := loops[0]
	for i := range l.count {
		r.scatter(loops[1:], stored[i*l.fileStep:], array[i*l.arrayStep:])
	}
}
