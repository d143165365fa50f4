package join

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// writeStructure writes a temporary file that is the joined one, but for the joined values of a fixed size. It is a
// rewrite of the input that comes first, in which the joined variables have their new shapes.
func (j *Join) writeStructure(ctx context.Context) error {
	j.Progress(0, "structure")
	for _, d := range j.dimensions {
		if d.unordered != "" {
			j.note("%s", d.unordered)
		}
	}
	for _, v := range j.variables {
		if err := j.describeOutput(ctx, v); err != nil {
			return err
		}
	}
	first, err := listMember(j.Request.In)
	if err != nil {
		return j.blame(j.order[0], err)
	}
	first.close() // only its inventory is needed
	layouts, err := j.newLayouts(first)
	if err != nil {
		return j.blame(j.order[0], err)
	}
	j.structure, err = j.Request.WriteStructure(ctx, layouts)
	if err != nil {
		return j.blame(j.order[0], err)
	}
	file, err := h5.Open(j.Request.Structure, h5.ReadWrite, h5.Access{})
	if err != nil {
		return err
	}
	err = j.editAttributes(file, first, layouts)
	if err == nil {
		err = j.copyIndirect(ctx, file)
	}
	if err := cmp.Or(err, file.Close()); err != nil || !j.Request.Verify {
		return err
	}
	return j.verifyIndirect(ctx)
}

// newLayouts returns the shape and the layout of each dataset whose shape changes.
func (j *Join) newLayouts(first *member) (map[string]h5.NewLayout, error) {
	layouts := map[string]h5.NewLayout{}
	for _, v := range j.variables {
		old := first.items[v.path].Layout
		reshape := &h5.Reshape{Shape: v.withLength(v.dimension.length()), Limit: j.stacked(old.Limit), Fill: v.output.Fill}
		if reshape.Limit[v.axis] != h5.Unlimited {
			reshape.Limit[v.axis] = reshape.Shape[v.axis]
		}
		if v.output.Type != old.Type {
			reshape.Type = v.output.Type
		}
		filters, notice, err := storage.Recreate(slices.DeleteFunc(slices.Clone(old.Filters), func(f storage.Filter) bool {
			// These two depend on the type, and HDF5 allows only some filters on new variable-length data.
			forOldType := f.ID == storage.ScaleOffset || f.ID == storage.Nbit
			return forOldType && reshape.Type.Size > 0 || old.VariableLength && !f.SuitsVariableLength()
		}))
		if err != nil {
			return nil, fmt.Errorf("dataset %s: %w", v.path, err)
		}
		if notice != "" {
			j.note("%s: %s.", v.path, notice)
		}
		if first.Classic == nil {
			v.oldChunk = old.Chunk
		}
		chunk := old.Chunk
		if chunk == nil {
			chunk = blocks.Slab(old.Shape, slabBytes/v.output.Type.Size)
		}
		chunk = joinedChunk(j.stacked(chunk), reshape, v.axis, v.output.Type.Size)
		layouts[v.path] = h5.NewLayout{Layout: storage.Layout{Chunk: chunk, Filters: filters}, Reshape: reshape}
	}
	for _, d := range j.dimensions {
		if d.bare == "" {
			continue
		}
		old := first.items[d.bare].Layout
		reshape := &h5.Reshape{Shape: []int64{d.length()}, Limit: []int64{d.length()}}
		layout := h5.NewLayout{Reshape: reshape}
		if old.Limit[0] == h5.Unlimited {
			reshape.Limit[0] = h5.Unlimited
			layout.Chunk = old.Chunk
			if old.Shape[0] == 0 { // netCDF takes the length from the variables
				continue
			}
		}
		layouts[d.bare] = layout
	}
	return layouts, nil
}

// smallChunkBytes is the size up to which an input's chunk grows along the axis.
const smallChunkBytes = 64 * units.KiB

// joinedChunk returns the chunk of a joined variable for which the user gives none. It is the input's, but a small one
// holds several of those.
func joinedChunk(chunk []int64, r *h5.Reshape, axis int, elementBytes int64) []int64 {
	times := max(smallChunkBytes/(arith.Product(chunk)*elementBytes), 1)
	chunk[axis] = max(min(chunk[axis]*times, r.Shape[axis]), chunk[axis])
	for a, limit := range r.Limit {
		if limit != h5.Unlimited {
			chunk[a] = max(min(chunk[a], limit), 1)
		}
	}
	return chunk
}

// editAttributes makes the attributes describe the joined variables.
func (j *Join) editAttributes(file *h5.File, first *member, layouts map[string]h5.NewLayout) (err error) {
	axis := h5.NewAxis{Name: j.Axis, Length: int64(len(j.Inputs)), NetCDF: j.netCDF}
	for _, v := range j.variables {
		axis.Datasets = append(axis.Datasets, v.path)
		for _, name := range v.output.Remove {
			err = cmp.Or(err, file.RemoveAttribute(v.path, name))
		}
		for _, name := range slices.Sorted(maps.Keys(v.output.Set)) {
			err = cmp.Or(err, file.ReplaceNumbers(v.path, name, v.output.Set[name].Type, v.output.Set[name].Data))
		}
		err = cmp.Or(err, stateChunk(file, first.items[v.path], layouts[v.path].Chunk))
	}
	for _, d := range j.dimensions {
		if _, reshaped := layouts[d.bare]; reshaped {
			err = cmp.Or(err, file.StateDimensionLength(d.bare, d.length()))
		}
	}
	if err != nil || !j.Stack {
		return err
	}
	for _, item := range first.datasets {
		if item.IsScale() {
			axis.Scales = append(axis.Scales, item.Path)
		}
	}
	return file.NameAxis(axis)
}

// stateChunk updates the attributes in which netCDF-Java states a variable's chunk.
func stateChunk(file *h5.File, item *h5.Item, chunk []int64) error {
	extents := make([]float64, len(chunk))
	for a, extent := range chunk {
		extents[a] = float64(extent)
	}
	for _, name := range input.ChunkAttributeNames() {
		if t := item.Attributes[name].Type; t.Size >= 4 {
			if err := file.ReplaceNumbers(item.Path, name, t, cf.Numbers(t, extents...).Data); err != nil {
				return err
			}
		}
	}
	return nil
}
