package storagetest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

// mostAbilityBytes is the largest dataset on which abilities are checked, so that the suite stays quick.
const mostAbilityBytes = 1 << 20

// RunAbilities checks each optional ability that b's Writers and Readers have, and skips the
// others. It is apart from Run, because a method may have such a name and another meaning.
func RunAbilities(t *testing.T, b storage.Backend) {
	t.Helper()
	for name, d := range datasets() {
		if d.Bytes() <= mostAbilityBytes && b.Check(d) == nil {
			t.Run(name, func(t *testing.T) { abilities(t, b, d) })
		}
	}
	t.Run("bad calls", func(t *testing.T) {
		path := scratch(t)
		w, err := b.Create(path)
		must(t, err)
		refusedWithoutDataset(t, w)
		r, err := b.Open(path)
		must(t, err)
		refusedWithoutDataset(t, r)
	})
}

// refusedWithoutDataset checks that every ability fails before Begin, after End and after Close.
func refusedWithoutDataset(t *testing.T, s session) {
	abilitiesRefused(t, s, "before Begin")
	must(t, s.Begin(small))
	must(t, s.End())
	abilitiesRefused(t, s, "after End")
	must(t, s.Close())
	abilitiesRefused(t, s, "after Close")
}

// A fixture is a new file for checking one ability. Its Writer has begun the dataset.
type fixture struct {
	backend storage.Backend
	path    string
	writer  storage.Writer
	mirror  *mirror
	all     storage.Selection
}

// abilities checks each ability on a new file that holds d.
func abilities(t *testing.T, b storage.Backend, d storage.Dataset) {
	for _, ability := range []struct {
		name  string
		check func(fixture, *testing.T)
	}{
		{"Writer as SlabReader", fixture.readsWhileWriting},
		{"Writer as Flusher", fixture.flushes},
		{"Writer as Extender", fixture.extends},
		{"Writer as BatchWriter", fixture.writesBatches},
		{"Writer as Reopener", fixture.writerReopens},
		{"Writer as BatchReader", fixture.writerReadsBatches},
		{"Reader as Reopener", fixture.readerReopens},
		{"Reader as BatchReader", fixture.readerReadsBatches},
	} {
		t.Run(ability.name, func(t *testing.T) {
			path := scratch(t)
			w := open(t, b.Create, path)
			must(t, w.Begin(d))
			ability.check(fixture{backend: b, path: path, writer: w, mirror: newMirror(d), all: whole(d)}, t)
		})
	}
}

// need returns an ability of s, or skips the test.
func need[Ability any](t *testing.T, s session) Ability {
	t.Helper()
	ability, ok := s.(Ability)
	if !ok {
		t.Skip("the back end lacks this ability")
	}
	return ability
}

// checkStillWrites checks that the Writer still works, and that the file holds all that it was given.
func (f fixture) checkStillWrites(t *testing.T) {
	t.Helper()
	write(t, f.writer, f.mirror, f.mirror.selections(2)...)
	finish(t, f.writer)
	verifyFile(t, f.backend, f.path, f.mirror)
}

// reader fills the file, and begins to read it.
func (f fixture) reader(t *testing.T) storage.Reader {
	t.Helper()
	write(t, f.writer, f.mirror, f.all)
	finish(t, f.writer)
	r := open(t, f.backend.Open, f.path)
	must(t, r.Begin(f.mirror.dataset))
	return r
}

func (f fixture) readsWhileWriting(t *testing.T) {
	r := need[storage.SlabReader](t, f.writer)
	write(t, f.writer, f.mirror, f.all)
	for _, s := range f.mirror.selections(4) {
		write(t, f.writer, f.mirror, s)
		verify(t, r, f.mirror, s)
	}
	verify(t, r, f.mirror, f.all)
	f.checkStillWrites(t)
}

// flushes reads a copy of the files, taken while the Writer is still open.
func (f fixture) flushes(t *testing.T) {
	flusher := need[storage.Flusher](t, f.writer)
	write(t, f.writer, f.mirror, f.all)
	must(t, flusher.Flush())
	snapshot := scratch(t)
	must(t, os.CopyFS(filepath.Dir(snapshot), os.DirFS(filepath.Dir(f.path))))
	verifyFile(t, f.backend, snapshot, f.mirror)
	f.checkStillWrites(t)
}

func (f fixture) extends(t *testing.T) {
	extender := need[storage.Extender](t, f.writer)
	d := f.mirror.dataset
	if !d.Extendable {
		refused(t, "extending a dataset of fixed size", extender.Extend(d.Shape))
		finish(t, f.writer)
		return
	}
	beyond := slices.Clone(d.Shape)
	beyond[0]++
	refused(t, "extending beyond the shape", extender.Extend(beyond))
	refused(t, "extending to another rank", extender.Extend(d.Shape[1:]))

	ones := slices.Repeat([]int64{1}, len(d.Shape))
	must(t, extender.Extend(ones))
	write(t, f.writer, f.mirror, f.all) // writes still grow it
	must(t, extender.Extend(d.Shape))
	must(t, extender.Extend(ones)) // it never shrinks
	f.checkStillWrites(t)
}

