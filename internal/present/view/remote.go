package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// judgesFile reports whether a remote explanation is about the file as a whole, since the user gave no pattern.
func judgesFile(rec *record.Record) bool {
	return usesDefaultPattern(rec) || !rec.Explanation().HasSubject()
}

func bySeconds(a, b record.RemoteCost) int { return cmp.Compare(a.Seconds, b.Seconds) }

// remoteAnswer is explainAnswer for a file on object storage.
func remoteAnswer(rec *record.Record) []string {
	e := rec.Explanation()
	if judgesFile(rec) {
		return fitnessAnswer(e)
	}
	worst := slices.MaxFunc(e.Patterns, func(a, b record.Pattern) int {
		return bySeconds(slices.MaxFunc(a.Remote, bySeconds), slices.MaxFunc(b.Remote, bySeconds))
	})
	what := "these reads take"
	if len(e.Patterns) > 1 {
		what = "the slowest pattern takes"
	}
	answer := []string{"On object storage, " + what + " " + rangeOfCosts(worst.Remote) + "."}
	switch {
	case len(worst.Findings) > 0:
		answer = append(answer, "The main cause is that "+worst.Findings[0].Cause.InWords()+".")
	case !gainsBySetting(e.Remote.Setting):
		answer = append(answer, "No cause of slowness was found for this access.")
	}
	if s := e.Remote.Setting; gainsBySetting(s) {
		answer = append(answer, "With no rewrite, "+settingGain(s))
	}
	return answer
}

// settingGain ends a sentence with what a reader's best settings save.
func settingGain(s record.ReaderSetting) string {
	change := fmt.Sprintf("other settings for the reader `%s` bring", s.For)
	if s.BlockBytes > 0 && !readers.Named(s.For).FileObject {
		change = fmt.Sprintf("reading with h5py and fsspec in place of the reader `%s` brings", s.For)
	}
	return fmt.Sprintf("%s %s down to %s.", change, units.Seconds(s.DefaultSeconds), units.Seconds(s.Seconds))
}

// rangeOfCosts returns the time of the only reader, or of the fastest and the slowest.
func rangeOfCosts(costs []record.RemoteCost) string {
	fastest, slowest := slices.MinFunc(costs, bySeconds), slices.MaxFunc(costs, bySeconds)
	if len(costs) == 1 {
		return fmt.Sprintf("about %s with the reader %s, in %s", units.Seconds(slowest.Seconds), slowest.Reader, units.Plural(slowest.Requests, "request"))
	}
	return fmt.Sprintf("from %s to %s, depending on the reader", units.Seconds(fastest.Seconds), units.Seconds(slowest.Seconds))
}

// gainsBySetting reports whether a setting is worth a place in the answer.
func gainsBySetting(s record.ReaderSetting) bool {
	const leastGain, leastSeconds = 1.5, 0.25
	return s.Changes() && s.DefaultSeconds >= max(leastGain*s.Seconds, s.Seconds+leastSeconds)
}

func fitnessAnswer(e *record.Explanation) []string {
	if len(e.Remote.Listing) == 0 {
		return []string{"This file could not be listed, so it is not known whether it is fit for object storage."}
	}
	listing := "Listing it takes " + rangeOfCosts(e.Remote.Listing) + "."
	if e.Remote.Fit {
		if slowest := slices.MaxFunc(e.Remote.Listing, bySeconds); slowest.Reader == readers.Plain && slowest.Seconds > 1 {
			listing = strings.TrimSuffix(listing, ".") + "; no layout helps one that has no cache."
		}
		return []string{"This file is fit for object storage.", listing, "Whether its chunks suit your reads depends on them; give --read."}
	}
	var causes []string
	for _, f := range e.Findings {
		if f.Cause.IsRemote() && f.Cause != record.WastedReadAhead {
			causes = append(causes, f.Cause.InWords())
		}
	}
	return []string{"This file is not fit for object storage.", "That is because " + strings.Join(causes, ", and because ") + ".", listing}
}

