package emit

import (
	"cmp"
	"path"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

func rechunk(f fix) layoutCode {
	flags := f.RechunkFlags
	if len(flags) == 0 {
		flags = []string{"--chunk", cmp.Or(units.List(f.chunk), "none"), "--filter", storage.FormatFilters(f.filters)}
		if f.File != "" {
			flags = append([]string{"--dataset", path.Join("/", f.Name)}, flags...)
		}
	}
	summary := "This copies the whole file, changes only that dataset, and verifies the copy."
	if strings.Contains(flags[1], "=") && flags[0] == "--chunk" {
		summary = "This copies the whole file, changes every variable that has these axes, and verifies the copy."
	}
	words := []string{"h5gauge", OwnCommand, operand(f.input()), operand(f.output), quote.Command(flags)}
	return layoutCode{summary, strings.Join(words, " ") + "\n"}
}

// operand gives a file a folder, if it could pass for an option.
func operand(file string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return quote.Word(file)
}