func (f fixture) writerReopens(t *testing.T) {
	reopener := need[storage.Reopener](t, f.writer)
	must(t, reopener.Reopen()) // with nothing written yet
	write(t, f.writer, f.mirror, f.all)
	must(t, reopener.Reopen())
	f.checkStillWrites(t)
}

func (f fixture) readerReopens(t *testing.T) {
	r := f.reader(t)
	reopener := need[storage.Reopener](t, r)
	for _, s := range f.mirror.selections(2) {
		must(t, reopener.Reopen())
		verify(t, r, f.mirror, s)
	}
	finish(t, r)
}

// writesBatches writes boxes that lie apart, out of order and on top of each other.
func (f fixture) writesBatches(t *testing.T) {
	batches := need[storage.BatchWriter](t, f.writer)
	d := f.mirror.dataset
	front := whole(d)
	front.Count[len(d.Shape)-1] = 1
	for _, batch := range [][]storage.Selection{{f.all, front}, f.mirror.selections(2), f.mirror.selections(7)} {
		var p []byte
		for _, s := range batch {
			p = append(p, f.mirror.overwrite(s)...)
		}
		refused(t, "a batch with a short buffer", batches.WriteSlabs(batch, p[1:]))
		must(t, batches.WriteSlabs(batch, p))
	}
	finish(t, f.writer)
	verifyFile(t, f.backend, f.path, f.mirror)
}

func (f fixture) writerReadsBatches(t *testing.T) {
	batches := need[storage.BatchReader](t, f.writer)
	write(t, f.writer, f.mirror, f.all)
	verifyBatches(t, batches, f.mirror)
	f.checkStillWrites(t)
}

func (f fixture) readerReadsBatches(t *testing.T) {
	r := f.reader(t)
	verifyBatches(t, need[storage.BatchReader](t, r), f.mirror)
	verify(t, r, f.mirror, f.all) // a batch leaves no selection behind
	finish(t, r)
}

// verifyBatches reads boxes that lie apart and out of order, and then strided ones that overlap.
// Since the order is the back end's, it only counts how often each value comes.
func verifyBatches(t *testing.T, r storage.BatchReader, m *mirror) {
	t.Helper()
	d := m.dataset
	last := len(d.Shape) - 1
	front := whole(d)
	front.Count[last] = 1
	back := whole(d)
	back.Start[last] = 2
	back.Count[last] -= 2
	empty := whole(d)
	empty.Count[0] = 0

	for _, batch := range [][]storage.Selection{{back, empty, front}, m.selections(5)} {
		var bytes int64
		for _, s := range batch {
			bytes += s.Elements() * d.Type.Size
		}
		p := make([]byte, bytes)
		refused(t, "a batch with a short buffer", r.ReadSlabs(batch, p[1:]))
		must(t, r.ReadSlabs(batch, p))

		missing := m.valueCounts(batch)
		for element := range slices.Chunk(p, int(d.Type.Size)) {
			missing[string(element)]--
		}
		for _, count := range missing {
			if count > 0 {
				t.Fatalf("reading the batch %+v leaves out elements that were written", batch)
			}
		}
	}
}

// abilitiesRefused checks that s, which has no dataset open, lets none of its abilities be used.
func abilitiesRefused(t *testing.T, s session, when string) {
	t.Helper()
	all := whole(small)
	p := make([]byte, small.Bytes())
	if r, ok := s.(storage.SlabReader); ok {
		refused(t, "ReadSlab "+when, r.ReadSlab(all, p))
	}
	if r, ok := s.(storage.BatchReader); ok {
		refused(t, "ReadSlabs "+when, r.ReadSlabs([]storage.Selection{all}, p))
	}
	if w, ok := s.(storage.BatchWriter); ok {
		refused(t, "WriteSlabs "+when, w.WriteSlabs([]storage.Selection{all}, p))
	}
	if r, ok := s.(storage.FieldReader); ok {
		refused(t, "ReadField "+when, r.ReadField("x", []storage.Selection{all}, p))
	}
	if flusher, ok := s.(storage.Flusher); ok {
		refused(t, "Flush "+when, flusher.Flush())
	}
	if extender, ok := s.(storage.Extender); ok {
		refused(t, "Extend "+when, extender.Extend(small.Shape))
	}
	if reopener, ok := s.(storage.Reopener); ok {
		refused(t, "Reopen "+when, reopener.Reopen())
	}
}
