package rewrite

import (
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// An Input is a file that a rewrite reads, as it was before anything was read.
type Input struct {
	Name  string
	State os.FileInfo
}

// InputAt returns the present state of a file.
func InputAt(name string) (Input, error) {
	info, err := remote.Stat(name)
	switch {
	case errors.Is(err, os.ErrNotExist) && !remote.IsURL(name):
		return Input{}, fmt.Errorf("%s: no such file; check the path", name)
	case err != nil:
		return Input{}, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	return Input{name, info}, nil
}

func (in Input) changed() bool {
	if remote.IsURL(in.Name) { // Each request checks that.
		return false
	}
	now, err := os.Stat(in.Name)
	same := err == nil && os.SameFile(now, in.State)
	return !same || now.Size() != in.State.Size() || !now.ModTime().Equal(in.State.ModTime())
}

// CheckUnchanged returns an error if one of the inputs has been replaced or changed.
func CheckUnchanged(inputs []Input) error {
	for _, in := range inputs {
		if in.changed() {
			return fmt.Errorf("the input %s changed while it was read; try again when nothing writes it", in.Name)
		}
	}
	return nil
}

// checkUnchanged returns an error if an input has been replaced or changed since it was opened.
func (j *Job) checkUnchanged() error {
	if len(j.request.Inputs) > 0 {
		return CheckUnchanged(j.request.Inputs)
	}
	if (Input{j.request.In, j.state}).changed() {
		return errors.New("the input changed while it was read; try again when nothing writes it")
	}
	return nil
}

// checkSomeUnchanged is checkUnchanged for a few inputs at a time, in turn. Only one goroutine may call it.
func (j *Job) checkSomeUnchanged() error {
	const perCall = 16
	inputs := j.request.Inputs
	if len(inputs) <= perCall {
		return j.checkUnchanged()
	}
	first := j.nextChecked
	j.nextChecked = min(first+perCall, len(inputs)) % len(inputs)
	return CheckUnchanged(inputs[first:min(first+perCall, len(inputs))])
}

func (j *Job) inputNames() []string {
	names := []string{j.request.In}
	for _, in := range j.request.Inputs {
		if in.Name != j.request.In {
			names = append(names, in.Name)
		}
	}
	return names
}

// unfetchedBytes returns the disk space that fetchInputs will take.
func (j *Job) unfetchedBytes() (sum int64) {
	for _, name := range j.inputNames() {
		sum += remote.Unfetched(name)
	}
	return sum
}

// fetchInputs fetches the remote inputs whole, which is far faster than to ask for each chunk in turn.
func (j *Job) fetchInputs(progress func(done float64, doing string)) error {
	for _, name := range j.inputNames() {
		if err := remote.FetchAll(name, func(done float64) { progress(done, "fetching "+remote.Base(name)) }); err != nil {
			return err
		}
	}
	return nil
}

// permissionsOf returns the permissions of an input. A remote one has those of a new file, or if it was read with
// credentials, those of a private one.
func (j *Job) permissionsOf(name string) (publish.Permissions, error) {
	if !remote.IsURL(name) {
		return publish.PermissionsOf(name)
	}
	usual, err := j.target.DefaultPermissions()
	if remote.IsPrivate(name) {
		return usual.Within(publish.Private()), err
	}
	return usual, err
}

// permissions returns those of the input, narrowed so that nobody can read the output who cannot read every input.
func (j *Job) permissions() (publish.Permissions, error) {
	own, err := j.permissionsOf(j.request.In)
	narrowed := own
	for i := 0; err == nil && i < len(j.request.Inputs); i++ {
		var other publish.Permissions
		other, err = j.permissionsOf(j.request.Inputs[i].Name)
		if err == nil && !reflect.DeepEqual(own, other) {
			narrowed = narrowed.Within(other)
		}
	}
	return narrowed, err
}

// inputBytes returns the size of all that the rewrite reads.
func (j *Job) inputBytes() (bytes int64) {
	if len(j.request.Inputs) == 0 {
		return j.state.Size()
	}
	for _, in := range j.request.Inputs {
		bytes += in.State.Size()
	}
	return bytes
}

// A combinedFile stands for several inputs in estimates. Its size is that of one file with all their values.
type combinedFile struct {
	os.FileInfo
	bytes int64
}

func (f combinedFile) Size() int64 { return f.bytes }

// combineInputs gives the job's state the size of the structure and all Sources, if there are several inputs.
func (j *Job) combineInputs() error {
	if len(j.request.Inputs) == 0 {
		return nil
	}
	combined, err := j.structureWithSources()
	if err == nil {
		j.state = combined
	}
	return err
}

// structureWithSources returns the state of the structure, with the size of all Sources added.
func (j *Job) structureWithSources() (os.FileInfo, error) {
	structure, err := os.Stat(j.request.StructureName())
	if err != nil {
		return nil, err
	}
	combined := combinedFile{structure, structure.Size()}
	for _, source := range j.sources {
		combined.bytes += source.StoredBytes
	}
	return combined, nil
}
