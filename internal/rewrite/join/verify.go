package join

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// placeInputs returns where each input begins along each dimension. It is for verification, and so uses neither the
// order nor the offsets by which the values were copied.
func (j *Join) placeInputs() (map[*dimension][]int64, error) {
	following := make([]int, len(j.Inputs))
	for i := range following {
		following[i] = i
	}
	if at := slices.IndexFunc(j.dimensions, func(d *dimension) bool { return d.spans != nil }); at >= 0 {
		var err error
		following, _, err = cf.Order(j.dimensions[at].spans)
		if err != nil {
			return nil, err
		}
	}
	starts := map[*dimension][]int64{}
	for _, d := range j.dimensions {
		starts[d] = make([]int64, len(j.Inputs))
		var end int64
		for _, input := range following {
			starts[d][input] = end
			end += d.lengths[input]
		}
	}
	return starts, nil
}

// placed returns where verification expects a box of an input.
func (j *Join) placed(v *variable, input int, box blocks.Box) blocks.Box {
	box.Start = slices.Clone(box.Start)
	box.Start[v.axis] += j.expected[v.dimension][input]
	return box
}

// rereads returns the work of reading every argument again from its file, with all its variables in one opening. Few
// inputs are each divided, so that all threads have work.
func (j *Join) rereads() []rewrite.Reread {
	const sharesPerThread = 4
	shares := int64((sharesPerThread*j.Request.Threads + len(j.Inputs) - 1) / len(j.Inputs))
	var rereads []rewrite.Reread
	for input := range j.Inputs {
		for share := range shares {
			rereads = append(rereads, func(coder *codec.Coder, visit func(rewrite.Origin) error) error {
				return j.blame(input, j.eachReread(input, func(v *variable, r *reader) error {
					return r.eachGrain(v.shapeIn(input), share, shares, func(grain blocks.Box) error {
						return visit(rewrite.Origin{
							Path: v.path, Box: j.placed(v, input, grain), Input: input,
							Read: func() ([]byte, error) { return r.readExactly(coder, grain) },
						})
					})
				}))
			})
		}
	}
	return rereads
}

// eachReread opens an input, and visits each of its joined variables whose values have a fixed size. It fails if one of
// them holds more than the join took from it.
func (j *Join) eachReread(input int, visit func(*variable, *reader) error) error {
	m, err := openMember(j.Inputs[input])
	if err != nil {
		return err
	}
	defer m.close()
	for _, v := range j.variables {
		if v.indirect {
			continue
		}
		r, err := j.openStored(m, v, true)
		if err != nil {
			return err
		}
		err = v.convert(r, input)
		taken := v.shapeIn(input)
		if r.shape[v.axis] > taken[v.axis] || !slices.Equal(without(r.shape, v.axis), without(taken, v.axis)) {
			err = fmt.Errorf("it has the shape %s, and %s was joined", shapeText(r.shape), shapeText(taken))
		}
		if err == nil {
			err = visit(v, r)
		}
		r.close()
		if err != nil {
			return fmt.Errorf("dataset %s: %w", v.path, err)
		}
	}
	return nil
}
