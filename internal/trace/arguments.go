package trace

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// hiddenArgument stands for an argument that is not saved, since it could be a secret.
const hiddenArgument = "ARG"

// SavedArguments returns a record's Arguments for the value of --keep-arguments.
func SavedArguments(keep bool) string {
	if keep {
		return record.AllArguments
	}
	return record.FileArguments
}

// LacksArguments reports whether some of the traced program's arguments were not saved.
func LacksArguments(t *record.Trace) bool {
	words, _ := shellquote.Split(t.Program) // a line that cannot be split has none
	return slices.Contains(words, hiddenArgument)
}

var optionWithValue = regexp.MustCompile(`(?s)^--[A-Za-z][A-Za-z0-9_-]*=(.+)$`)

// namesFiles reports for each word whether it, or the value in --option=value, names a file or a folder. Relative names
// count from folder.
func namesFiles(words []string, folder string) []bool {
	exists := func(name string) bool {
		if !filepath.IsAbs(name) {
			name = folder + "/" + name // not cleaned, since any text could precede a ..
		}
		_, err := os.Stat(name)
		return err == nil
	}
	named := make([]bool, len(words))
	for i, word := range words {
		option := optionWithValue.FindStringSubmatch(word)
		named[i] = word != "" && exists(word) || option != nil && exists(option[1])
	}
	return named
}

// hideArguments returns a command line with every argument hidden, except those that name a file now or that
// namedBefore marks as having named one.
func hideArguments(words []string, folder string, namedBefore []bool) string {
	saved := make([]string, len(words))
	for i, named := range namesFiles(words, folder) {
		saved[i] = hiddenArgument
		if i == 0 || named || i < len(namedBefore) && namedBefore[i] {
			saved[i] = words[i]
		}
	}
	return quote.Command(saved)
}

// recordProgram saves the program's command in the record, with its arguments hidden unless KeepArguments is set.
func (w Watch) recordProgram(rec *record.Record, namedBefore []bool) {
	t := rec.Trace()
	rec.Arguments = SavedArguments(w.KeepArguments)
	t.Program = quote.Command(w.Program)
	if !w.KeepArguments {
		t.Program = hideArguments(w.Program, t.Folder, namedBefore)
		leaveOutCredentials(rec)
	}
}

// LeaveOutArguments hides the arguments in a record that was saved with all of them. It returns the program's command
// before and after that; both are empty if the record has no program.
func LeaveOutArguments(rec *record.Record) (whole, saved string) {
	for _, part := range rec.WithParts() {
		if t := part.Trace(); t != nil {
			whole = t.Program
			saved = hideArgumentsIn(whole, t.Folder)
			t.Program = saved
		} else if e := part.Explanation(); e != nil && e.Program != "" {
			whole = e.Program
			saved = hideArgumentsIn(whole, currentFolder())
			e.Program = saved
		} else {
			continue
		}
		if own, _, hasProgram := strings.Cut(part.CommandLine, " -- "); hasProgram {
			part.CommandLine = own + " -- " + saved
		}
		part.Arguments = record.FileArguments
		leaveOutCredentials(part)
	}
	return whole, saved
}

// hideArgumentsIn is hideArguments for a shell's command line, which may begin with the `env -C` of CommandFromHere.
func hideArgumentsIn(command, folder string) string {
	words, err := shellquote.Split(command)
	switch {
	case err != nil:
		return hiddenArgument
	case len(words) > 3 && words[0] == "env" && words[1] == "-C":
		return quote.Command(words[:3]) + " " + hideArguments(words[3:], words[2], nil)
	}
	return hideArguments(words, folder, nil)
}

// leaveOutCredentials removes credentials from every text that may name a file. The program may have opened one by a
// URL, or through an object whose name holds a URL.
func leaveOutCredentials(rec *record.Record) {
	texts := []*string{&rec.Title}
	for _, list := range [][]string{rec.Notes, rec.Warnings} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	if t := rec.Trace(); t != nil {
		for i := range t.Files {
			texts = append(texts, &t.Files[i].Path)
		}
		for i := range t.Datasets {
			texts = append(texts, &t.Datasets[i].File)
		}
	}
	if e := rec.Explanation(); e != nil {
		for i := range e.Uses {
			texts = append(texts, &e.Uses[i].File, &e.Uses[i].Path, &e.Uses[i].Opened)
		}
	}
	for _, text := range texts {
		*text = remote.Redact(*text)
	}
}
