package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A variable is a dataset that is joined. Its extents include the new axis of a stack.
type variable struct {
	path      string
	dimension *dimension
	axis      int
	boundsOf  string // the coordinate whose units it takes, or ""

	// These are set by the survey.
	shape       []int64 // in the first argument
	indirect    bool    // Its values have variable lengths, and the structure holds them.
	meanings    []meaningRun
	held        [][]byte // the stored values of the first inputs, where they are small
	cell        []int64  // the largest extent of any input's grain along each axis
	grainBytes  int64    // the size of the largest grain
	storedBytes int64

	output   *cf.Output
	oldChunk []int64               // in the input that comes first
	observe  rewrite.ChunkObserver // nil without verification
}

// A meaningRun says what the values mean in an input, and in those after it up to the next run.
type meaningRun struct {
	from int
	cf.Variable
}

func (v *variable) meaning(input int) cf.Variable {
	next := sort.Search(len(v.meanings), func(k int) bool { return v.meanings[k].from > input })
	return v.meanings[next-1].Variable
}

// shapeIn returns the shape that an input adds to the joined variable.
func (v *variable) shapeIn(input int) []int64 { return v.withLength(v.dimension.lengths[input]) }

func (v *variable) withLength(length int64) []int64 {
	shape := slices.Clone(v.shape)
	shape[v.axis] = length
	return shape
}

func (v *variable) addGrain(grain, shape []int64, elementBytes int64) {
	v.grainBytes = max(v.grainBytes, arith.Product(grain)*elementBytes)
	for a, extent := range grain {
		v.cell[a] = max(v.cell[a], min(extent, shape[a]))
	}
}

// explains reports whether the variable's own notes tell what became of an attribute that differs among the inputs.
func (v *variable) explains(attribute string) bool {
	return len(v.output.Notes) > 0 && attribute != "bounds" && attribute != "climatology" && slices.Contains(cf.AttributeNames, attribute)
}

// describeOutput decides the type, the units and the markers of missing values of a joined variable.
func (j *Join) describeOutput(ctx context.Context, v *variable) (err error) {
	first := j.order[0]
	meanings := cf.NewJoin(v.meaning(first), j.Unpack)
	for _, run := range v.meanings {
		if err := meanings.Add(run.Variable); err != nil {
			return j.mismatch(first, run.from, v.path, err)
		}
	}
	v.output, err = meanings.Output()
	if err == nil && v.output.Rebased { // the type depends on the values
		if err := j.observeTimes(ctx, v, meanings); err != nil {
			return err
		}
		v.output, err = meanings.Output()
	}
	if err != nil {
		return fmt.Errorf("%s cannot be joined: %w", v.path, err)
	}
	for _, note := range v.output.Notes {
		j.note("%s %s.", v.path, note)
	}
	return nil
}

func (j *Join) observeTimes(ctx context.Context, v *variable, meanings *cf.Join) error {
	var coder codec.Coder
	defer coder.Close()
	for i := range j.Inputs {
		r, release, err := j.openInput(v, i)
		if err == nil {
			err = r.eachGrain(v.shapeIn(i), 0, 1, func(grain blocks.Box) error {
				times, err := r.readExactly(&coder, grain)
				if err := cmp.Or(err, context.Cause(ctx)); err != nil {
					return err
				}
				return meanings.Observe(v.meaning(i), times)
			})
			release()
		}
		if _, differs := errors.AsType[*cf.Difference](err); differs {
			return j.mismatch(j.order[0], i, v.path, err)
		}
		if err != nil {
			return j.blame(i, fmt.Errorf("dataset %s: %w", v.path, err))
		}
	}
	return nil
}

// openStored returns a reader of a variable's stored values in an open input.
func (j *Join) openStored(m *member, v *variable, again bool) (*reader, error) {
	r, err := m.openReader(v.path, again)
	if err != nil {
		return nil, err
	}
	if j.Stack {
		r.addAxis()
	}
	if len(r.shape) != len(v.shape) {
		r.close()
		return nil, errors.New("its shape has changed")
	}
	return r, nil
}

// openInput returns a reader of a variable's stored values in any input, and a function that closes what it opened.
func (j *Join) openInput(v *variable, input int) (r *reader, release func(), err error) {
	if input < len(v.held) {
		values := blocks.Array{Box: wholeBox(v.shapeIn(input)), Data: v.held[input]}
		return memoryReader(values, v.meaning(input).Type.Size), func() {}, nil
	}
	m, err := openMember(j.Inputs[input])
	if err != nil {
		return nil, nil, err
	}
	r, err = j.openStored(m, v, false)
	if err != nil {
		m.close()
		return nil, nil, err
	}
	return r, func() {
		r.close()
		m.close()
	}, nil
}

// convert makes a reader give an input's values as the joined variable has them.
func (v *variable) convert(r *reader, input int) (err error) {
	if r.elementBytes != v.meaning(input).Type.Size {
		return errors.New("its type has changed")
	}
	r.conversion, err = v.output.Conversion(v.meaning(input))
	return err
}
