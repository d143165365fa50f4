package view

import (
	"strconv"

	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// addWorkers says which workers or ranks did the work, which files they had, and on which disks.
func addWorkers(d *doc.Document, rec *record.Record) {
	if len(rec.Hosts) < 2 {
		return
	}
	who := "Workers are processes on this host"
	if rec.Environment.MPI != "" {
		who = units.Plural(len(rec.Hosts), "MPI rank") + " on " + hostCount(rec)
	}
	if run := record.SectionOf[record.Run](rec); run != nil {
		who += ", with " + run.Decompose + " decomposition"
	}
	d.Addf(doc.Text, "%s; %s. Rates are for all of them together.", who, describeFiles(rec.Cases))
	var disks []string
	hosts := map[string][]string{}
	for _, disk := range rec.Disks {
		text := disk.FileSystem + " on " + disk.Device
		if len(rec.Dirs()) > 1 {
			text = disk.Dir + " is " + text
		}
		disks = appendOnce(disks, text)
		hosts[text] = append(hosts[text], disk.Host)
	}
	for _, text := range disks {
		d.Addf(doc.Text, "%s, the first being %s: %s", units.Plural(len(hosts[text]), "host"), hosts[text][0], text)
	}
}

func describeFiles(cases []record.Case) string {
	var shared, private []string
	for _, c := range cases {
		switch {
		case c.Status == record.Skipped:
		case c.Shared:
			shared = appendOnce(shared, c.Backend)
		default:
			private = appendOnce(private, c.Backend)
		}
	}
	switch {
	case shared == nil:
		return "a file each"
	case private == nil:
		return "one shared file"
	}
	return "one shared file for " + doc.List(shared) + ", and a file each for " + doc.List(private)
}

// addCollectiveNotes says whether the phases that the library was asked to make collective really were.
func addCollectiveNotes(d *doc.Document, rec *record.Record) {
	var asked []string
	confirmed := true
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		if !c.HDF5() {
			continue
		}
		for phase := 0; c.Phase(phase) != nil; phase++ {
			all, why := c.Phases[phase].Collective()
			if all == nil || why == scope.NotAskedFor {
				continue
			}
			asked = appendOnce(asked, c.Backend)
			if !*all {
				confirmed = false
				d.Addf(doc.Item, "%s: the %s was not all collective, because %s.", name, phaseName(c, phase), why)
			}
		}
	}
	if len(asked) > 0 && confirmed {
		d.Addf(doc.Item, "%s: HDF5 confirms that every transfer was collective.", doc.List(asked))
	}
}

// addScaling adds the table of rates against the number of workers.
func addScaling(d *doc.Document, rec *record.Record, sweep record.Sweep) {
	table := d.AddTable("Scaling", 2, "back end", "I/O", "workers", "total\nMiB/s",
		"against the fewest\nworkers", "parallel\nefficiency")
	for _, series := range sweep.Series {
		name := series.Name()
		first := series.Cases[0]
		for phase := 0; first.Phase(phase) != nil; phase++ {
			base := first.Phases[phase].Summary()
			table.Add(name, phaseName(first, phase), strconv.Itoa(first.Workers), units.Grouped(base.Rate.Median))
			name = ""
			for _, c := range series.Cases[1:] {
				if c.Phase(phase) == nil {
					continue
				}
				s := c.Phases[phase].Summary()
				gain := rec.Contrast(s.Rates, base.Rates)
				efficiency := "-"
				if gain.Low != nil {
					efficiency = percent(gain.Ratio * float64(first.Workers) / float64(c.Workers))
				}
				table.Add("", "", strconv.Itoa(c.Workers), units.Grouped(s.Rate.Median), pairedCell(gain), efficiency)
			}
		}
	}
}
