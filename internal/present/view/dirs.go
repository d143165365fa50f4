package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// describeDirs names each folder of a run with its file system.
func describeDirs(rec *record.Record) string {
	dirs := rec.Dirs()
	if len(dirs) < 2 {
		return fmt.Sprintf("%s (%s)", rec.Environment.Dir, rec.Environment.FileSystem)
	}
	for i, dir := range dirs {
		dirs[i] = fmt.Sprintf("%s (%s)", dir, rec.FileSystemOf(dir))
	}
	return strings.Join(dirs, " and ")
}

// addDirConclusions holds each further folder against the first, by the simplest way through HDF5 or else the first
// back end.
func addDirConclusions(d *doc.Document, rec *record.Record) {
	dirs := rec.Dirs()
	variants := rec.VariantsBut(record.ByDir)
	for _, dir := range dirs[min(1, len(dirs)):] {
		var inDir []*record.Case
		for i := range rec.Cases {
			if c := &rec.Cases[i]; c.Dir == dir && rec.VersusFirstDir(c, 0) != nil {
				inDir = append(inDir, c)
			}
		}
		chosen := firstMeasured(inDir)
		var costs []cost
		for i := range rec.Cases {
			c := &rec.Cases[i]
			for phase := 0; slices.Contains(inDir, c) && c.Name() == chosen.Name() && c.Phase(phase) != nil; phase++ {
				if versus := rec.VersusFirstDir(c, phase); versus != nil {
					costs = append(costs, cost{*versus, c, phase, variants[i]})
				}
			}
		}
		if costs != nil {
			addDirConclusion(d, dir, costs)
			d.Add(doc.Finding, cacheCaveat(rec, costs))
		}
	}
}

func addDirConclusion(d *doc.Document, dir string, costs []cost) {
	subject := fmt.Sprintf("In %s, %s", dir, subjectOf(costs[0].c))
	if slices.ContainsFunc(costs, lacksInterval) {
		d.Addf(doc.Finding, "There are too few repeats to compare %s with the first folder.", dir)
		return
	}
	if ofOneCase(costs) {
		addPhaseCosts(d, subject, costs, "in the first folder")
		return
	}
	byRatio := func(a, b cost) int { return cmp.Compare(a.Ratio, b.Ratio) }
	worst, best := slices.MinFunc(costs, byRatio), slices.MaxFunc(costs, byRatio)
	loss := worstOf(costs)
	if eitherWay(loss.Contrast) {
		d.Addf(doc.Finding, "%s is nowhere clearly slower than in the first folder.", subject)
	} else {
		d.Addf(doc.Finding, "%s is at worst %s.", subject, gist(loss.Contrast, "in the first folder"))
	}
	d.Addf(doc.Item, "%s does worst at %s, which is %s, and best at %s, which is %s.", subject,
		worst.work(), statement(worst.Contrast), best.work(), statement(best.Contrast))
}

var cacheInWords = map[string]string{record.Cold: "cold (from storage)", record.Warm: "warm (from memory)"}

// cacheCaveat says so if a read came from storage in one folder and from memory in the other.
func cacheCaveat(rec *record.Record, costs []cost) string {
	for _, c := range costs {
		if own, base := c.c.Phases[c.phase], rec.InFirstDir(c.c).Phases[c.phase]; reads(own.Op) && own.PageCache != base.PageCache {
			return fmt.Sprintf("Reads in %s were %s, but those in the first folder were %s.",
				c.c.Dir, cacheInWords[own.PageCache], cacheInWords[base.PageCache])
		}
	}
	return ""
}

// addDirs adds a table for each folder after the first, which holds its cases against the same ones in the first.
func addDirs(d *doc.Document, rec *record.Record) {
	dirs := rec.Dirs()
	variants := rec.VariantsBut(record.ByDir)
	for _, dir := range dirs[min(1, len(dirs)):] {
		var rows [][]string
		for i := range rec.Cases {
			c := &rec.Cases[i]
			for phase := 0; c.Dir == dir && c.Phase(phase) != nil; phase++ {
				if versus := rec.VersusFirstDir(c, phase); versus != nil {
					name := strings.TrimSpace(c.Name() + " " + variants[i])
					rows = append(rows, slices.Concat([]string{name}, dirCells(c, rec.InFirstDir(c), phase), []string{pairedCell(*versus)}))
				}
			}
		}
		if rows != nil {
			caption := fmt.Sprintf("%s (%s) against the first folder, %s (%s)", dir, rec.FileSystemOf(dir), dirs[0], rec.FileSystemOf(dirs[0]))
			d.AddTable(caption, 2, "configuration", "I/O", "first folder\nMiB/s", "this folder\nMiB/s", "against the first").Rows = rows
		}
	}
}

// dirCells names a phase and gives its rate in both folders. If only one of two reads was cold, it says which.
func dirCells(c, first *record.Case, phase int) []string {
	cells := []string{c.Phases[phase].Op + whichPattern(c, phase)}
	base, own := &first.Phases[phase], &c.Phases[phase]
	for _, p := range []*record.Phase{base, own} {
		cell := units.Grouped(p.Summary().Rate.Median)
		if reads(p.Op) && base.PageCache != own.PageCache {
			cell = p.PageCache + " " + cell
		}
		cells = append(cells, cell)
	}
	return cells
}
