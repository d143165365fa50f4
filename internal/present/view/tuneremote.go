package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// remoteTuneHeadline is TuneHeadline for a file on object storage.
func remoteTuneHeadline(rec *record.Record) string {
	t := rec.Tuning()
	current, advised := rec.Candidate(record.Current), rec.Candidate(record.Rechunk)
	name := current.WorstOff(t.Remote.Readers)
	now := current.Outcome(name)
	if advised == nil {
		text := "Keep the file as it is: no layout that was tried is clearly faster on object storage."
		if s := t.Remote.Setting; gainsBySetting(s) {
			return text + " But " + settingGain(s)
		}
		return text
	}
	then := advised.Outcome(name)
	who := "the reader " + name
	if len(t.Remote.Readers) > 1 {
		who = "the slowest reader, " + name + ","
	}
	gain := fmt.Sprintf("%s in %s, in place of %s in %s",
		units.Seconds(then.TotalSeconds()), units.Plural(then.Requests, "request"), units.Seconds(now.TotalSeconds()), units.Count(now.Requests))
	if now.DecodeSeconds-then.DecodeSeconds > now.Seconds-then.Seconds {
		gain = fmt.Sprintf("%s in place of %s, mostly because it decompresses less", units.Seconds(then.TotalSeconds()), units.Seconds(now.TotalSeconds()))
	}
	return sentences(
		fmt.Sprintf("Rewrite the file with %s.", RemoteLayoutName(rec, advised)),
		fmt.Sprintf("On object storage that makes %s about %s: %s.", who, asFast(now.TotalSeconds()/then.TotalSeconds()), gain),
		slowedReaders(advised, current))
}

// RemoteLayoutName returns a candidate's chunk, unless that stays, and its file's layout.
func RemoteLayoutName(rec *record.Record, c *record.Candidate) string {
	file := c.MetadataPlace()
	if c.PageBytes == 0 {
		file = "the " + file
	}
	if slices.Equal(c.Chunk, rec.Candidate(record.Current).Chunk) {
		return file
	}
	return namedLayout(rec, c.Layout) + " and " + file
}

// slowedReaders says whether the advice slows any common reader by more than a quarter.
func slowedReaders(advised, current *record.Candidate) string {
	var slowed []string
	for _, name := range advised.SlowedReaders(current) {
		slowed = append(slowed, fmt.Sprintf("%s (from %s to %s)",
			name, units.Seconds(current.Outcome(name).TotalSeconds()), units.Seconds(advised.Outcome(name).TotalSeconds())))
	}
	if len(slowed) == 0 {
		return "No common reader gets more than a quarter slower."
	}
	return "But these reads get slower with " + doc.List(slowed) + "."
}

// remoteTuneReport follows tune's answer for a file on object storage.
func remoteTuneReport(rec *record.Record, o Options) (d doc.Document) {
	t := rec.Tuning()
	current, advised := rec.Candidate(record.Current), rec.Candidate(record.Rechunk)
	addRemoteSubject(&d, rec)
	if t.Remote.Lists {
		d.Add(doc.Text, "Tested: listing the file, as h5py's visititems does")
	}
	for _, p := range t.Patterns {
		d.Addf(doc.Text, "Tested: %s ('%s')", describe.Access(t.Subject.Dataset(), p.Pattern, p.Transfers, p.Op), p.Pattern)
	}
	addRemoteCandidates(&d, rec, current)
	addEachReader(&d, current, advised)
	if advised != nil {
		for _, caveat := range remoteCaveats(rec, advised, current) {
			d.Add(doc.Item, caveat)
		}
	}
	for _, r := range t.Rejections {
		d.Add(doc.Item, describeRejection(r, current))
	}
	addRemoteNotes(&d, rec)
	if advised != nil && !o.Applying {
		d.Add(doc.Heading, "The fix to paste")
		d.Add(doc.Code, remoteRewrite(rec, advised))
	}
	heading := "The reader's settings"
	if advised != nil {
		heading += " for the new file"
	}
	d.Add(doc.Heading, heading)
	addSetting(&d, t.Remote.Setting, "these reads")
	return d
}

func remoteRewrite(rec *record.Record, advised *record.Candidate) string {
	return emit.RemoteRewrite(rec.Input.File, slices.Concat(advised.RechunkFlags, accessFlags(rec.CommandLine)))
}

