package classic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

var variants = []Variant{Classic, Offset64, Data64}

// A sketch is a header that a test writes by hand. Its dimensions are called a, b and so on.
type sketch struct {
	variant   Variant
	records   int64
	lengths   []int64
	variables []sketched
}

type sketched struct {
	name       string
	typeNumber int64
	dimensions []int64
	begin      int64 // from valuesBegin
}

const valuesBegin = 512

// encode returns the header, and then the values. Each vsize field says that its variable has more than 4 GiB.
func (s sketch) encode(values string) []byte {
	file := []byte{'C', 'D', 'F', byte(s.variant)}
	number := func(n int64, wide bool) {
		if wide {
			file = binary.BigEndian.AppendUint32(file, uint32(n>>32))
		}
		file = binary.BigEndian.AppendUint32(file, uint32(n))
	}
	count := func(n int64) { number(n, s.variant == Data64) }
	name := func(text string) {
		count(int64(len(text)))
		file = append(file, (text + "\x00\x00\x00")[:padded(int64(len(text)))]...)
	}
	list := func(tag int64, length int) {
		number(tag, false)
		count(int64(length))
	}
	count(s.records)
	list(dimensionTag, len(s.lengths))
	for i, length := range s.lengths {
		name(string(rune('a' + i)))
		count(length)
	}
	list(0, 0)
	list(variableTag, len(s.variables))
	for _, v := range s.variables {
		name(v.name)
		count(int64(len(v.dimensions)))
		for _, id := range v.dimensions {
			count(id)
		}
		list(0, 0)
		number(v.typeNumber, false)
		count(1<<32 - 1)
		number(valuesBegin+v.begin, s.variant != Classic)
	}
	return slices.Concat(file, make([]byte, valuesBegin-len(file)), []byte(values))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, content []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "in.nc")
	must(t, os.WriteFile(name, content, 0o600))
	return name
}

func mustOpen(t *testing.T, name string) *File {
	t.Helper()
	f, err := Open(name)
	must(t, err)
	t.Cleanup(f.Close)
	return f
}

// readBoth reads a box into an array of dots, by both routes.
func readBoth(t *testing.T, v *Variable, origin, extent, shape []int64) []byte {
	t.Helper()
	first := bytes.Repeat([]byte("."), int(arith.Product(shape)*v.Type.Size))
	second := slices.Clone(first)
	must(t, v.ReadBox(origin, extent, shape, first))
	must(t, v.RereadBox(origin, extent, shape, second))
	if !bytes.Equal(first, second) {
		t.Fatalf("the routes differ for %v at %v of %v", extent, origin, v.Shape)
	}
	return first
}

func TestRecordsAreFoundWithAndWithoutPadding(t *testing.T) {
	fixed := sketched{"fixed", 2, []int64{1}, 0}
	lone := []sketched{fixed, {"v", 2, []int64{0, 1}, 4}}
	two := append(slices.Clone(lone), sketched{"w", 2, []int64{0}, 8})
	for name, c := range map[string]struct {
		records        int64
		variables      []sketched
		values, wanted string
		leftOut        int
	}{
		"lone":                  {2, lone, "fix_abcdef", "fix abcdef", 0},
		"two":                   {2, two, "fix_abc_1___def_2___", "fix abcdef 12", 0},
		"no last padding":       {2, two, "fix_abc_1___def_2", "fix abcdef 12", 0},
		"no records":            {0, two, "fix", "fix  ", 0},
		"streaming":             {streaming, two, "fix_abc_1___def_2___", "fix abcdef 12", 0},
		"streaming lone":        {streaming, lone, "fix_abcdefghijklmno", "fix abcdefghijklmno", 0},
		"streaming none":        {streaming, two, "fix_", "fix  ", 0},
		"an uncounted record":   {1, two, "fix_abc_1___def_2___", "fix abc 1", 1},
		"zeros to a block size": {1, two, "fix_abc_1___\x00\x00\x00\x00", "fix abc 1", 0},
	} {
		for _, variant := range variants {
			f := mustOpen(t, save(t, sketch{variant, c.records, []int64{0, 3}, c.variables}.encode(c.values)))
			var got []string
			for _, v := range f.Variables() {
				got = append(got, string(readBoth(t, v, make([]int64, len(v.Shape)), v.Shape, v.Shape)))
			}
			if strings.Join(got, " ") != c.wanted || len(f.LeftOut()) != c.leftOut {
				t.Errorf("%s, %s: got %q, leaving out %q", name, variant, got, f.LeftOut())
			}
		}
	}
}

func TestAnyBoxHasItsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		// The lengths give gaps on both sides of maxGapBytes, and boxes on both sides of windowBytes.
		shape := [][]int64{{9, 5, 7}, {3, 50, 1100}, {700, 30, 3}, {2, 1, 70_000}}[random.IntN(4)]
		typeNumber := []int64{1, 3, 5, 10}[random.IntN(4)]
		size := types[typeNumber].Size
		s := sketch{Data64, shape[0], slices.Clone(shape), []sketched{{"v", typeNumber, []int64{0, 1, 2}, 0}}}
		step := shape[1] * shape[2] * size
		if random.IntN(2) == 0 {
			s.lengths[0] = 0
			s.variables = append(s.variables, sketched{"w", 6, []int64{0}, padded(step)})
			step = padded(step) + 8
		}
		values := make([]byte, shape[0]*step)
		_, _ = rand.NewChaCha8([32]byte{}).Read(values)
		v := mustOpen(t, save(t, s.encode(string(values)))).Variable("/v")

		var origin, extent, array [3]int64
		for a, length := range shape {
			extent[a] = []int64{1, length, 1 + random.Int64N(length)}[random.IntN(3)]
			origin[a] = random.Int64N(length - extent[a] + 1)
			array[a] = extent[a] + random.Int64N(3)/2
		}
		want := bytes.Repeat([]byte("."), int(arith.Product(array[:])*size))
		for n := range arith.Product(extent[:]) {
			i, j, k := n/extent[2]/extent[1], n/extent[2]%extent[1], n%extent[2]
			value := want[((i*array[1]+j)*array[2]+k)*size:][:size]
			copy(value, values[(origin[0]+i)*step+((origin[1]+j)*shape[2]+origin[2]+k)*size:])
			if !machineIsBigEndian {
				slices.Reverse(value)
			}
		}
		if !bytes.Equal(readBoth(t, v, origin[:], extent[:], array[:]), want) {
			t.Errorf("wrong values for %v at %v of %v, %s", extent, origin, shape, v.Type)
		}
	}
}

func TestRecordsOfMoreThan4GiBAreFound(t *testing.T) {
	const large = 3 << 32
	variables := []sketched{{"small", 2, []int64{0}, 0}, {"large", 2, []int64{0, 1, 2}, 4}}
	name := save(t, sketch{Offset64, 2, []int64{0, 3 << 16, 1 << 16}, variables}.encode("1"))
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	must(t, err)
	_, first := file.WriteAt([]byte("2"), valuesBegin+4+large)
	_, second := file.WriteAt([]byte("z"), valuesBegin+2*(4+large)-1)
	must(t, errors.Join(first, second, file.Close()))

	f := mustOpen(t, name)
	one := []int64{1, 1, 1}
	got := append(readBoth(t, f.Variable("small"), []int64{0}, []int64{2}, []int64{2}),
		readBoth(t, f.Variable("large"), []int64{1, 3<<16 - 1, 1<<16 - 1}, one, one)...)
	if string(got) != "12z" {
		t.Errorf("got %q", got)
	}
}

func soundFile(variant Variant) []byte {
	variables := []sketched{{"s", 4, nil, 0}, {"v", 2, []int64{0, 1}, 4}, {"a", 4, []int64{0}, 8}}
	return sketch{variant, 2, []int64{0, 3}, variables}.encode("1234abc_5678def_9012")
}

func TestAFileThatIsCutAnywhereIsRefused(t *testing.T) {
	for _, variant := range variants {
		whole := soundFile(variant)
		name := save(t, whole)
		v := mustOpen(t, name).Variable("a")
		for length := len(whole) - 1; length >= 0; length-- {
			must(t, os.Truncate(name, int64(length)))
			_, err := Open(name)
			array := make([]byte, 8)
			first := v.ReadBox([]int64{0}, v.Shape, v.Shape, array)
			second := v.RereadBox([]int64{0}, v.Shape, v.Shape, array)
			for _, err := range []error{err, first, second} {
				if !errors.Is(err, h5.ErrTruncated) {
					t.Fatalf("%s, cut to %d bytes: %v", variant, length, err)
				}
			}
		}
	}
}

