package rewrite

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

var shuffleAndGzip = storage.Pipeline{{ID: storage.Shuffle, Params: []uint32{4}}, {ID: storage.Gzip, Params: []uint32{4}}}

func TestTheFirstDeflaterThatIsSurelySmallEnoughIsChosen(t *testing.T) {
	choices := codec.Deflaters(shuffleAndGzip)
	for want, sizes := range map[string]map[string][]float64{
		"isal:1":       {"isal:1": {101, 101, 101, 101}, "isal:2": {90, 90, 90, 90}},
		"isal:2":       {"isal:1": {103, 103, 103, 103}, "isal:2": {90, 90, 90, 104}},
		"libdeflate:2": {"isal:1": {90, 90, 110, 114}, "libdeflate:2": {99, 99, 99, 99}},
		"libdeflate":   {"libdeflate": {90, 90, 110, 114}},
		"zlib":         {},
	} {
		sizes["zlib"] = []float64{100, 100, 100, 100}
		got, err := firstSmallEnough(choices, func(d codec.Deflater) ([]float64, error) {
			if given := sizes[d.String()]; given != nil {
				return given, nil
			}
			return []float64{103, 103, 103, 103}, nil
		})
		if err != nil || got.String() != want {
			t.Errorf("%v: got %v (%v), want %s", sizes, got, err, want)
		}
	}
}

// ISA-L suits the noise, and makes the smooth values over a tenth larger than zlib does.
const changingFile = `
t, y, x = np.indices((128, 48, 96), sparse=True)
smooth = (280 + 10 * (np.sin(t / 290) + np.sin(y / 26) + np.sin(x / 51))).astype('f4')
noisy = smooth + np.random.default_rng(1).standard_normal(smooth.shape, 'f4')
f.create_dataset('changing', data=np.where(t < 32, noisy, smooth), chunks=(1, 48, 96))
f.create_dataset('late', smooth.shape, 'f4', chunks=(1, 48, 96), fillvalue=-9)[64:] = noisy[64:]
f['plain'] = np.where(t < 32, np.float32(-9), smooth)`

// compareOutputs is Python that checks the files 0.h5 to 2.h5 against the input, which is f.
const compareOutputs = `
import os, zlib
outputs = [h5py.File(os.path.dirname(sys.argv[1]) + f'/{i}.h5') for i in range(3)]
def chunks(d):
    origins = (d.id.get_chunk_info(i).chunk_offset for i in range(d.id.get_num_chunks()))
    return {origin: d.id.read_direct_chunk(origin)[1] for origin in origins}
for name in f:
    first, *others = [chunks(out[name]) for out in outputs]
    assert all(other == first for other in others), name + ' has other bytes'
    assert np.array_equal(outputs[0][name], f[name]), name
    ratio = sum(map(len, first.values())) / sum(len(zlib.compress(zlib.decompress(c), 4)) for c in first.values())
    assert ratio <= 1.02, (name, ratio)`

func TestChunksAreSmallAndTheSameWithAnyThreadsAndMemory(t *testing.T) {
	dir := t.TempDir()
	request := Request{In: filepath.Join(dir, "in.h5")}
	editFile(t, request.In, changingFile)
	for _, name := range []string{"/changing", "/late", "/plain"} {
		change := Change{Dataset: name, Chunk: []int64{32, 12, 12}, Refilter: true, Filters: shuffleAndGzip}
		request.Changes = append(request.Changes, change)
	}
	for i, c := range []struct {
		threads, passes int
		memoryBytes     int64
	}{{1, 1, units.GiB}, {3, 1, 1500 * units.KiB}, {2, 2, 300 * units.KiB}} {
		request.Out = filepath.Join(dir, fmt.Sprint(i, ".h5"))
		request.Options = Options{Memory: Memory{MemoryBytes: c.memoryBytes}, Threads: c.threads, Verify: true}
		job, err := Prepare(t.Context(), request)
		must(t, err)
		result, err := job.Run(t.Context(), func(float64, string) {})
		job.Close()
		must(t, err)
		const forNoise = "huffman*4,quick-isal:1"
		changing, late := result.Datasets[0], result.Datasets[1]
		if changing.Passes != c.passes || len(changing.Encoders) < 2 || !slices.Contains(changing.Encoders, forNoise) {
			t.Errorf("%+v: %+v", c, changing)
		}
		if !slices.Equal(late.Encoders, []string{forNoise}) {
			t.Errorf("%+v: %+v", c, late)
		}
	}
	editFile(t, request.In, compareOutputs)
}

func TestAnEstimateUsesTheEncoderOfMostOfTheDataset(t *testing.T) {
	dir := t.TempDir()
	request := Request{
		In: filepath.Join(dir, "in.h5"), Out: filepath.Join(dir, "out.h5"),
		Changes: []Change{{Dataset: "/d", Chunk: []int64{32, 12, 12}, Refilter: true, Filters: shuffleAndGzip}},
		Options: Options{Memory: Memory{MemoryBytes: units.GiB}, Threads: 1},
	}
	editFile(t, request.In, `
t, y, x = np.indices((192, 48, 96), sparse=True)
smooth = (280 + 10 * (np.sin(t / 290) + np.sin(y / 26) + np.sin(x / 51))).astype('f4')
noisy = smooth + np.random.default_rng(1).standard_normal(smooth.shape, 'f4')
f.create_dataset('d', data=np.where(t // 64 == 1, noisy, smooth), chunks=(1, 48, 96))`)
	job, err := Prepare(t.Context(), request)
	must(t, err)
	defer job.Close()
	estimate, err := job.Estimate(t.Context(), 1750*units.KiB) // The excerpt is the noisy third.
	must(t, err)
	result, err := job.Run(t.Context(), func(float64, string) {})
	must(t, err)
	if got, want := estimate.Datasets[0].Encoders, result.Datasets[0].Encoders[:1]; !slices.Equal(got, want) {
		t.Errorf("the estimate uses %v, and the rewrite mostly %v", got, want)
	}
}

func TestPlainZlibReadsWhatEveryDeflaterWrites(t *testing.T) {
	const rowBytes = 40_000
	choices := codec.Deflaters(shuffleAndGzip)
	dir := t.TempDir()
	filename := filepath.Join(dir, "rows.h5")
	editFile(t, filename, fmt.Sprintf("f.create_dataset('d', (%d, %d), '=u4', chunks=(1, %[2]d), shuffle=True, compression=4)",
		len(choices), rowBytes/4))
	values := make([]byte, rowBytes*len(choices))
	for i := range values {
		values[i] = byte(i * i >> (i % 4 * 11))
	}
	file, err := h5.Open(filename, h5.ReadWrite, h5.Access{})
	must(t, err)
	dataset, err := file.OpenDataset("d", h5.Cache{})
	must(t, err)
	var coder codec.Coder
	defer coder.Close()
	for row, d := range choices {
		stored, mask := coder.EncodeWith(d, values[row*rowBytes:][:rowBytes], shuffleAndGzip)
		must(t, dataset.WriteChunk([]int64{int64(row), 0}, stored, mask))
	}
	must(t, dataset.Close())
	must(t, file.Close())

	editFile(t, filename, "f['d'][()].tofile(sys.argv[1] + '.h5py')")
	must(t, exec.Command("h5dump", "-d", "d", "-b", "NATIVE", "-o", filename+".h5dump", filename).Run())
	for _, reader := range []string{"h5py", "h5dump"} {
		if got, err := os.ReadFile(filename + "." + reader); err != nil || !bytes.Equal(got, values) {
			t.Errorf("%s reads other values (%v)", reader, err)
		}
	}
}
