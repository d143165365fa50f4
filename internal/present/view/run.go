package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/storage"
)

// Run returns the report of the run command. It suits any record that has cases.
func Run(rec *record.Record, o Options) doc.Document {
	if len(rec.Cases) == 0 {
		return nil
	}
	if rec.OnObjectStorage() {
		return objectRun(rec, o)
	}
	d := conclusions(rec)
	first := &rec.Cases[0]
	dataset := describe.Array(datasetOf(first.Shape, first.Type), first.Type)
	if run := record.SectionOf[record.Run](rec); run != nil && run.RankShape != nil {
		dataset = describe.Array(datasetOf(run.RankShape, first.Type), first.Type) + " for each worker,"
	}
	d.Addf(doc.Text, "Dataset of %s in %s, HDF5 %s", dataset, describeDirs(rec), rec.Environment.HDF5)
	span := "timed from open to close"
	if rec.Method.DurationSeconds > 0 {
		span += ", with transfers for " + units.Seconds(rec.Method.DurationSeconds)
	}
	d.Addf(doc.Text, "Median of %s, %s; %s", completedRepeats(rec), span, describeConditions(rec))
	addWorkers(&d, rec)
	addSharedSettings(&d, rec)
	addNotes(&d, rec)

	groups := rec.Groups()
	judgedAny := false
	for _, g := range groups {
		judgedAny = addRates(&d, rec, g) || judgedAny
		addSmallTransfers(&d, g)
	}
	addDirs(&d, rec)
	sweeps := rec.Sweeps()
	byWorkers := slices.IndexFunc(sweeps, func(s record.Sweep) bool { return s.Setting == record.ByWorkers })
	if byWorkers >= 0 {
		addScaling(&d, rec, sweeps[byWorkers])
	} else if len(groups) > 1 && !addCodecs(&d, groups) {
		addCosts(&d, rec, groups)
	}
	if judgedAny || byWorkers >= 0 {
		d.Add(doc.Text, statementLegend(rec.Method.Repeats >= record.MinRepeats))
		addPairingNote(&d, rec)
	}
	addRunTerms(&d, rec)
	addLosses(&d, rec)

	addStorageShares(&d, rec)
	addQueues(&d, rec)
	addCollectiveNotes(&d, rec)
	addProblems(&d, rec)
	addRemedies(&d, rec)
	addSetupCode(&d, rec)
	if !o.InSuite {
		addNextRun(&d, rec)
	}
	return d
}

// addSharedSettings names the changed settings that all cases through HDF5 have. A case's name has only those that
// tell it from others.
func addSharedSettings(d *doc.Document, rec *record.Record) {
	cases := setups(rec, 0)
	if len(cases) == 0 {
		return
	}
	shared := changedSettings(rec, cases[0].Case)
	for _, c := range cases[1:] {
		own := changedSettings(rec, c.Case)
		shared = slices.DeleteFunc(shared, func(setting string) bool { return !slices.Contains(own, setting) })
	}
	if len(shared) > 0 {
		d.Addf(doc.Text, "HDF5 ran with %s, in place of its defaults.", doc.List(shared))
	}
}

func datasetOf(shape record.Extents, typeName string) storage.Dataset {
	return record.Subject{Shape: shape, Type: typeName}.Dataset()
}

// completedRepeats says how many repeats the measured cases completed, as in "6 repeats" or "8 to 40 repeats".
func completedRepeats(rec *record.Record) string {
	var counts []int
	for _, c := range rec.Cases {
		if c.Phase(0) != nil {
			counts = append(counts, len(c.Phases[0].Repeats()))
		}
	}
	if len(counts) == 0 {
		return "0 repeats"
	}
	text := units.Plural(slices.Max(counts), "repeat")
	if least := slices.Min(counts); least < slices.Max(counts) {
		text = fmt.Sprintf("%d to %s", least, text)
	}
	return text
}

// describeConditions says how syncing, the page cache and verification really were, whatever was asked for.
func describeConditions(rec *record.Record) string {
	var wrote, partlyCached bool
	var states []string
	for _, c := range rec.Cases {
		for _, p := range c.Phases {
			wrote = wrote || writes(p.Op)
			partlyCached = partlyCached || p.PartlyCached()
			if reads(p.Op) && p.PageCache != "" {
				states = appendOnce(states, p.PageCache)
			}
		}
	}
	var facts []string
	if wrote {
		facts = append(facts, describeSyncing(rec))
	}
	if len(states) == 1 && states[0] == record.Warm && partlyCached {
		facts = append(facts, "reads warm (evicted first, but mostly cached)")
	} else if len(states) == 1 {
		facts = append(facts, "reads "+states[0])
	} else if len(states) > 1 {
		facts = append(facts, "reads cold unless marked warm")
	}
	if wrote {
		facts = append(facts, describeVerified(rec))
	}
	return strings.Join(facts, ", ")
}

// addStorageShares lists the reads that began cold, and yet came in part from a cache.
func addStorageShares(d *doc.Document, rec *record.Record) {
	var subjects []string
	names := map[string][]string{} // by subject
	variants := rec.Variants()
	for i := range rec.Cases {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			if !c.Phases[phase].PartlyCached() {
				continue
			}
			subject := PhaseTitle(c, phase) + withVariant(variants[i])
			subjects = appendOnce(subjects, subject)
			share := units.Figure(100 * c.Phases[phase].StorageShare)
			names[subject] = append(names[subject], fmt.Sprintf("%s%% for %s", share, c.Name()))
		}
	}
	for _, subject := range subjects {
		d.Addf(doc.Item, "%s reaches some places twice, and the second time finds them in memory. The share that came from storage is %s.",
			subject, strings.Join(names[subject], ", "))
	}
}

func describeSyncing(rec *record.Record) string {
	if rec.Method.SyncEach {
		return "each write synced"
	}
	if rec.Method.Sync {
		return "writes synced"
	}
	return "writes not synced"
}

func describeVerified(rec *record.Record) string {
	unverified := func(c record.Case) bool { return !c.Verified && c.Status != record.Skipped }
	switch {
	case !slices.ContainsFunc(rec.Cases, unverified):
		return "data verified"
	case rec.Method.Verify:
		return "not all data verified"
	}
	return "data not verified"
}

// addQueues says what kept several transfers in flight, if any phase did.
func addQueues(d *doc.Document, rec *record.Record) {
	var kinds []string
	for _, c := range rec.Cases {
		for _, p := range c.Phases {
			if p.Queue != "" {
				kinds = appendOnce(kinds, p.Queue)
			}
		}
	}
	if len(kinds) == 0 {
		return
	}
	text := "Transfers were kept in flight by " + strings.Join(kinds, ", or ") + "."
	if slices.ContainsFunc(kinds, func(kind string) bool { return kind != record.Threads }) {
		text += " Each request to io_uring counts as a system call."
	}
	d.Add(doc.Item, text)
}
