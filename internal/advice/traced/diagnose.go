package traced

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// These keep the diagnosis in a trace's own report quick. explain examines more.
const (
	diagnosedStudies  = 5
	diagnosedAccesses = 3
	diagnosisEffort   = 0.5
)

// Diagnose adds the causes that the model finds to the costliest datasets of a trace, and marks them as simulated.
func Diagnose(ctx context.Context, t *record.Trace) error {
	diagnoseListing(t)
	defer fetchForNow(t)()
	studies, err := Studies(t, Options{
		MostStudies: diagnosedStudies, MostAccesses: diagnosedAccesses, Merge: true, Virtual: true, Seed: 1,
		Remote: requests.Options{NoListing: true},
	})
	if err != nil {
		return nil // The report says why each dataset could not be simulated.
	}
	for _, s := range studies {
		e, _, err := s.Answer(ctx, diagnosisEffort/float64(len(studies)), func(float64, string) {})
		if err != nil {
			return err
		}
		s.Traced().PageCache = s.PageCache(&e)
		if !s.Traced().Virtual { // The subject is then a source, whose axes may differ.
			s.Traced().Axes = e.Subject.Axes
		}
		s.setSeconds(&e)
		var modelled []record.Finding
		for _, p := range e.Patterns {
			modelled = append(modelled, p.Findings...)
		}
		all := max(s.group.Seconds(), 1e-9)
		for _, d := range s.group {
			d.Findings = merged(scaled(modelled, d.Seconds/all), d.Findings)
			d.Simulated = true
			d.FollowsChunks = d.FollowsChunks && s.ChunkRule().Fixed == "" // it can never meet other chunks
		}
	}
	return remote.Confirm()
}

// diagnoseListing gives a program that lists a remote file the causes of that, each with the part of its time on
// listings that the remedy saves. The program need not read any dataset.
func diagnoseListing(t *record.Trace) {
	if !listsItsFile(t) {
		return
	}
	url, reader := trace.RemoteObject(&t.Files[0])
	if !Fetchable(url, remote.Access{}) {
		return
	}
	name, _ := remote.Split(url + ":")
	file := requests.File{Options: requests.Options{Readers: []string{reader}}.WithDefaults(), Path: name}
	found, err := file.ListingCauses()
	if err != nil {
		return // The report then asks for the file's name.
	}
	t.Files[0].Fetched = true
	for _, f := range found {
		if f.Gain > 1 {
			f.Seconds = t.Count(record.Listings).Seconds * (1 - 1/f.Gain)
			t.Findings = append(t.Findings, f)
		}
	}
	trace.SortFindings(t.Findings)
}

// fetchForNow is FetchObjects until restore is called, which marks the objects that were fetched. A saved trace must
// name what the program opened.
func fetchForNow(t *record.Trace) (restore func()) {
	files := slices.Clone(t.Files)
	FetchObjects(t, func(url string) bool { return Fetchable(url, remote.Access{}) }) // The report says what to do for one that fails.
	return func() {
		for i := range files {
			files[i].Fetched = files[i].Fetched || files[i].Path != t.Files[i].Path
		}
		t.Files = files
		for i := range t.Datasets {
			if file := t.File(&t.Datasets[i]); file.Fetched {
				t.Datasets[i].File = file.Path
			}
		}
	}
}

// scaled returns findings that cost a share of the time of the given ones.
func scaled(findings []record.Finding, share float64) []record.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Seconds *= share
	}
	return findings
}

// mostSlowdown is how many times as long the traced program may take for work that was timed on a sample, as it does
// on a busy host. More time than that is taken to have another cause.
const mostSlowdown = 4

// setSeconds gives each modelled finding the traced time that its remedy saves, in all datasets of the study.
func (s *Study) setSeconds(e *record.Explanation) {
	slowdown := float64(mostSlowdown)
	if s.Traced().PageCache == record.Cold { // the rest of the time may be the storage's
		slowdown = 1
	}
	for i, p := range e.Patterns[:min(len(e.Patterns), len(s.shares))] {
		for k := range p.Findings {
			f := &p.Findings[k]
			if f.Gain < 1 {
				continue
			}
			saved := s.shares[i] * s.secondsFor(f.Cause) * (1 - 1/f.Gain)
			if f.Seconds > 0 && !f.Cause.IsRemote() { // The program's network may be any.
				saved = min(saved, slowdown*p.Weight*f.Seconds)
			}
			f.Seconds = saved
		}
		trace.SortFindings(p.Findings)
	}
}

// secondsFor returns the traced time of which a cause can be a part. A writer's last chunks are stored as it closes.
func (s *Study) secondsFor(cause record.Cause) (sum float64) {
	for _, d := range s.group {
		sum += d.Seconds
		if d.Writes == 0 && cause != record.Reopening {
			sum -= d.OpenSeconds
		}
	}
	return sum
}

// merged returns each cause once, the costliest first. The model may find one in several accesses, whose times add up.
// A cause that was also observed gets the text of the observation, which has the real counts.
func merged(modelled, observed []record.Finding) (findings []record.Finding) {
	for i, f := range slices.Concat(modelled, observed) {
		known := slices.IndexFunc(findings, func(other record.Finding) bool { return other.Cause == f.Cause })
		switch {
		case known < 0:
			findings = append(findings, f)
		case i < len(modelled):
			findings[known].Seconds += f.Seconds
		default:
			findings[known].Text = f.Text
			findings[known].Seconds = max(findings[known].Seconds, f.Seconds)
		}
	}
	trace.SortFindings(findings)
	return findings
}

// AddObserved gives the findings of an explanation their traced times, and its first pattern the causes that only the
// trace shows, unless they cost next to nothing.
func (s *Study) AddObserved(e *record.Explanation) {
	if len(e.Patterns) == 0 {
		return
	}
	s.setSeconds(e)
	for _, c := range trace.Costs(s.group, nil) {
		has := func(p record.Pattern) bool {
			return slices.ContainsFunc(p.Findings, func(other record.Finding) bool { return other.Cause == c.Cause })
		}
		trivial := c.Trivial(s.group.Seconds())
		if c.Gain == 0 && c.InProgram() && !trivial && !slices.ContainsFunc(e.Patterns, has) {
			e.Patterns[0].Findings = append(e.Patterns[0].Findings, c.Finding)
		}
	}
	trace.SortFindings(e.Patterns[0].Findings)
}