// addRemoteExplanation is addExplanation for a file on object storage.
func addRemoteExplanation(d *doc.Document, rec *record.Record) {
	e := rec.Explanation()
	addRemoteSubject(d, rec)
	for _, p := range e.Patterns {
		addCostTable(d, "Opening the file, and then "+DescribeCalls(e, p), p.Remote)
		for i, f := range p.Findings {
			if i == 0 && len(p.Findings) > 1 {
				f.Text = "Main cause: " + f.Text
			}
			d.Add(doc.Item, f.Text)
		}
		if p.RemoteSimulated < 1 {
			d.Addf(doc.Item, "These figures are extrapolated from the first %s%% of the pattern.", units.Figure(100*p.RemoteSimulated))
		}
		if phase := MeasuredPhase(rec, p); phase != nil {
			d.Addf(doc.Item, "On the local disk, this took %s.", units.Seconds(record.Median(phase.Summary().Seconds)))
		}
	}
	addOpeningAndListing(d, e.Remote)
	addFileFindings(d, e)
	addProblems(d, rec)
	addDatasets(d, e)
	if s := e.Remote.Setting; gainsBySetting(s) {
		d.Add(doc.Heading, "With no rewrite")
		work := "these reads"
		if e.Remote.Lists {
			work = "listing the file, and then opening it again to read the dataset"
		}
		addSetting(d, s, work)
	}
	addRemoteNotes(d, rec)
}

func addRemoteSubject(d *doc.Document, rec *record.Record) {
	e := rec.Explanation()
	if s := e.Subject; e.HasSubject() {
		d.Addf(doc.Text, "%s:%s: %s", s.File, s.Name, describe.Array(s.Dataset(), cmp.Or(s.TypeName, s.Type)))
		layout, _, _ := strings.Cut(describeLayout(s), "; chunk cache") // Each reader has its own.
		d.Add(doc.Text, layout)
	}
	file := "The file has " + units.Bytes(e.Remote.FileBytes)
	if len(e.Remote.Listing) > 0 || e.Remote.PageBytes > 0 {
		file += ", with " + e.Remote.MetadataPlace()
	}
	d.Add(doc.Text, file)
}

func costCells(c record.RemoteCost) []string {
	return []string{units.Count(c.Requests), units.Bytes(c.Bytes), units.Seconds(c.Seconds)}
}

func addCostTable(d *doc.Document, caption string, costs []record.RemoteCost) {
	table := d.AddTable(caption, 2, "reader", "who reads that way", "requests", "fetched", "time")
	for _, c := range costs {
		table.Add(append([]string{c.Reader, readers.Named(c.Reader).Who}, costCells(c)...)...)
	}
}

func addOpeningAndListing(d *doc.Document, r record.Remote) {
	if len(r.Listing) == 0 {
		addCostTable(d, "Opening the file", r.Opening)
		return
	}
	table := d.AddTable("Opening the file alone, and listing it as h5py's visititems does", 1,
		"reader", "to open:\nrequests", "\nfetched", "\ntime", "to list:\nrequests", "\nfetched", "\ntime")
	for i, c := range r.Opening {
		table.Add(slices.Concat([]string{c.Reader}, costCells(c), costCells(r.Listing[i]))...)
	}
}

// addSetting adds the line that opens the file with a reader's best settings, and what some work then takes.
func addSetting(d *doc.Document, s record.ReaderSetting, work string) {
	text := fmt.Sprintf("No other settings that were tried are clearly faster than the defaults of the reader %s", s.For)
	if s.Changes() {
		text = fmt.Sprintf("If the program opens the file as below, the network time for %s is %s (%s), in place of %s with the defaults of the reader %s",
			work, units.Seconds(s.Seconds), units.Plural(s.Requests, "request"), units.Seconds(s.DefaultSeconds), s.For)
	}
	line := emit.RemoteOpen(s)
	if strings.Contains(line, "fs.open") {
		text += ". Here `fs` is `fsspec.filesystem(\"s3\")`, or `fsspec.filesystem(\"https\")`"
	}
	d.Add(doc.Text, text+":")
	d.Add(doc.Code, line)
}

