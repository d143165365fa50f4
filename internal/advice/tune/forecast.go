package tune

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// reader returns the unedited program on a version of its library.
func (s *tuner) reader(library reader.Library) search.Reader {
	q := s.Question
	q.Library = library
	return search.Reader{Name: library.String(), Cache: func(d storage.Dataset) price.Cache {
		bytes, slots := q.CacheFor(d)
		return price.Cache{Bytes: bytes, Slots: slots}
	}}
}

// otherReaders returns the other versions that the program may run on. There are none if the user
// named the version, or the program sets the whole cache itself.
func (s *tuner) otherReaders() []search.Reader {
	if !s.Library.Assumed() || s.Options.CacheBytes != 0 && s.Options.CacheSlots != 0 {
		return nil
	}
	var others []search.Reader
	for _, library := range s.Library.Others() {
		others = append(others, s.reader(library))
	}
	return others
}

// A forecaster models what trials do not measure: a new file under other conditions.
type forecaster struct {
	*tuner
	described price.Func
	reopening price.Func // nil if reopening would not change the workload
}

func (s *tuner) newForecaster() (forecaster, error) {
	workload := s.workload()
	effort := s.budget.effort(len(workload)) / 2
	o := forecaster{tuner: s, described: s.prices.Func(workload, effort)}
	reopened, changed, err := reopenedAtEachBox(workload)
	if changed {
		o.reopening = s.prices.Func(reopened, effort)
	}
	return o, err
}

// reopenedAtEachBox returns the workload of a program that opens the file for each box that it reads.
func reopenedAtEachBox(w price.Workload) (reopened price.Workload, changed bool, err error) {
	reopened = slices.Clone(w)
	for i, access := range w {
		totals := access.Sequence.Totals()
		if totals.Writes > 0 {
			continue
		}
		reopened[i].Sequence, err = plan.Reopening(access.Sequence)
		if err != nil {
			return nil, false, err
		}
		changed = changed || reopened[i].Sequence.Totals().FileReopens > totals.FileReopens
	}
	return reopened, changed, nil
}

// addGains gives a new layout's row the speed-ups that the new file brings with no change to the program.
func (o forecaster) addGains(row *record.Candidate, layout storage.Dataset) (err error) {
	if o.Design || price.Same(layout, o.Dataset) {
		return nil
	}
	assumed := o.reader(o.Library)
	row.FileAlone, err = assumed.Gain(o.described, o.Dataset, layout)
	if err != nil {
		return err
	}
	for _, other := range o.otherReaders() {
		gain, err := other.Gain(o.described, o.Dataset, layout)
		if err != nil {
			return err
		}
		row.OtherReaders = append(row.OtherReaders, record.ReaderGain{Reader: other.Name, Speedup: gain})
	}
	if o.reopening != nil {
		row.IfReopened, err = assumed.Gain(o.reopening, o.Dataset, layout)
	}
	return err
}

// addPasses gives a row the times to write and read all of its layout, and to copy the dataset into
// it if each chunk is read once and written once.
func (o forecaster) addPasses(row *record.Candidate, layout storage.Dataset) error {
	cache := cacheOf(o.setup)
	written, err := predictPass(o.prices, layout, plan.Write, cache)
	if err != nil {
		return err
	}
	read, err := predictPass(o.prices, layout, plan.Read, cache)
	if err != nil {
		return err
	}
	row.WriteSeconds = written.Seconds
	row.ReadSeconds = read.Seconds
	if price.Same(layout, o.Dataset) {
		return nil
	}
	row.OtherReads = o.otherReads(layout)
	source, err := predictPass(o.prices, o.Dataset, plan.Read, cache)
	row.RewriteSeconds = source.Seconds + written.Seconds
	return err
}

// otherReads returns what the plain ways of reading pay for a layout. There are no figures for a design, which has no
// earlier layout, nor for a sparse dataset, where they depend on the place of each read.
func (s *tuner) otherReads(layout storage.Dataset) []record.OtherRead {
	if s.Design || s.prices.Sparse(s.Dataset) {
		return nil
	}
	return tradeoff.Priced(s.Dataset, layout, s.prices.Of(s.Dataset.Filters).Prices, s.prices.Of(layout.Filters).Prices)
}

func cacheOf(setup model.Setup) price.Cache {
	return price.Cache{Bytes: setup.CacheBytes, Slots: setup.CacheSlots}
}

// predictPass prices reading or writing all of a dataset in whole chunks.
func predictPass(prices price.Table, d storage.Dataset, kind plan.Kind, cache price.Cache) (price.Prediction, error) {
	pass, err := plan.Apply(d, payload.Slabs(d), kind, 0)
	if err != nil {
		return price.Prediction{}, err
	}
	return prices.Predict(pass, cache, price.Quick)
}
