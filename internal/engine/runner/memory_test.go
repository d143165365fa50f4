package runner

import (
	"context"
	"fmt"
	"io/fs"
	"testing"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A memory is a target and its back end, with files that are byte slices.
type memory struct {
	traits Traits
	files  map[string][]byte
	calls  []string
	// hook, if set, takes the place of each write. turn counts those to the open file, from 1.
	hook func(store func(storage.Selection, []byte) error, turn int, s storage.Selection, p []byte) error
}

func inMemory(name string) *memory {
	return &memory{traits: Traits{Name: name, Can: AnySequence}, files: map[string][]byte{}}
}

func (m *memory) Describe(storage.Dataset) Traits { return m.traits }
func (m *memory) New(Env) storage.Backend         { return m }
func (m *memory) Check(d storage.Dataset) error   { return d.Validate() }
func (m *memory) Files(string) ([]string, error)  { return nil, nil }

func (m *memory) log(call ...any) error {
	m.calls = append(m.calls, fmt.Sprint(call...))
	return nil
}

func (m *memory) Create(path string) (storage.Writer, error) {
	m.files[path] = nil
	return m.open("create", path)
}

func (m *memory) Update(path string) (storage.Writer, error) { return m.open("update", path) }
func (m *memory) Open(path string) (storage.Reader, error)   { return m.open("open", path) }

func (m *memory) open(how, path string) (*memoryFile, error) {
	if _, ok := m.files[path]; !ok {
		return nil, fs.ErrNotExist
	}
	return &memoryFile{memory: m, path: path}, m.log(how)
}

type memoryFile struct {
	*memory
	path    string
	dataset storage.Dataset
	grid    *plan.Grid
	turn    int
}

func (f *memoryFile) Begin(d storage.Dataset) error {
	f.dataset = d
	f.grid = plan.NewGrid(d.Shape, nil)
	if f.files[f.path] == nil {
		f.files[f.path] = make([]byte, d.Bytes())
	}
	return nil
}

func (f *memoryFile) End() error                 { return nil }
func (f *memoryFile) Close() error               { return f.log("close") }
func (f *memoryFile) Flush() error               { return f.log("flush") }
func (f *memoryFile) Reopen() error              { return f.log("reopen") }
func (f *memoryFile) Extend(shape []int64) error { return f.log("extend ", shape) }

func (f *memoryFile) ReadSlabs(boxes []storage.Selection, p []byte) error {
	_ = f.log("read ", len(boxes), " boxes")
	return f.dataset.CheckSlabs(boxes, len(p))
}

func (f *memoryFile) ReadSlab(s storage.Selection, p []byte) error { return f.move("read ", s, p) }
func (f *memoryFile) store(s storage.Selection, p []byte) error    { return f.move("write ", s, p) }

func (f *memoryFile) WriteSlab(s storage.Selection, p []byte) error {
	f.turn++
	if f.hook != nil {
		return f.hook(f.store, f.turn, s, p)
	}
	return f.store(s, p)
}

func (f *memoryFile) move(direction string, s storage.Selection, p []byte) error {
	if err := f.dataset.CheckSlab(&s, len(p)); err != nil {
		return err
	}
	_ = f.log(direction, s.Start, s.Count)
	size := f.dataset.Type.Size
	for piece := range f.grid.Pieces(s) {
		for run := range piece.Runs(f.dataset.Shape) {
			to, from := f.files[f.path][run.Stored*size:][:run.Len*size], p[run.Packed*size:][:run.Len*size]
			if direction == "read " {
				to, from = from, to
			}
			copy(to, from)
		}
	}
	return nil
}

// A team is a group whose members take a task one after the other, in this process.
type team []group.Member

func newTeam(size int) team {
	members := make(team, size)
	for rank := range members {
		members[rank] = group.Member{Rank: rank, ReportFailure: func(error) {}, SetScratch: func(string) {}, Barrier: func() {}}
	}
	return members
}

func (g team) Size() int    { return len(g) }
func (g team) Close() error { return nil }

func (g team) Run(ctx context.Context, n int, t group.Task) ([]any, error) {
	var replies []any
	for rank := range n {
		reply, err := t.Run(ctx, &g[rank])
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

var square = storage.Dataset{Shape: []int64{64, 64}, Type: storage.Type{Class: storage.Float, Size: 4}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T, d storage.Dataset, pattern string, kind plan.Kind) *plan.Patterned {
	t.Helper()
	p, err := plan.Parse(pattern)
	must(t, err)
	s, err := plan.Apply(d, p, kind, 0)
	must(t, err)
	return s
}

// newCase writes and reads with one pattern.
func newCase(t *testing.T, target Target, d storage.Dataset, pattern string) Case {
	return Case{
		Target: target, Dataset: d, Data: payload.For([]storage.Dataset{d}, nil, 1), Workers: 1,
		Write: apply(t, d, pattern, plan.Write), Reads: []plan.Sequence{apply(t, d, pattern, plan.Read)},
	}
}

func newRunner(t *testing.T, workers int) *Runner {
	r, err := New(t.Context(), newTeam(workers), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func measure(t *testing.T, method Method, cases ...Case) *record.Record {
	t.Helper()
	batch, err := newRunner(t, cases[0].Workers).Admit(t.Context(), method, cases)
	must(t, err)
	rec := new(record.Record)
	must(t, batch.Run(t.Context(), rec, Hooks{}))
	return rec
}
