package source

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// nestedFile has a dataset at the end of a path of the given number of links. The table at its root has two
// names, so an index for it is looked for in every group.
const nestedFile = `
import sys, h5py, numpy as np
with h5py.File(sys.argv[1], 'w') as f:
    f['table'] = np.zeros(4, [('k', 'u1')])
    f['alias'] = f['table']
    group = f.id
    for _ in range(int(sys.argv[2]) - 1):
        inner = h5py.h5g.create(f.id, None)
        h5py.h5o.link(inner, group, b'g')
        group = inner
    h5py.Group(group)['d'] = np.arange(8)
`

func TestGroupsAreListedDownToTheLimit(t *testing.T) {
	nested := func(depth int) string {
		name := filepath.Join(t.TempDir(), "nested.h5")
		out, err := exec.Command("/usr/bin/python3", "-c", nestedFile, name, strconv.Itoa(depth)).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return name
	}
	contents, err := List(nested(h5.MaxDepth))
	must(t, err)
	if len(contents.Datasets) != 2 {
		t.Errorf("at the limit, %d datasets are listed, want 2", len(contents.Datasets))
	}
	if _, err := List(nested(h5.MaxDepth + 1)); !errors.Is(err, h5.ErrTooDeep) {
		t.Errorf("past the limit, got %v", err)
	}
	if _, err := Explore(nested(h5.MaxDepth+2) + ":table"); !errors.Is(err, h5.ErrTooDeep) {
		t.Errorf("the search for an index gave %v", err)
	}
}
