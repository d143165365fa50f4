package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// WriteStructure gives the request a Structure: a copy of In, in which the datasets at some paths have other shapes and
// no values. It is verified as any rewrite is. It lies in a temporary file, which the caller may edit, and closes last.
func (r *Request) WriteStructure(ctx context.Context, layouts map[string]h5.NewLayout) (*os.File, error) {
	own := Request{In: r.In, Out: r.Out, Options: r.Options, reshaped: layouts}
	j, err := PrepareAny(ctx, own, func(own *Request) error {
		for path := range layouts {
			delete(own.Sources, path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	defer j.Close()
	file, name, err := j.scratchFile()
	if err != nil {
		return nil, err
	}
	err = j.fill(ctx, name, file)
	if err == nil && r.Verify {
		err = j.verify(ctx, name)
	}
	if err != nil {
		_ = file.Close() // nothing in it is needed
		if !errors.Is(err, ErrDamaged) {
			err = exit.Failed(err)
		}
		return nil, j.explain(err)
	}
	r.Structure = name
	r.LeftOut = append(r.LeftOut, j.leftOut...)
	return file, nil
}

// scratchFile returns a temporary file, and a name under which this process can open it.
func (j *Job) scratchFile() (file *os.File, name string, err error) {
	file, err = publish.Scratch(j.spillDir())
	if err != nil {
		return nil, "", exit.Failed(fmt.Errorf("the temporary file in %s: %w", j.spillDir(), err))
	}
	return file, fmt.Sprintf("/proc/self/fd/%d", file.Fd()), nil
}

// findReshaped finds the datasets that WriteStructure leaves without values.
func (j *Job) findReshaped() error {
	j.reshaped = map[h5.Address]h5.NewLayout{}
	for path, layout := range j.request.reshaped {
		node, err := j.tree.Dataset(path)
		if err := cmp.Or(err, checkReadable(layout.Filters)); err != nil {
			return fmt.Errorf("dataset %s: %w", path, err)
		}
		j.reshaped[node.Address] = layout
	}
	return nil
}

// hasValues reports whether the copy of a dataset gets values of its own, or could get them.
func (j *Job) hasValues(address h5.Address, layout *h5.Layout) bool {
	if _, reshaped := j.reshaped[address]; reshaped || layout == nil {
		return false
	}
	return layout.Stores() || j.becomesReal(address) && !layout.Empty
}
