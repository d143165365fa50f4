package main

import (
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// h5py has no call for leaving edge chunks unfiltered, so this asks its library.
const unusualDatasets = `
import ctypes
r = np.random.default_rng(1)
with h5py.File('unusual.h5', 'w', libver='latest') as f:
    layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    layout.set_chunk((200, 200))
    layout.set_deflate(1)
    assert ctypes.CDLL(h5py.h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(layout.id), 2) == 0
    h5py.h5d.create(f.id, b'edges', h5py.h5t.IEEE_F32LE, h5py.h5s.create_simple((250, 300)), layout)
    f['edges'][:] = r.integers(0, 4, (250, 300))
    f.create_dataset('records', data=np.zeros(8000, [(f'c{i}', 'f8') for i in range(40)]), chunks=(1000,))
    f.create_dataset('line', data=r.random(200000), chunks=(1000,))
    f['swapped'] = r.random((500, 1000)).astype('>f4')`

func TestExplainPredictsAndNamesWhatAProgramDoes(t *testing.T) {
	w := newWorkplace(t)
	w.python(unusualDatasets)
	for flags, want := range map[string]record.Cause{
		"unusual.h5:edges --read 10,: --chunk-cache 100K":              "chunk-larger-than-cache",
		"unusual.h5:records --read '500 field=c3'":                     record.FieldOfRecord,
		"unusual.h5:line --read '1 walk=random count=2000 batch=1000'": record.IndexList,
		"unusual.h5:swapped":                                         record.TypeConversion,
		"--shape 1000 --write '1 flush'":                             record.Flushing,
		"--shape 1000 --chunk 100 --extendable --write '1 flush'":    record.Flushing,
		"--shape 30000 --chunk 100 --extendable --write '100 flush'": record.Flushing,
	} {
		findings := w.explained(flags).Patterns[0].Findings
		if !slices.ContainsFunc(findings, func(f record.Finding) bool { return f.Cause == want }) {
			t.Errorf("%s: got %v, want %s", flags, findings, want)
		}
	}
}

func TestTheMemoryOfACallIsCheckedBeforeMeasuring(t *testing.T) {
	w := newWorkplace(t)
	const tiny = "--shape 2000000000 --type u1 --chunk 1"
	for _, command := range []string{"explain --measure --read : ", "run --repeat 6 --backend sec2 --write : "} {
		w.refuses("h5gauge "+command+tiny, "mapping one transfer to 2,000,000,000 chunks")
	}
}
