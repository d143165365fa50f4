package source

import (
	"fmt"
	"path"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// Labelled returns "FILE[:DATASET]" with the dataset that the labels of NumPy indices name, as
// "tas" does in tas[:,10,20]. A label that is no dataset's name says nothing. It is an error if
// they and the operand name more than one dataset.
func Labelled(operand string, labels []string) (string, error) {
	if len(labels) == 0 {
		return operand, nil
	}
	filename, name := Split(operand)
	r := newResolver()
	defer r.close()
	root, err := r.root(filename)
	if err != nil {
		return "", err
	}

	for _, label := range labels {
		if name != "" && path.Base(name) == label {
			continue
		}
		found, err := r.datasetCalled(root, label, name)
		if err != nil {
			return "", err
		}
		if found == "" {
			continue
		}
		if name != "" && path.Join("/", name) != found {
			return "", fmt.Errorf("%s[...] indexes the dataset %s, but the command is about %s; "+
				"ask about one dataset at a time, or put a name before the bracket that no dataset has", label, found, name)
		}
		name = found
		operand = filename + ":" + found
	}
	return operand, nil
}

// datasetCalled returns the path of the dataset that a label stands for, or "". It looks beside
// the chosen dataset and at the root. With none chosen, it takes the only one of that name in any group.
func (r *resolver) datasetCalled(root place, label, chosen string) (string, error) {
	for _, name := range []string{path.Join("/", path.Dir(chosen), label), path.Join("/", label)} {
		var object h5.Object
		at, err := r.find(root, name)
		if err == nil {
			object, err = r.object(at)
		}
		if h5.IsReadFailure(err) {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		if err == nil && object.IsDataset {
			return name, nil
		}
	}
	if chosen != "" {
		return "", nil
	}
	contents, err := r.list(root)
	if err != nil {
		return "", err
	}
	var found []string
	for _, entry := range contents.Datasets {
		if path.Base(entry.Path) == label {
			found = append(found, entry.Path)
		}
	}
	if len(found) != 1 {
		return "", nil
	}
	return found[0], nil
}
