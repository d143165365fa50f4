package contest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

var rules = Rules{Growth: 0.5, TrialBytes: 1000}

func TestBreach(t *testing.T) {
	older := func(speedup float64) []record.ReaderGain {
		return []record.ReaderGain{{Reader: "older", Speedup: speedup}}
	}
	for name, c := range map[string]struct {
		row       record.Candidate
		realBytes float64
		want      search.Limit
	}{
		"at the limit":              {record.Candidate{FileBytes: 1500}, 0, search.NoLimit},
		"too large a file":          {record.Candidate{FileBytes: 1501}, 0, search.FileGrowth},
		"plain, against the file":   {record.Candidate{FileBytes: 1000}, 500, search.FileGrowth},
		"zipped, against a sample":  {record.Candidate{Layout: storage.Layout{Filters: presenttest.Pipeline("gzip:1")}, FileBytes: 1000}, 500, search.NoLimit},
		"slower without its cache":  {record.Candidate{FileAlone: 0.9}, 0, search.HarmsUnedited},
		"as fast without it":        {record.Candidate{FileAlone: 1}, 0, search.NoLimit},
		"slower on another version": {record.Candidate{OtherReaders: older(0.9)}, 0, search.HarmsVersion},
		"as fast on it":             {record.Candidate{OtherReaders: older(1)}, 0, search.NoLimit},
	} {
		r := rules
		r.RealBytes = c.realBytes
		if got := r.Breach(c.row); got.Limit != c.want {
			t.Errorf("%s: the breach is %+v", name, got)
		}
	}
}

func TestInProgram(t *testing.T) {
	strides, shape := record.Finding{Cause: record.Strides}, record.Finding{Cause: "shape-across-access"}
	for name, c := range map[string]struct {
		findings []record.Finding // of the first of two equally slow patterns
		weight   float64
		want     bool
	}{
		"most of the time":   {[]record.Finding{strides}, 2, true},
		"half of it":         {[]record.Finding{strides}, 1, false},
		"the layout as well": {[]record.Finding{strides, shape}, 2, false},
		"no cause at all":    {nil, 2, false},
	} {
		patterns := []record.Pattern{{Weight: c.weight, Findings: c.findings}, {Weight: 1}}
		if got := InProgram(record.Explanation{Patterns: patterns}, []float64{1, 1}); got != c.want {
			t.Errorf("%s: it is %v", name, got)
		}
	}
}

func TestACauseOfTheFileCountsForSmallPatterns(t *testing.T) {
	for wanted, want := range map[int64]bool{64: true, 1 << 30: false} {
		e := record.Explanation{
			Findings: []record.Finding{{Cause: record.ManySmallDatasets}},
			Patterns: []record.Pattern{{Weight: 1, WantedBytes: wanted}},
		}
		if got := InProgram(e, []float64{1}); got != want {
			t.Errorf("for %d B it is %v", wanted, got)
		}
	}
}

func TestFinalists(t *testing.T) {
	plain, large := record.Candidate{DefaultCache: true}, record.Candidate{DefaultCache: true, FileBytes: 9000}
	screened := []Screened{
		{Row: record.Candidate{Role: record.Current}, Seconds: 50},
		{Row: record.Candidate{Role: record.H5py, FileBytes: 9000}, Seconds: 90},
		{Row: plain, Seconds: 4},
		{Row: large, Seconds: 1}, // the fastest of all
		{Row: plain, Seconds: 2},
		{Row: plain, Seconds: 3},
		{Row: large, Seconds: 1.5},
		{Row: large, Seconds: 7, AlwaysFinalist: true},
		{Seconds: 5}, // with its own cache
		{Seconds: 6},
	}
	for _, c := range []struct {
		places            int
		finalists, others []int
	}{
		{1, []int{0, 1, 3, 4, 8, 7}, []int{6, 5, 2, 9}},
		{2, []int{0, 1, 3, 4, 5, 8, 7}, []int{6, 2, 9}},
		{9, []int{0, 1, 3, 4, 5, 2, 8, 7}, []int{6, 9}},
	} {
		finalists, others := Finalists(screened, c.places, rules)
		if !slices.Equal(finalists, c.finalists) || !slices.Equal(others, c.others) {
			t.Errorf("%d places go to %v and leave %v", c.places, finalists, others)
		}
	}
}

// finalist carries its name in its flags. A low of 0 means that it has no interval.
func finalist(name, role string, speedup, low float64) Finalist {
	f := Finalist{
		Row:      record.Candidate{Role: role, RechunkFlags: []string{name}, DefaultCache: role != record.NoRewrite},
		Speedup:  record.Estimate{Median: speedup},
		Repeats:  LeastRepeats,
		Modelled: speedup,
		Rewrites: role != record.NoRewrite,
	}
	if low > 0 {
		f.Speedup.Low = &low
	}
	return f
}

