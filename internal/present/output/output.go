// Package output prints a record, saves it in the format that a name's suffix asks for, and loads it.
// What differs between commands is in one table, in commands.go.
package output

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/page"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/resultfile"
)

// Options change what formats write.
type Options struct {
	View        view.Options
	CubeDerived bool // add bandwidth to Cube files as a derived metric
}

type encoder func(io.Writer, *record.Record, Options) error

var formats = map[string]encoder{
	".h5":    writeHDF5,
	".cubex": writeCube,
	".csv":   writeCSV,
	".md":    writeMarkdown,
	".html":  writeHTML,
	".json":  writeJSON,
}

// purposes says what the formats that a user may not know are for.
var purposes = map[string]string{".h5": " (the result, for `h5gauge report`)", ".cubex": " (a copy for the Cube performance viewer)"}

// WithPurposes lists saved files, each with what it is for unless its suffix tells.
func WithPurposes(paths []string) string {
	var items []string
	for _, path := range paths {
		items = append(items, path+purposes[suffix(path)])
	}
	return strings.Join(items, ", ")
}

// Suffixes lists the known suffixes.
func Suffixes() string { return strings.Join(slices.Sorted(maps.Keys(formats)), ", ") }

// suffix returns the key in formats for a file's name.
func suffix(path string) string {
	ext := strings.ToLower(filepath.Ext(path))
	if ext == ".hdf5" {
		return ".h5"
	}
	return ext
}

// Terminal returns what the record's command prints on standard output (out) and on standard error (aside).
func Terminal(rec *record.Record, o view.Options) (out, aside doc.Document) {
	whole := report(rec, o)
	if rec.Tuning() == nil || len(o.Emit) == 0 {
		return whole, nil
	}
	fix := view.TuneFix(rec, o)
	if len(fix) == 0 {
		return whole, nil
	}
	// Only the fix is output, so that it can be piped to a file or a program.
	_, rest := view.SplitFix(whole)
	return fix, rest
}

// CheckEmit returns an error if the record has no fix for --emit to print.
func CheckEmit(rec *record.Record) error {
	if rec.Tuning() == nil {
		return fmt.Errorf("only tune gives a fix, and this result is from %s", rec.Command)
	}
	return nil
}

func report(rec *record.Record, o view.Options) doc.Document {
	return slices.Concat(commandOf(rec).report(rec, o), view.Closing(rec, o))
}

func writeHDF5(w io.Writer, rec *record.Record, _ Options) error {
	image, err := resultfile.Encode(rec)
	if err != nil {
		return err
	}
	_, err = w.Write(image)
	return err
}

func writeMarkdown(w io.Writer, rec *record.Record, o Options) error {
	d := view.Standalone(rec, commandOf(rec).headline(rec), report(rec, o.View))
	_, err := io.WriteString(w, d.Markdown(proseOf(rec)))
	return err
}

func writeHTML(w io.Writer, rec *record.Record, o Options) error {
	c := commandOf(rec)
	return page.Write(w, rec, c.headline(rec), report(rec, o.View), c.page, proseOf(rec))
}

func writeJSON(w io.Writer, rec *record.Record, _ Options) error { return JSON(w, rec) }

// Headline returns a record's finding in one sentence.
func Headline(rec *record.Record) string { return commandOf(rec).headline(rec) }
