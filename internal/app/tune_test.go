package app

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestABudgetIsDividedAmongDatasets(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		Budget
		least, want []time.Duration
	}{
		{Budget{}, []time.Duration{2 * s}, []time.Duration{30 * s}},
		{Budget{}, []time.Duration{45 * s}, []time.Duration{45 * s}},
		{Budget{}, []time.Duration{2 * s, 6 * s}, []time.Duration{26 * s, 14 * s}},
		{Budget{12 * s, true}, []time.Duration{2 * s, 6 * s}, []time.Duration{5 * s, 7 * s}},
		{Budget{7 * s, true}, []time.Duration{2 * s, 6 * s}, nil},
		{Budget{0, true}, []time.Duration{2 * s}, nil},
	} {
		got, err := c.divide(c.least)
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%+v gives %v, %v", c, got, err)
		}
	}
}

func TestFurtherStudiesBecomePartsUnlessTheyFail(t *testing.T) {
	studies := []*traced.Study{{Title: "a", Notes: []string{"on a"}}, {Title: "b"}, {Title: "c", Notes: []string{"on c"}}}
	failing := func(title string) func(*job, *traced.Study) error {
		return func(part *job, s *traced.Study) error {
			part.warn("for all")
			if s.Title == title {
				return errors.New("broken")
			}
			return nil
		}
	}
	j := Env{}.newJob("explain")
	if err := j.eachStudy(t.Context(), studies, failing("b")); err != nil {
		t.Fatal(err)
	}
	if j.rec.Title != "a" || !slices.Equal(j.rec.Warnings, []string{"for all", "b is left out: broken"}) || len(j.rec.Parts) != 1 {
		t.Fatalf("got %+v", j.rec)
	}
	if part := j.rec.Parts[0]; part.Title != "c" || !part.Complete || part.Warnings != nil || !slices.Equal(part.Notes, []string{"on c"}) {
		t.Errorf("got the part %+v", part)
	}
	requireError(t, Env{}.newJob("explain").eachStudy(t.Context(), studies, failing("a")), "broken")
}

func TestASavedProgramsArgumentsPassOnOnlyIfAsked(t *testing.T) {
	for _, c := range []struct {
		saved         string
		keep          bool
		program, want string
	}{
		{record.AllArguments, false, "run ARG", record.FileArguments},
		{record.UnaskedArguments, false, "run ARG", record.FileArguments},
		{record.AllArguments, true, "run --token=x", record.AllArguments},
	} {
		saved := &record.Record{Arguments: c.saved, Section: &record.Trace{Program: "run --token=x"}}
		j := Env{Console: &recorder{saved: map[string]*record.Record{"t.h5": saved}}}.newJob("tune")
		got, err := j.loadTrace(t.Context(), TraceInput{Path: "t.h5", KeepArguments: c.keep}, nil)
		if err != nil || got.Program != c.program || j.rec.Arguments != c.want || j.program.Completed(got.Program) != "run --token=x" {
			t.Errorf("%+v gives %q with %q, %v", c, got.Program, j.rec.Arguments, err)
		}
	}
}
