package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// mostArgumentBytes is half of what Linux lets a command line and its environment hold by default.
const mostArgumentBytes = units.MiB

// JoinCommand returns the command that makes one file of a traced program's.
func JoinCommand(j *record.Join) string {
	rest := operand(j.Output) + " " + quote.Command(j.Flags) + "\n"
	if len(j.Patterns) == 0 {
		return fmt.Sprintf("# No short wildcard pattern matches just these %s files. List them in files.txt, one a line;\n"+
			"# the result's JSON has them in join.files.\nh5gauge rechunk --files-from files.txt %s",
			units.Count(int64(len(j.Files))), rest)
	}
	globs := shellGlobs(j.Patterns)
	const pointerBytes = 9
	bytes := 0
	for _, file := range j.Files {
		bytes += len(file) + pointerBytes
	}
	if bytes > mostArgumentBytes { // printf is a part of the shell, and so takes any number of arguments.
		return fmt.Sprintf("printf '%%s\\n' %s |\n  h5gauge rechunk --files-from - %s", strings.Join(globs, " "), rest)
	}
	return "h5gauge rechunk " + strings.Join(globs, " ") + " " + rest
}

// globsOfAll returns the globs of a join if its files are just those of the uses, and otherwise nil.
func globsOfAll(j *record.Join, uses []record.Use) []string {
	var files []string
	for _, use := range uses {
		files = append(files, use.File)
	}
	slices.Sort(files)
	if !slices.Equal(files, slices.Sorted(slices.Values(j.Files))) {
		return nil
	}
	return shellGlobs(j.Patterns)
}

func shellGlobs(patterns []string) (words []string) {
	for _, pattern := range patterns {
		words = append(words, shellGlob(pattern))
	}
	return words
}

// shellGlob writes a pattern of filepath.Match for a shell. Only its wildcards * and ? stay outside quotes.
func shellGlob(pattern string) string {
	var word, text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			word.WriteString(quote.Word(text.String()))
			text.Reset()
		}
	}
	if strings.IndexAny(pattern, "-*?") == 0 { // A name that begins with a dash would pass for an option.
		text.WriteString("./")
	}
	for i := 0; i < len(pattern); i++ {
		switch {
		case pattern[i] == '*' || pattern[i] == '?':
			flush()
			word.WriteByte(pattern[i])
		case pattern[i] == '\\' && i+1 < len(pattern):
			i++
			text.WriteByte(pattern[i])
		default:
			text.WriteByte(pattern[i])
		}
	}
	flush()
	return word.String()
}
