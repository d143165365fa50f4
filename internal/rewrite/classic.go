package rewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/input/classic"
)

// PrepareAny is Prepare for a request whose input may be netCDF-3. First it lets choose add the Changes, for which the
// request has its StructureName.
func PrepareAny(ctx context.Context, request Request, choose func(*Request) error) (job *Job, err error) {
	in := &input.File{}
	if request.Structure == "" {
		in, err = input.OpenAny(request.In)
	}
	if err != nil {
		return nil, err
	}
	if in.Classic != nil {
		err = request.convert(in.Classic)
	}
	if err == nil {
		err = choose(&request)
	}
	if err == nil {
		job, err = Prepare(ctx, request)
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	if in.Classic != nil {
		job.converted = in.Classic
		job.state = in.Classic.Info // The header was read before Prepare looked at the file.
		job.leftOut = append(job.leftOut, in.Classic.LeftOut()...)
	}
	return job, nil
}

// convert gives the request the structure and the values of a netCDF-3 file.
func (r *Request) convert(file *classic.File) (err error) {
	r.Sources = map[string]Source{}
	for _, v := range file.Variables() {
		if len(v.Shape) > 0 {
			r.Sources[v.Path] = classicSource(v)
		}
	}
	model := "with the classic data model"
	if !file.ClassicModel() {
		model = "without the classic data model, which lacks some of its types"
	}
	note := fmt.Sprintf("The input is netCDF-3 (%s), and becomes netCDF-4 %s.", file.Variant, model)
	r.Notes = append(slices.Clip(r.Notes), note)
	r.Altered = file.Altered()
	r.Structure, err = file.StructureName()
	return err
}

// classicSource returns the Source of a variable. Its Pieces take the variable's second route to the values.
func classicSource(v *classic.Variable) Source {
	through := func(readBox func(origin, extent, shape []int64, array []byte) error) Source {
		return BoxSource(v.Shape, v.Type.Size, func(origin, extent []int64, data []byte) error {
			return unreadable(false, origin, readBox(origin, extent, extent, data))
		})
	}
	source := through(v.ReadBox)
	source.Pieces = through(v.RereadBox).Pieces
	return source
}