// remoteFix is TuneFix for a file on object storage: the reader's settings for h5py, and the rewrite for any other form.
func remoteFix(rec *record.Record, o Options) (d doc.Document) {
	advised := rec.Candidate(record.Rechunk)
	for _, form := range o.Emit {
		switch {
		case form == "h5py" && advised != nil:
			d.Add(doc.Code, "# This opens the rewritten file; `--emit rechunk` gives the command that writes it.\n"+
				remoteNames+emit.RemoteOpen(rec.Tuning().Remote.Setting))
		case form == "h5py":
			d.Add(doc.Code, remoteNames+emit.RemoteOpen(rec.Tuning().Remote.Setting))
		case advised == nil:
			d.Add(doc.Code, "# No rewrite is advised. For a remote file, only `--emit h5py` has settings for the reader.\n")
		case form == emit.OwnCommand:
			d.Add(doc.Code, remoteRewrite(rec, advised))
		default:
			comment := fmt.Sprintf("# For a remote file, there is no code for %s. This shell command writes the advised file:\n", form)
			d.Add(doc.Code, comment+remoteRewrite(rec, advised))
		}
	}
	return d
}

const remoteNames = "# url is the file's URL, and any fs is fsspec.filesystem(\"s3\") or fsspec.filesystem(\"https\").\n"

func addRemoteCandidates(d *doc.Document, rec *record.Record, current *record.Candidate) {
	t := rec.Tuning()
	name := current.WorstOff(t.Remote.Readers)
	table := d.AddTable("These reads with the reader "+name+", the open and the decompression included", 3,
		"", chunkHeader(rec), "metadata", "requests", "fetched", "time", "file\nsize")
	for i := range t.Candidates {
		c := &t.Candidates[i]
		o := c.Outcome(name)
		place := strings.NewReplacer("metadata ", "", "among the values", "anywhere").Replace(c.MetadataPlace())
		table.Add(strings.TrimSuffix(RoleName(c.Role), " layout"), chunkOrContiguous(c.Chunk), place, units.Count(o.Requests),
			units.Bytes(o.Bytes), timeCell(o.TotalSeconds(), c.FileMeasured), sizeOnDisk(c, extrapolatedMark))
	}
	if slices.ContainsFunc(t.Candidates, func(c record.Candidate) bool { return !c.FileMeasured }) {
		d.Add(doc.Text, extrapolatedMark+" marks a figure from a test file whose chunks have estimated sizes.")
	}
}

// addEachReader adds a table of all common readers. The advice may be nil.
func addEachReader(d *doc.Document, current, advised *record.Candidate) {
	table := d.AddTable("Each reader", 2, "reader", "who reads that way", "time\nnow", "time as\nadvised", "speed-up")
	for _, now := range current.Remote {
		then := cmp.Or(advised, current).Outcome(now.Reader)
		table.Add(now.Reader, readers.Named(now.Reader).Who, units.Seconds(now.TotalSeconds()), units.Seconds(then.TotalSeconds()),
			units.Times(now.TotalSeconds()/then.TotalSeconds()))
	}
	if advised == nil {
		table.Narrow(3)
	}
}

// remoteCaveats returns sentences on the work that the advice makes slower.
func remoteCaveats(rec *record.Record, advised, current *record.Candidate) (lines []string) {
	t := rec.Tuning()
	name := current.WorstOff(t.Remote.Readers)
	now, then := current.Outcome(name), advised.Outcome(name)
	for i, p := range t.Patterns {
		if before, after := now.PatternSeconds[i], then.PatternSeconds[i]; after > anotherGain*before {
			lines = append(lines, fmt.Sprintf("With the reader %s, %s goes from %s to %s. If that matters more to you, add `weight=N` to its pattern.",
				name, accessName(rec, p), units.Seconds(before), units.Seconds(after)))
		}
	}
	lines = append(lines, fmt.Sprintf("With the reader %s, the time to list the file goes from %s to %s.",
		name, units.Seconds(now.ListingSeconds), units.Seconds(then.ListingSeconds)))
	if flags := advised.RechunkFlags; len(flags) > 1 && flags[0] == "--chunk" && strings.Contains(flags[1], "=") {
		lines = append(lines, "Every variable that has these axes gets the new chunk.")
	}
	if worst, found := record.SlowerRemotely(advised.OtherReads); found {
		lines = append(lines, fmt.Sprintf("Another way of reading pays for this: with no cache, reading %s takes about %s in place of %s. "+
			"If you read that way too, add it with --read.",
			OtherReadName(t.Subject, worst), units.Seconds(worst.AfterRemoteSeconds), units.Seconds(worst.BeforeRemoteSeconds)))
	}
	if !slices.Equal(advised.Chunk, current.Chunk) && t.Subject.Extendable {
		lines = append(lines, "The dataset can grow, and appending may be far slower with this chunk.")
	}
	return lines
}
