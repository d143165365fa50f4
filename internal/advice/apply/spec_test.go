package apply

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

const climateFile = `
import netCDF4
with netCDF4.Dataset('in.nc', 'w') as f:
    for axis, length in ('time', 20), ('level', 3), ('lat', 10):
        f.createDimension(axis, length)
        f.createVariable(axis, 'f4', (axis,))[:] = 1
    f.createVariable('tas', 'f4', ('time', 'lat'), chunksizes=(1, 10))[:] = 1
    f.createVariable('wind', 'f4', ('level', 'lat', 'time'), chunksizes=(2, 10, 1))[:] = 1
    f.createVariable('area', 'f4', ('lat',))[:] = 1`

func withClimateFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if out, err := exec.Command("/usr/bin/python3", "-c", climateFile).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// changes lists what a spec does to in.nc, or else its error.
func changes(s Spec) string {
	choice, err := s.On("in.nc")
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, c := range choice.Changes {
		all = append(all, fmt.Sprint(c.Dataset, c.Chunk, c.Contiguous))
	}
	return strings.Join(all, "; ")
}

func TestASpecChoosesDatasetsAndChunks(t *testing.T) {
	withClimateFile(t)
	advised := Chunk{Extents: []int64{20, 2}, Axes: []string{"time", "lat"}}
	for _, c := range []struct {
		Spec
		want string
	}{
		{Spec{Chunk: TypedChunk("1,2,3")}, "/wind[1 2 3] false"},
		{Spec{Chunk: TypedChunk("time=20,lat=2")}, "/tas[20 2] false; /wind[2 2 20] false"},
		{Spec{Chunk: advised}, "/tas[20 2] false; /wind[2 2 20] false"},
		{Spec{Chunk: TypedChunk("lat=2")}, "/area[2] false; /tas[1 2] false; /wind[2 2 1] false"},
		{Spec{Chunk: TypedChunk(":,2"), Datasets: []string{"*"}}, "/tas[20 2] false"},
		{Spec{Chunk: TypedChunk(" None"), Datasets: []string{"tas"}}, "/tas[] true"},
		{Spec{Chunk: advised, Datasets: []string{"area"}}, `dataset /area: --chunk time=20,lat=2: it has no axis called "time"`},
	} {
		if got := changes(c.Spec); got != c.want {
			t.Errorf("%q gives %q, want %q", c.Flags(), got, c.want)
		}
	}
}

func TestAdviceNamesOnlyTheFiltersThatARewriteWouldNotChoose(t *testing.T) {
	withClimateFile(t)
	const lossy = "zfp:rate=8"
	for _, c := range []struct {
		old, advised string
		chunk        []int64
		want         string
	}{
		{"gzip:1", "gzip:1", []int64{20, 2}, "--chunk time=20,lat=2"},
		{"gzip:1", "lzf", []int64{20, 2}, "--chunk time=20,lat=2 --filter lzf"},
		{"gzip:1", "none", nil, "--dataset /tas --chunk none --filter none"},
		{lossy, "shuffle,gzip:4", []int64{20, 2}, "--chunk time=20,lat=2 --filter shuffle,gzip:4"},
		{lossy, lossy, []int64{20, 2}, "--dataset /tas --chunk 20,2 --filter " + lossy},
	} {
		tuning := new(record.Tuning)
		tuning.Subject = record.Subject{
			File: "in.nc", Name: "tas", Axes: []string{"time", "lat"},
			Layout: storage.Layout{Chunk: []int64{1, 10}, Filters: presenttest.Pipeline(c.old)},
		}
		candidate := &record.Candidate{Layout: storage.Layout{Chunk: c.chunk, Filters: presenttest.Pipeline(c.advised)}}
		spec, err := Advised(&record.Record{Section: tuning}, candidate, "in.nc", nil)
		if got := strings.Join(spec.Flags(), " "); err != nil || got != c.want {
			t.Errorf("%+v gives %q, %v", c, got, err)
		}
	}
}

func TestAdviceIsNotAppliedToAChangedFileOrAfterAFailure(t *testing.T) {
	withClimateFile(t)
	uses := []record.Use{{File: "in.nc", Path: "in.nc", OnDisk: true, Bytes: 1}}
	for want, err := range map[string]error{
		"has changed since its trace": CheckTraced(&record.Explanation{Uses: uses}, "./in.nc"),
		"the traced program failed":   CheckTraced(&record.Explanation{ProgramFailed: true}),
		"<nil>":                       CheckTraced(&record.Explanation{Uses: uses}, "other.nc"),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
