package emit

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestADatasetThatIsAppendedToStartsEmpty(t *testing.T) {
	for _, c := range []struct{ write, form, want string }{
		{"10,:", "h5py", `(0, 200), "float32"`},
		{"10,200", "h5py", "maxshape=(None, 200)"},
		{":,1", "h5py", "data.resize(n + block.shape[1], axis=1)"},
		{"10,10", "h5py", `(100, 200), "float32"`},
		{"10,: walk=random", "h5py", "maxshape=(None, None)"},
		{":,1", "netcdf4", `createDimension("axis2", 0)`},
		{":,1", "xarray", `unlimited_dims=["axis2"]`},
		{":,1", "pytables", "shape=(100, 0)"},
		{"10,:", "c", "{0, 200}, \n        (hsize_t[]){H5S_UNLIMITED, 200}"},
		{"10,:", "fortran", ":: 200, H5S_UNLIMITED_F]"},
		{"10,:", "julia", "((200, 0), (200, -1))"},
		{"10,:", "r", "c(200, 0), c(200, H5Sunlimited())"},
	} {
		rec := advised("", "v", newLayout("none"))
		rec.Tuning().Subject.Extendable = true
		rec.Tuning().Patterns[0].Op = record.Write
		rec.Tuning().Patterns[0].Pattern = c.write
		if got := Snippet(rec, c.form); !strings.Contains(got, c.want) {
			t.Errorf("the code for --write %q lacks %q:\n%s", c.write, c.want, got)
		}
	}
}