// cached is a new layout with its own cache, whose file alone has the given speed-up.
func cached(speedup, alone float64) Finalist {
	f := finalist("both", Leader, speedup, speedup)
	f.Row.DefaultCache = false
	f.Row.FileAlone = alone
	return f
}

// awarded lists each row's name and role, and then the refused ones.
func awarded(finalists []Finalist, r Rules) string {
	var got []string
	rows, refusals := Award(finalists, r)
	for _, row := range rows {
		got = append(got, row.RechunkFlags[0]+":"+row.Role)
	}
	for _, refusal := range refusals {
		got = append(got, "refused:"+refusal.Row.RechunkFlags[0])
	}
	return fmt.Sprint(got)
}

func TestAward(t *testing.T) {
	large, lucky, once := finalist("large", Leader, 9, 8), finalist("lucky", Leader, 9, 8), finalist("once", Leader, 99, 0)
	large.Row.FileBytes = 9000
	lucky.Modelled = 1
	once.Repeats = 1
	noise := finalist("noise", Leader, 2, 0)
	noise.Modelled = 1.1
	good, cache := finalist("good", Leader, 3, 2), finalist("cache", record.NoRewrite, 9, 8)
	for name, c := range map[string]struct {
		finalists []Finalist
		want      string
	}{
		"the fastest wins":       {[]Finalist{good, finalist("best", Leader, 5, 4)}, "[best:rechunk good:runner-up]"},
		"within the rules":       {[]Finalist{large, good}, "[large:runner-up good:rechunk refused:large]"},
		"refused, but no winner": {[]Finalist{large, finalist("best", Leader, 9, 8)}, "[large:runner-up best:rechunk]"},
		"if the model agrees":    {[]Finalist{lucky, good}, "[lucky:runner-up good:rechunk]"},
		"by its whole interval":  {[]Finalist{finalist("noisy", Leader, 9, 1), good}, "[noisy:runner-up good:rechunk]"},
		"a slight gain":          {[]Finalist{finalist("a", Leader, 1.09, 1.05)}, "[a:runner-up]"},
		"no interval, little":    {[]Finalist{finalist("a", Leader, 1.9, 0)}, "[a:runner-up]"},
		"no interval, much":      {[]Finalist{finalist("a", Leader, 2, 0)}, "[a:rechunk]"},
		"no interval, by luck":   {[]Finalist{noise}, "[noise:runner-up]"},
		"one repeat":             {[]Finalist{once}, "[once:runner-up]"},
		"a cache is no rewrite":  {[]Finalist{cache, good}, "[cache:no_rewrite good:rechunk]"},
		"a cache that is no use": {[]Finalist{finalist("cache", record.NoRewrite, 1, 0.9)}, "[cache:runner-up]"},
		"h5py wins":              {[]Finalist{good, finalist("auto", record.H5py, 5, 4)}, "[auto:h5py auto:rechunk good:runner-up]"},
		"h5py loses":             {[]Finalist{finalist("auto", record.H5py, 2, 1.5), good}, "[good:rechunk auto:h5py]"},
		"both add much":          {[]Finalist{good, cached(5, 1)}, "[both:rechunk_and_cache good:rechunk]"},
		"both add little":        {[]Finalist{good, cached(3.5, 1)}, "[both:runner-up good:rechunk]"},
		"the cache does as well": {[]Finalist{cache, cached(10, 1)}, "[both:runner-up cache:no_rewrite]"},
		"the file alone harms":   {[]Finalist{good, cached(5, 0.3)}, "[both:runner-up good:rechunk refused:both]"},
	} {
		if got := awarded(c.finalists, rules); got != c.want {
			t.Errorf("%s: the roles are %v, want %s", name, got, c.want)
		}
	}
}

func TestBesideACauseInTheProgramARewriteMustGainMuch(t *testing.T) {
	r := rules
	r.InProgram = true
	for speedup, want := range map[float64]string{3: "[a:runner-up]", 5: "[a:rechunk]"} {
		if got := awarded([]Finalist{finalist("a", Leader, speedup, 2)}, r); got != want {
			t.Errorf("at %vx the roles are %s", speedup, got)
		}
	}
}

func TestOnlyFilteredSizesAreRescaled(t *testing.T) {
	got := Rescaled([]record.Candidate{
		{Layout: storage.Layout{Filters: presenttest.Pipeline("gzip:1")}, FileBytes: 100, FileMeasured: true}, {FileBytes: 100, FileMeasured: true},
	}, 2.5)
	if got[0].FileBytes != 250 || got[0].FileMeasured || got[1].FileBytes != 100 || !got[1].FileMeasured {
		t.Errorf("the rows are %+v", got)
	}
}