// addRemoteNotes adds the notes, and what was fetched for the answer.
func addRemoteNotes(d *doc.Document, rec *record.Record) {
	d.Add(doc.Heading, "Notes")
	d.Add(doc.Item, describeFetched(rec.Explanation().Remote))
	for _, note := range rec.Notes {
		if !strings.HasPrefix(note, reader.Assumption) { // That is about reading a local file.
			d.Add(doc.Item, note)
		}
	}
	if remote.HasHiddenParts(rec.Input.File) {
		d.Add(doc.Item, "ARG stands for the secret part of the URL, which is never shown or saved. Put it back in any command.")
	}
}

// describeFetched says what h5gauge itself asked of the server, or is "" if it asked nothing.
func describeFetched(r record.Remote) string {
	f := r.Fetched
	if f.Requests == 0 {
		return ""
	}
	return fmt.Sprintf("For this answer h5gauge fetched %s of the file's %s, in %s. The server's first byte came after %s.",
		units.Bytes(f.Bytes), units.Bytes(r.FileBytes), requestsWithRetries(f.Requests, f.Retries), units.Seconds(f.FirstByteSeconds))
}

func requestsWithRetries(requests, retries int64) string {
	if retries == 0 {
		return units.Plural(requests, "request")
	}
	return fmt.Sprintf("%s, of which %s repeated a throttled or broken one", units.Plural(requests, "request"), units.Count(retries))
}

// addRemoteNextStep is addExplainNextStep for a file on object storage.
func addRemoteNextStep(d *doc.Document, rec *record.Record) {
	e := rec.Explanation()
	if !judgesFile(rec) {
		if command := asTuneCommand(rec.CommandLine); command != "" && layoutOrCacheHelps(e) && !e.Subject.VariableLength {
			d.Add(doc.Heading, NextStep)
			d.Add(doc.Text, "Find the best chunk and layout for these reads:")
			d.Add(doc.Code, command)
		}
		return
	}
	if e.Remote.Fit || len(e.Remote.Listing) == 0 {
		return
	}
	flags := []string{"--metadata", "first"}
	if e.Remote.PageBytes > 0 {
		flags = append(flags, "--page-size", "none")
	}
	if slices.ContainsFunc(e.Findings, func(f record.Finding) bool { return f.Cause == record.SmallChunks }) {
		flags = append(flags, "--chunk", "4M", "--dataset", "**")
	}
	d.Add(doc.Heading, NextStep)
	d.Add(doc.Text, "Write a copy that suits any reader, or give `h5gauge tune` your reads, to find the best one for those:")
	d.Add(doc.Code, emit.RemoteRewrite(rec.Input.File, append(flags, accessFlags(rec.CommandLine)...)))
}

// accessFlags returns the words of a command line that say how its server is reached.
func accessFlags(line string) (flags []string) {
	words, _ := shellquote.Split(line) // A line that cannot be split has none.
	for i, word := range words {
		switch name, _, hasValue := strings.Cut(word, "="); {
		case name == "--endpoint" && !hasValue && i+1 < len(words):
			flags = append(flags, word, words[i+1])
		case slices.Contains([]string{"--endpoint", "--anonymous", "--cloud-credentials"}, name):
			flags = append(flags, word)
		}
	}
	return flags
}

// remotePrice returns a sentence on what a layout for a local disk would cost on object storage, or "" unless that is large.
func remotePrice(s record.Subject, c *record.Candidate) string {
	worst, found := record.SlowerRemotely(c.OtherReads)
	if !found {
		return ""
	}
	return fmt.Sprintf("If the new file is read from S3 or over HTTP with no cache, reading %s takes about %s (%s) in place of %s (%s). "+
		"For such a file, tune with `--remote all`.", OtherReadName(s, worst), units.Plural(worst.AfterRequests, "request"),
		units.Seconds(worst.AfterRemoteSeconds), units.Count(worst.BeforeRequests), units.Seconds(worst.BeforeRemoteSeconds))
}
