package join

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// Variable-length values are addresses in their file, so only the library can move them. They are joined in the
// structure, and the rewrite copies them from there.

const (
	partElements  = 1024 // The library takes memory for each chunk that a transfer touches.
	partBytes     = 4 * units.MiB
	maxValueBytes = 128 * units.MiB
)

// eachPart visits a box in row-major order, in parts whose variable-length values fit in memory.
func eachPart(ctx context.Context, box blocks.Box, visit func(h5.Part) error) error {
	elements := box.Elements()
	if err := context.Cause(ctx); err != nil || elements == 0 {
		return err
	}
	if elements == 1 {
		return visit(h5.Part{Origin: box.Start, Extent: box.Extent, LimitBytes: maxValueBytes})
	}
	if elements <= partElements {
		err := visit(h5.Part{Origin: box.Start, Extent: box.Extent, LimitBytes: partBytes})
		if _, tooLarge := errors.AsType[h5.TooLargeError](err); !tooLarge {
			return err
		}
	}
	axis := slices.IndexFunc(box.Extent, func(extent int64) bool { return extent > 1 })
	half := blocks.Box{Start: box.Start, Extent: slices.Clone(box.Extent)}
	half.Extent[axis] /= 2
	if err := eachPart(ctx, half, visit); err != nil {
		return err
	}
	half = shifted(half, axis, half.Extent[axis])
	half.Extent[axis] = box.Extent[axis] - half.Extent[axis]
	return eachPart(ctx, half, visit)
}

// An indirectVisit is given a variable in one input, with its shape there, and the same variable in the structure.
type indirectVisit func(v *variable, own *h5.Dataset, shape []int64, joined *h5.Dataset) error

// withIndirect opens the variables of variable length in the structure. It passes use a function that opens an input and
// visits each of them.
func (j *Join) withIndirect(structure *h5.File, use func(inInput func(input int, visit indirectVisit) error) error) (err error) {
	variables := slices.DeleteFunc(slices.Clone(j.variables), func(v *variable) bool { return !v.indirect })
	if len(variables) == 0 {
		return nil
	}
	joined := map[*variable]*h5.Dataset{}
	for _, v := range variables {
		joined[v], err = structure.OpenDataset(v.path, h5.Cache{})
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, joined[v].Close()) }()
	}
	if err := structure.LimitHeapCache(); err != nil {
		return err
	}
	return use(func(input int, visit indirectVisit) error {
		m, err := openMember(j.Inputs[input])
		if err != nil {
			return j.blame(input, err)
		}
		defer m.close()
		for _, v := range variables {
			if err := visitIndirect(m, v, joined[v], visit); err != nil {
				return j.blame(input, fmt.Errorf("dataset %s: %w", v.path, err))
			}
		}
		return nil
	})
}

func visitIndirect(m *member, v *variable, joined *h5.Dataset, visit indirectVisit) error {
	if m.structure == nil {
		return errors.New("its type has changed")
	}
	own, err := m.structure.OpenDataset(v.path, h5.Cache{})
	if err != nil {
		return err
	}
	defer own.Close() //nolint:errcheck // read-only
	shape, _, err := own.Extent()
	if err != nil {
		return err
	}
	return visit(v, own, shape, joined)
}

// copyIndirect joins the variable-length values in the structure.
func (j *Join) copyIndirect(ctx context.Context, structure *h5.File) error {
	return j.withIndirect(structure, func(inInput func(int, indirectVisit) error) error {
		for place, input := range j.order {
			j.Progress(float64(place)/float64(len(j.order)), "joining variable-length values")
			err := inInput(input, func(v *variable, own *h5.Dataset, shape []int64, joined *h5.Dataset) error {
				return eachPart(ctx, wholeBox(shape), func(part h5.Part) error {
					origin := slices.Clone(part.Origin)
					if j.Stack {
						origin = slices.Insert(origin, 0, 0)
					}
					origin[v.axis] += v.dimension.offsets[place]
					return own.CopyPartTo(joined, part, origin, j.stacked(part.Extent))
				})
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// verifyIndirect opens the structure afresh, and compares its variable-length values with those of each argument.
func (j *Join) verifyIndirect(ctx context.Context) error {
	structure, err := h5.Open(j.Request.Structure, h5.ReadOnly, h5.Access{})
	if err != nil {
		return err
	}
	defer structure.Close() //nolint:errcheck // read-only
	digest := func(d *h5.Dataset, box blocks.Box) ([]byte, error) {
		sum := sha256.New()
		err := eachPart(ctx, box, func(part h5.Part) error { return d.Digest(sum, part, nil) })
		return sum.Sum(nil), err
	}
	return j.withIndirect(structure, func(inInput func(int, indirectVisit) error) error {
		var err error
		for input := 0; err == nil && input < len(j.Inputs); input++ {
			j.Progress(float64(input)/float64(len(j.Inputs)), "verifying variable-length values")
			err = inInput(input, func(v *variable, own *h5.Dataset, shape []int64, joined *h5.Dataset) error {
				place := wholeBox(j.stacked(shape))
				place.Start[v.axis] = j.expected[v.dimension][input]
				want, wantErr := digest(own, wholeBox(shape))
				got, gotErr := digest(joined, place)
				if err := cmp.Or(wantErr, gotErr); err != nil || bytes.Equal(want, got) {
					return err
				}
				return exit.Failed(errors.New("verification failed: the joined values differ from the input's"))
			})
		}
		return err
	})
}
