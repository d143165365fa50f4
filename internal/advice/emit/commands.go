package emit

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// outputFolder is where the rewrites of several traced files go.
const outputFolder = "rechunked"

// TracedRewrite returns the command that rewrites a traced program's files, and the one that then shows its real
// gain. Either may be "". The parameter result is the file in which the record is saved, or "".
func TracedRewrite(rec *record.Record, result string) (rewrite, check string) {
	uses := rec.RewritableUses()
	if len(uses) == 0 {
		return "", ""
	}
	var inputs, outputs []string
	for _, use := range uses {
		inputs = append(inputs, operand(use.File))
		outputs = append(outputs, filepath.Join(outputFolder, filepath.Base(use.File)))
	}
	if globs := globsOfAll(&rec.Tuning().Join, uses); globs != nil {
		inputs = globs
	}
	target := outputFolder + "/"
	if len(uses) == 1 {
		target = OutputName(uses[0].File)
		outputs[0] = target
	}
	flags := rec.Rewritable()[0].Candidate(record.Rechunk).RechunkFlags
	switch {
	case slices.ContainsFunc(uses, func(use record.Use) bool { return !use.OnDisk }):
		return "# A file is gone, has changed, or was not opened by its name; give the chunk to h5gauge rechunk.\n", ""
	case namesClash(outputs):
		return "# Some files have the same name, so run h5gauge rechunk --advice once for each folder.\n", ""
	case len(flags) > 0:
	case result == "":
		return "# To rewrite the files, run tune again with --apply, or save its result with --out advice.h5\n" +
			"# and give that to h5gauge rechunk --advice.\n", ""
	default:
		flags = []string{"--advice", result}
	}
	rewrite = fmt.Sprintf("# This writes a verified copy:\nh5gauge rechunk %s %s %s\n",
		strings.Join(inputs, " "), operand(target), quote.Command(flags))
	if len(rec.Tuning().Reruns) > 0 { // the gain has been measured
		return rewrite + openCopies(rec, outputs), ""
	}
	return rewrite, UseCopies(rec, outputs)
}

// UseCopies tells what to do with new files, one for each of a traced program's RewritableUses. Unless the gain has
// been measured, it has the command that does so.
func UseCopies(rec *record.Record, outputs []string) string {
	if len(rec.Tuning().Reruns) > 0 {
		return openCopies(rec, outputs)
	}
	return openCopies(rec, outputs) + realGain(rec, outputs)
}

func openCopies(rec *record.Record, outputs []string) string {
	if len(outputs) != 1 {
		return "# To get the gain, have the program open the new files in place of the old.\n"
	}
	use := rec.RewritableUses()[0]
	return fmt.Sprintf("# To get the gain, have the program open %s in place of %s.\n",
		mention(outputs[0]), mention(cmp.Or(use.Opened, use.File)))
}

// realGain returns the command that runs a traced program on the new files.
func realGain(rec *record.Record, outputs []string) string {
	const fewFiles = 3
	if slices.ContainsFunc(rec.RewritableUses(), func(use record.Use) bool { return use.Writable }) {
		return "# The program opens its file for writing, so --swap cannot show the gain. Put the new file in the place\n" +
			"# of the old before the program runs again, or the new one will lack what it then writes.\n"
	}
	if slices.ContainsFunc(rec.RewritableUses(), func(use record.Use) bool { return use.Object }) {
		return "# The program opens its file through a file object, so --swap cannot show the gain. Give it the new file.\n"
	}
	var files, folders []string
	for i, use := range rec.RewritableUses() {
		files = append(files, "--swap", use.Opened+"="+outputs[i])
		folder := filepath.Dir(use.Opened) + "=" + filepath.Dir(outputs[i])
		if !slices.Contains(folders, folder) {
			folders = append(folders, "--swap", folder)
		}
	}
	if len(outputs) > fewFiles {
		files = folders
	}
	return "# To measure the gain first, with no edit of the program, run:\n" + retrace(rec, files...)
}

