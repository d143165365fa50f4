package record

import (
	"fmt"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

func writing(backend, pattern string, boxBytes int64, chunk ...int64) Case {
	p := timed(Write, 1)
	p.Pattern = pattern
	p.BoxBytes = boxBytes
	return Case{Backend: backend, Type: "uint8", Layout: storage.Layout{Chunk: chunk}, Workers: 1, Phases: []Phase{p}}
}

func TestNamesSayOnlyWhatVaries(t *testing.T) {
	plain := writing("posix", "1,:", 1024)
	for _, test := range []struct {
		section Section
		other   Case
		want    []string
	}{
		{&Run{}, writing("sec2", "1,:", 1024), []string{"posix", "sec2"}},
		{&Run{}, writing("sec2", "2,:", 2048), []string{"posix 1 KiB transfers", "sec2 2 KiB transfers"}},
		{&Run{}, writing("sec2", ":,1", 1024), []string{"posix selection 1,:", "sec2 selection :,1"}},
		{&Run{}, writing("sec2", "1,:", 1024, 4, 4), []string{"posix contiguous", "sec2 chunk 4,4"}},
		{&H5perf{}, writing("sec2", "1,:", 1024, 4, 4), []string{"posix", "sec2"}},
		{&Beff{}, Case{Backend: "sec2", Label: "random"}, []string{"posix", "sec2 random"}},
	} {
		r := &Record{Section: test.section, Cases: []Case{plain, test.other}}
		if got := r.Names(); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestPOSIXBesideAFilterIsCalledUncompressed(t *testing.T) {
	r := &Record{Cases: []Case{writing("posix", "1", 1, 4), writing("posix", "1", 1), writing("sec2", "1", 1, 4)}}
	r.Cases[2].Filters = storage.Pipeline{{ID: storage.Gzip, Params: []uint32{4}}}
	var got []string
	for _, g := range r.Groups() {
		for _, c := range g.Cases {
			got = append(got, g.Variant+": "+g.Name(c))
		}
	}
	if want := []string{"chunk 4: posix (uncompressed)", "chunk 4: sec2", "contiguous: posix"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASweepHasTheMeasuredCasesThatDifferInOneSetting(t *testing.T) {
	r := &Record{Cases: []Case{
		writing("sec2", "4K", 4096, 64), writing("sec2", "1K", 1024, 64), writing("sec2", "1K", 1024, 16),
		writing("sec2", "1K", 1024), writing("posix", "1K", 1024, 64), writing("sec2", "2K", 2048, 64),
	}}
	r.Cases[5].Phases[0].Observations = nil
	var got []string
	for _, sweep := range r.Sweeps() {
		for _, series := range sweep.Series {
			line := sweep.Setting + " of " + series.Name() + ":"
			for _, c := range series.Cases {
				line += fmt.Sprint(" ", sweep.Value(c))
			}
			got = append(got, line)
		}
	}
	want := []string{"transfer size of sec2 chunk 64: 1024 4096", "chunk size of sec2 1 KiB transfers: 16 64"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
