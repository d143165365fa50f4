package view

import (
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
					rows = append(rows, slices.Concat([]string{name}, dirCells(c, rec.InFirstDir(c), phase), contrastCells(*versus)))
				}
			}
		}
		if rows != nil {
			caption := fmt.Sprintf("%s (%s) against the first folder, %s (%s)", dir, rec.FileSystemOf(dir), dirs[0], rec.FileSystemOf(dirs[0]))
			header := append([]string{"case", "phase", "first\nMiB/s", "this\nMiB/s", "vs\nfirst"}, contrastHeader...)
			d.AddTable(caption, 2, header...).Rows = rows
		}
	}
}

// dirCells names a phase and gives its rate in both folders. If only one of two reads was cold, it says which.
func dirCells(c, first *record.Case, phase int) []string {
	cells := []string{c.Phases[phase].Op + whichPattern(c, phase)}
	base, own := &first.Phases[phase], &c.Phases[phase]
	for _, p := range []*record.Phase{base, own} {
		cell := units.Figure(p.Summary().Rate.Median)
		if reads(p.Op) && base.PageCache != own.PageCache {
			cell = p.PageCache + " " + cell
		}
		cells = append(cells, cell)
	}
	return cells
}