// MakeReal returns the commands that give a virtual dataset its own values, and tune the program on that copy.
func MakeReal(v *record.VirtualAdvice) string {
	const saved = "real-trace.h5"
	output := OutputName(v.File)
	return fmt.Sprintf("# This writes a verified copy of the file; add --dry-run to see its size first:\n"+
		"h5gauge rechunk %s %s %s\n"+
		"# These run the program on that copy, and find the best chunk for it:\n"+
		"h5gauge trace %s -- %s\nh5gauge tune --trace %s\n",
		operand(v.File), operand(output), quote.Command([]string{"--dataset", v.Name, "--chunk", v.Chunk.String()}),
		quote.Command([]string{"--swap", v.Opened + "=" + output, "--out", saved}), v.Program, saved)
}

// retrace returns the command that traces the program again with the flags.
func retrace(rec *record.Record, flags ...string) string {
	return fmt.Sprintf("h5gauge trace %s -- %s\n", quote.Command(flags), rec.Explanation().Program)
}

// TracedCache returns the command that gives a traced program the largest advised cache, or "" if that is not enough.
func TracedCache(rec *record.Record) string {
	var advised []*record.Candidate
	for _, part := range rec.WithParts() {
		if c := part.Candidate(record.NoRewrite); c != nil {
			advised = append(advised, c)
		}
	}
	if len(advised) == 0 {
		return ""
	}
	var bytes, slots int64
	for _, c := range advised {
		if c.KeepOpen || (c.CacheBytes == 0) != (advised[0].CacheBytes == 0) {
			return ""
		}
		bytes = max(bytes, c.CacheBytes)
		slots = max(slots, c.CacheSlots)
	}
	return "# To leave the program unedited, start it through h5gauge trace, which sets the cache for every dataset\n" +
		"# (--chunk-slots is the number of entries in the cache's index):\n" +
		retrace(rec, "--chunk-cache", units.Size(bytes), "--chunk-slots", fmt.Sprint(max(slots, 1)))
}

// TuneCommand returns the tune command to run after a trace: on the saved result, or on the program if result is "".
// The command applies the advice to a copy of the files, if there are any.
func TuneCommand(t *record.Trace, result string, files []string) string {
	var flags []string
	if result != "" {
		flags = append(flags, "--trace", result)
	}
	flags = append(flags, applyFlags(files)...)
	command := strings.TrimSpace("h5gauge tune " + quote.Command(flags))
	if result == "" {
		command += " -- " + t.Program
	}
	return command + "\n"
}

// RerunCommand returns the tune command that chooses a layout by running a traced program again.
// The command applies the advice to a copy of the files, if there are any.
func RerunCommand(t *record.Trace, files []string) string {
	flags := append([]string{"--rerun"}, applyFlags(files)...)
	return "h5gauge tune " + quote.Command(flags) + " -- " + t.Program + "\n"
}

// applyFlags returns tune's flags for writing a copy of the files. There are none if the copies cannot share a folder.
func applyFlags(files []string) []string {
	switch {
	case len(files) == 0 || namesClash(files):
		return nil
	case len(files) == 1:
		return []string{"--apply", OutputName(files[0])}
	}
	return []string{"--apply", outputFolder + "/"}
}

// namesClash reports whether two files could not go to one folder.
func namesClash(files []string) bool {
	names := map[string]bool{}
	for _, file := range files {
		names[filepath.Base(file)] = true
	}
	return len(names) < len(files)
}

// rechunk returns the command that writes the new layout.
func rechunk(f fix) layoutCode {
	flags := f.RechunkFlags
	if len(flags) == 0 {
		flags = []string{"--chunk", cmp.Or(units.List(f.Chunk), "none"), "--filter", f.Filters.String()}
		if f.subject.File != "" {
			flags = append([]string{"--dataset", path.Join("/", f.subject.Name)}, flags...)
		}
	}
	summary := "This copies the whole file, changes only that dataset, and verifies the copy."
	if strings.Contains(flags[1], "=") && flags[0] == "--chunk" {
		summary = "This copies the whole file, changes every variable that has these axes, and verifies the copy."
	}
	words := []string{"h5gauge", OwnCommand, operand(f.input()), operand(f.output), quote.Command(flags)}
	return layoutCode{summary, strings.Join(words, " ") + "\n"}
}

// operand quotes a file's name for the shell, with ./ before one that could pass for an option.
func operand(file string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return quote.Word(file)
}
