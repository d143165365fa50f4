package main

import (
	"fmt"
	"testing"
)

func TestWhatNoReaderReachesIsNamedInTheVerdict(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import struct
for name, limit in ('in.h5', 1234), ('growing.h5', None):
    with h5py.File(name, 'w') as f:
        f.create_dataset('d', data=np.arange(1234), chunks=(100,), maxshape=(limit,))
        f['other'] = np.arange(8)
        f.create_dataset('refs', (1,), h5py.ref_dtype).id.write(
            h5py.h5s.ALL, h5py.h5s.ALL, np.array([1 << 40], 'u8'), h5py.h5t.STD_REF_OBJ)
    image = open(name, 'rb').read()
    shape = lambda length: struct.pack('<Qq', length, length if limit else -1)
    open(name, 'wb').write(image.replace(shape(1234), shape(1000)))`)
	// A dataset that does not change is first listed while it is copied, so its refusal comes later.
	for dataset, refusal := range map[string]int{"d": 2, "other": 1} {
		flags := " out.h5 --force --chunk 4 --dataset " + dataset
		w.run(0, "h5gauge rechunk in.h5"+flags).says("Verified", "The output leaves out what no reader can reach",
			"3 chunks outside the shape of /d", "1 reference that led to no object")
		w.python("assert (h5py.File('out.h5')['d'][()] == np.arange(1000)).all()")
		// The chunks would show if this dataset grew.
		w.run(refusal, "h5gauge rechunk growing.h5"+flags).says("3 chunks outside its present shape")
	}
	w.run(0, "h5gauge rechunk in.h5 out.h5 --force --chunk 4 --no-verify").says("It was not verified")
}

func TestCellsPastAShrunkenEndStayAsTheyAre(t *testing.T) {
	w := newWorkplace(t)
	w.python(`settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
settings.set_chunk((4,))
settings.set_fill_value(np.array(7, 'i4'))
settings.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
with h5py.File('in.h5', 'w') as f:
    d = h5py.Dataset(h5py.h5d.create(f.id, b'd', h5py.h5t.STD_I32LE, h5py.h5s.create_simple((8,), (8,)), settings))
    d[:] = 1
    d.resize((5,))`)
	if left := w.faithful("--chunk 8").LeftOut; len(left) > 0 {
		t.Errorf("it left out %q", left)
	}
	w.python("d = h5py.File('out.h5', 'a')['d']\nd.resize((8,))\nassert list(d) == [1] * 5 + [7] * 3")
	w.run(0, "h5gauge rechunk in.h5 short.h5 --chunk 5").says("old values past the end of /d")
}

func TestTheDefaultMemoryFitsTheProcess(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import zlib
with h5py.File('in.h5', 'w') as f:
    d, stored = f.create_dataset('d', (128, 1024, 1024), 'f4', chunks=(1, 1024, 1024), compression=1), zlib.compress(bytes(4 << 20))
    for i in range(128): d.id.write_direct_chunk((i, 0, 0), stored)
with h5py.File('large.h5', 'w') as f:
    f.create_dataset('d', (1 << 30,), 'u1', chunks=(1 << 30,), compression=1).id.write_direct_chunk((0,), stored)
with h5py.File('value.h5', 'w') as f:
    f.create_dataset('d', (2,), h5py.vlen_dtype('u1'))[0] = np.zeros(5 << 20, 'u1')`)
	const limited = "ulimit -d 500000; h5gauge rechunk --threads 2 "
	w.run(0, limited+"in.h5 out.h5 --chunk 128,32,32").says("Verified")
	w.refuses(limited+"large.h5 x.h5 --chunk 1MiB", "needs 2.", "GiB of memory", "can safely take only")
	w.run(1, "h5gauge rechunk value.h5 x.h5 --chunk 1 --max-memory 8M").says("a value of at least 5.0 MiB", "--max-memory 3")
	w.run(0, "h5gauge rechunk value.h5 x.h5 --chunk 1 --max-memory 32M && h5diff value.h5 x.h5")
}

func TestGroupsMayBeNestedAThousandDeep(t *testing.T) {
	w := newWorkplace(t)
	for _, depth := range []int{1000, 1002} {
		w.python(fmt.Sprintf(`with h5py.File('%[1]d.h5', 'w') as f:
    f['d'], group = np.arange(8), f.id
    for _ in range(%[1]d):
        inner = h5py.h5g.create(f.id, None)
        h5py.h5o.link(inner, group, b'g')
        group = inner`, depth))
	}
	w.run(0, "h5gauge rechunk 1000.h5:d out.h5 --chunk 4").says("Verified")
	w.refuses("h5gauge rechunk 1002.h5:d x.h5 --chunk 4", "nested more than 1000 deep")
}
