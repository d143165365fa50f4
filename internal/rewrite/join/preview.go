package join

import "context"

// A Preview is what a join would make of its inputs.
type Preview struct {
	Shapes  map[string][]int64 // of the joined datasets, by path
	Ordered bool               // A coordinate orders the inputs.
}

// Check reads every input once, and refuses inputs that do not agree or that overlap. It writes nothing.
func Check(ctx context.Context, plan Plan) (Preview, error) {
	j := &Join{Plan: plan}
	defer j.Close()
	if err := j.findInputs(); err != nil {
		return Preview{}, err
	}
	if err := j.survey(ctx); err != nil {
		return Preview{}, err
	}
	if err := j.putInOrder(); err != nil {
		return Preview{}, err
	}
	preview := Preview{Shapes: map[string][]int64{}}
	for _, v := range j.variables {
		if err := j.describeOutput(ctx, v); err != nil {
			return Preview{}, err
		}
		preview.Shapes[v.path] = v.withLength(v.dimension.length())
		preview.Ordered = preview.Ordered || v.dimension.spans != nil
	}
	return preview, nil
}