func TestUnsoundHeadersAreRefused(t *testing.T) {
	v := func(name string, begin int64, dimensions ...int64) sketched {
		return sketched{name, 4, dimensions, begin}
	}
	for want, s := range map[string]sketch{
		"overlap the header":         {Classic, 0, nil, []sketched{v("v", -500)}},
		`"w" overlap`:                {Classic, 0, []int64{2}, []sketched{v("v", 0, 0), v("w", 4)}},
		"overlap the next record":    {Classic, 2, []int64{0}, []sketched{v("v", 0, 0), v("w", 8, 0)}},
		"in the middle of record 3":  {Classic, streaming, []int64{0, 3}, []sketched{v("v", 0, 0, 1)}},
		"holds 8 of its":             {Data64, 1 << 62, []int64{0}, []sketched{v("v", 0, 0)}},
		"records is negative":        {Data64, -2, nil, nil},
		"are unlimited":              {Classic, 0, []int64{0, 0}, nil},
		"is not the first":           {Classic, 0, []int64{0, 1}, []sketched{v("v", 0, 1, 0)}},
		"that the file lacks":        {Classic, 0, []int64{1}, []sketched{v("v", 0, 1)}},
		"larger than any file":       {Data64, 0, []int64{1 << 32}, []sketched{v("v", 0, 0, 0)}},
		"past the end of any file":   {Data64, 0, nil, []sketched{v("v", 1<<63-1-valuesBegin)}},
		"unknown type 12":            {Data64, 0, nil, []sketched{{"v", 12, nil, 0}}},
		"two variables are called":   {Classic, 0, nil, []sketched{v("v", 0), v("v", 4)}},
		`a variable called "up/dow"`: {Classic, 0, nil, []sketched{v("up/dow", 0)}},
		"netCDF-4 allows 32":         {Classic, 0, []int64{1}, []sketched{v("v", 0, make([]int64, 33)...)}},
	} {
		_, err := Open(save(t, s.encode(strings.Repeat("x", 32))))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHugeCountsTakeNoMemory(t *testing.T) {
	attribute := "CDF\x01\x00\x00\x00\x00" + strings.Repeat("\x00", 8) + "\x00\x00\x00\x0c\x00\x00\x00\x01" +
		"\x00\x00\x00\x01a\x00\x00\x00\x00\x00\x00\x06\x7f\xff\xff\xff"
	dimensions := "CDF\x01\x00\x00\x00\x00\x00\x00\x00\x0a\x00\xff\xff\xff"
	for _, content := range []string{attribute, dimensions} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readHeader(strings.NewReader(content+strings.Repeat("\x00", 64)), 1<<40)
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 1<<20 {
			t.Errorf("it took %d bytes, and gave %v", taken, err)
		}
	}
}

func TestAChangedHeaderIsRefusedOrCanBeRead(t *testing.T) {
	name := save(t, nil)
	for _, variant := range variants {
		for i := range 2 * 280 {
			content := soundFile(variant)
			content[i/2] ^= []byte{0x01, 0x80}[i%2]
			must(t, os.WriteFile(name, content, 0o600))
			f, err := Open(name)
			if err != nil {
				continue
			}
			for _, v := range f.Variables() {
				readBoth(t, v, make([]int64, len(v.Shape)), v.Shape, v.Shape)
			}
			f.Close()
		}
	}
}

func TestTheStructureHasTheShapesAndNamesOfTheAxes(t *testing.T) {
	structure, err := mustOpen(t, save(t, soundFile(Classic))).Structure()
	must(t, err)
	defer structure.Close() //nolint:errcheck // it is in memory
	about, err := structure.Describe("/v")
	must(t, err)
	if !about.NetCDF || !slices.Equal(about.Axes, []string{"a", "b"}) || !slices.Equal(about.Shape, []int64{2, 3}) ||
		!slices.Equal(about.Limit, []int64{h5.Unlimited, 3}) {
		t.Errorf("got %+v", about)
	}
}

func TestFilteredChunksAreNeitherTinyNorHuge(t *testing.T) {
	for _, c := range []struct {
		shape   []int64
		records bool
		want    []int64
	}{
		{[]int64{365, 180, 360}, true, []int64{1, 180, 360}},
		{[]int64{365, 1800, 3600}, true, []int64{1, 600, 1200}},
		{[]int64{365, 180, 360}, false, []int64{122, 60, 120}},
		{[]int64{100_000, 2}, true, []int64{8334, 2}},
		{[]int64{12, 2}, true, []int64{12, 2}},
		{[]int64{0, 2}, true, []int64{1, 2}},
		{[]int64{12}, true, []int64{1024}},
		{[]int64{1, 1, 1, 1 << 30}, false, []int64{1, 1, 1, 2_796_203}},
	} {
		d := storage.Dataset{Shape: c.shape, Type: types[5]}
		if c.records {
			d.Chunk = defaultChunk(c.shape, 4, true)
		}
		if got := FilteredChunk(d); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.shape, got, c.want)
		}
	}
}

// BenchmarkOpen measures what a join pays for each input.
func BenchmarkOpen(b *testing.B) {
	name := filepath.Join(b.TempDir(), "in.nc")
	err := os.WriteFile(name, soundFile(Classic), 0o600)
	for err == nil && b.Loop() {
		var f *File
		var structure *h5.File
		if f, err = Open(name); err == nil {
			structure, err = f.Structure()
			f.Close()
		}
		if err == nil {
			err = structure.Close()
		}
	}
	if err != nil {
		b.Fatal(err)
	}
}
