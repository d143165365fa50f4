package rewrite

import (
	"path/filepath"
	"strings"
)

// A Batch is the rewrites of several files. Its sums are of those that were written.
type Batch struct {
	DryRun   bool      `json:"dry_run"`
	Verified bool      `json:"verified"` // every file is, so none was skipped
	Seconds  float64   `json:"seconds"`  // of the whole command; in a dry run, an estimate
	InBytes  int64     `json:"in_bytes"`
	OutBytes int64     `json:"out_bytes"`
	Failed   int       `json:"failed"`
	Skipped  int       `json:"skipped"`
	Files    []Attempt `json:"files"`
}

// An Attempt is one file of a Batch.
type Attempt struct {
	Result
	Skipped bool   `json:"skipped"` // its output was there already
	Error   string `json:"error"`   // empty unless it failed
}

// Written reports whether the file was written, or in a dry run would be.
func (a Attempt) Written() bool { return !a.Skipped && a.Error == "" }

// NewBatch returns a Batch with no files.
func NewBatch(dryRun bool) *Batch {
	return &Batch{DryRun: dryRun, Verified: !dryRun, Files: []Attempt{}}
}

// Add appends a file.
func (b *Batch) Add(a Attempt) {
	a.Result = a.withLists()
	b.Files = append(b.Files, a)
	b.Verified = b.Verified && a.Verified
	b.InBytes += a.InBytes
	b.OutBytes += a.OutBytes
	if a.Error != "" {
		b.Failed++
	}
	if a.Skipped {
		b.Skipped++
	}
}

// Kind returns a remark on this file without the file's names, so that like remarks on other files give the same.
func (r Result) Kind(remark string) string {
	name := filepath.Base(r.In)
	return strings.NewReplacer(r.In, "\x00", r.Out, "\x00", name, "\x00").Replace(remark)
}

// A Remark is a sentence that applies to some files of a Batch, but for their names.
type Remark struct {
	Text   string   // as it is for the first of them
	Inputs []string // in the Batch's order
}

// Remarks groups the sentences that pick returns for each file by their Kind.
func (b *Batch) Remarks(pick func(Attempt) []string) (remarks []Remark) {
	numbers := map[string]int{}
	for _, a := range b.Files {
		seen := map[int]bool{}
		for _, text := range pick(a) {
			kind := a.Kind(text)
			number, found := numbers[kind]
			if !found {
				number = len(remarks)
				numbers[kind] = number
				remarks = append(remarks, Remark{Text: text})
			}
			if !seen[number] {
				seen[number] = true
				remarks[number].Inputs = append(remarks[number].Inputs, a.In)
			}
		}
	}
	return remarks
}
