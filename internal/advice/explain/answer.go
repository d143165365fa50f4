package explain

import (
	"cmp"
	"context"
	"math"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
)

// fullEffort is the number of simulated steps for one question, which take about a second.
const fullEffort = 13e6

// Answer returns an explanation with each access's prediction and findings, and notes for the reader.
// It spends the given share of its usual effort, and calls progress before each access.
func (q *Question) Answer(
	ctx context.Context, share float64, progress func(done float64, next string),
) (record.Explanation, []string, error) {
	setup, survey, err := q.Setup()
	if err != nil {
		return record.Explanation{}, nil, err
	}
	openCost, err := q.openCost(setup)
	if err != nil {
		return record.Explanation{}, nil, err
	}
	explanation := record.Explanation{Subject: q.subject(setup)}
	if err := q.addFileFindings(&explanation); err != nil {
		return record.Explanation{}, nil, err
	}
	accesses := float64(len(q.Accesses))
	for i, access := range q.Accesses {
		progress(float64(i)/accesses, "simulating '"+access.Sequence.String()+"'")
		pattern, err := q.examine(ctx, setup, openCost, access, share*fullEffort/accesses)
		if err != nil {
			return record.Explanation{}, nil, err
		}
		explanation.Patterns = append(explanation.Patterns, pattern)
	}
	notes := q.notes(setup, survey)
	if q.Remote == nil {
		return explanation, notes, nil
	}
	progress(1, "counting the requests")
	file := requests.File{Options: *q.Remote, Path: q.File.File, Setup: setup, Effort: share * requests.FullEffort / accesses}
	remoteNotes, err := file.Explain(ctx, &explanation, q.File.Contents(), q.Accesses, !q.Undescribed)
	return explanation, append(remoteNotes, notes...), err
}

// examine predicts one access and finds why it is slow. It also notes the versions of the reader's library under
// which that verdict would differ.
func (q *Question) examine(
	ctx context.Context, setup model.Setup, o openCost, access model.Access, effort float64,
) (record.Pattern, error) {
	actual, err := q.predictOnFile(setup, access.Sequence, effort)
	if err != nil {
		return record.Pattern{}, err
	}
	if err := ctx.Err(); err != nil {
		return record.Pattern{}, err
	}
	readersVersion := versionCost{Prediction: actual, library: q.Library, setup: setup}
	readersVersion.openBytes = o.bytes(q.Library, access.Sequence)
	pattern := patternRecord(access, predicted(actual, readersVersion.openBytes))
	pattern.Findings, err = q.findings(setup, access, actual, effort)
	if err != nil {
		return record.Pattern{}, err
	}
	err = q.compareVersions(&pattern, readersVersion, access.Sequence, o, effort)
	return pattern, err
}

// findings returns why an access costs what it does, the worst cause first.
func (q *Question) findings(
	setup model.Setup, access model.Access, actual model.Prediction, effort float64,
) ([]record.Finding, error) {
	return q.diagnose(setup, access, actual, effort).findings()
}

// predictOnFile is model.Predict with the index of the file, if there is one.
func (q *Question) predictOnFile(setup model.Setup, s plan.Sequence, effort float64) (model.Prediction, error) {
	if q.File != nil {
		index, err := q.File.NewIndex()
		if err != nil {
			return model.Prediction{}, err
		}
		defer index.Close()
		setup.Index = index
	}
	return model.Predict(setup, s, effort)
}

// rounded rounds an amount to an integer, and caps one that is too large.
func rounded(amount float64) int64 { return int64(math.Round(min(amount, 1<<62))) }

// patternRecord returns the record of an access with its prediction.
func patternRecord(access model.Access, p record.Prediction) record.Pattern {
	totals := access.Sequence.Totals()
	p.MemoryBytes = rounded(targets.CallMemory(access.Sequence))
	op := record.Update
	if totals.Writes == 0 {
		op = record.Read
	} else if totals.Reads == 0 {
		op = record.Write
	}
	return record.Pattern{
		Op:          op,
		Pattern:     access.Sequence.String(),
		Weight:      access.Weight,
		Transfers:   totals.Transfers(),
		WantedBytes: totals.Bytes(),
		Predicted:   p,
	}
}

// predicted converts the model's prediction to the record's.
func predicted(p model.Prediction, openBytes int64) record.Prediction {
	return record.Prediction{
		ReadBytes:     rounded(p.Cost[model.ReadBytes]),
		ReadCalls:     rounded(p.Cost[model.ReadCalls]),
		WrittenBytes:  rounded(p.Cost[model.WrittenBytes]),
		WriteCalls:    rounded(p.Cost[model.WriteCalls]),
		ChunksTouched: rounded(p.Cost[model.Chunks]),
		ChunkLoads:    rounded(p.Cost[model.Loads]),
		ChunkStores:   rounded(p.Cost[model.Stores]),
		InflatedBytes: rounded(p.Cost[model.InflatedBytes]),
		Simulated:     p.Simulated,
		OpenBytes:     openBytes,
	}
}

// subject returns the record of the dataset and the library that the question is about.
func (q *Question) subject(setup model.Setup) record.Subject {
	d := q.Dataset
	subject := record.Subject{
		Name:       cmp.Or(d.Name, "data"),
		Shape:      d.Shape,
		Type:       d.Type.String(),
		Layout:     d.Layout(),
		Extendable: d.Extendable,
		CacheBytes: setup.CacheBytes,
		CacheSlots: setup.CacheSlots,

		Library:         q.Library.Kind(),
		LibraryVersions: q.Library.Versions(),
	}
	q.nameParts(&subject)
	if q.File != nil {
		subject.File = q.File.File
	}
	return subject
}

// notes say what the answer assumes.
func (q *Question) notes(setup model.Setup, survey source.Survey) []string {
	notes := []string{q.libraryNote()}
	if q.File != nil {
		notes = append(notes, q.fileNotes(survey)...)
	}
	if q.Like != nil {
		notes = append(notes,
			"The flags change the dataset's layout, so the figures are for a copy with that layout.")
	}
	if reason := q.ChunkRule().Fixed; reason != "" && q.Like == nil {
		notes = append(notes, "No other chunk is considered for this dataset, because "+reason+".")
	}
	if !q.synthetic() && q.origin().VariableLength {
		notes = append(notes, variableLengthNote)
	}
	if note := q.compressionNote(setup.Compression); note != "" {
		notes = append(notes, note)
	}
	return append(notes, q.remarks...)
}

// fileNotes returns the notes on parts of the user's dataset that cost no I/O.
func (q *Question) fileNotes(survey source.Survey) []string {
	var notes []string
	basis := "Judging by a sample, "
	if q.File.Chunk != nil && q.File.Stored.Counted {
		basis = "According to its chunk index, "
		survey.Written = float64(q.File.Stored.Chunks) / q.File.GridChunks()
	}
	switch {
	case q.File.Unallocated:
		notes = append(notes, "The dataset was never written; reading it gives fill values and no I/O.")
	case survey.Written < 0.99:
		notes = append(notes, basis+survey.Unwritten()+" of the dataset was never written; "+
			"reading that part gives fill values and no I/O.")
	}
	if q.File.Compact {
		notes = append(notes, "The dataset is compact: its data is read with its header.")
	}
	return notes
}
