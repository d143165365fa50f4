package emit

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestRerunCommand(t *testing.T) {
	trace := &record.Trace{Program: "python3 a.py"}
	for want, files := range map[string][]string{
		"h5gauge tune --rerun --apply 'a b.rechunked.nc' -- python3 a.py\n": {"d/a b.nc"},
		"h5gauge tune --rerun --apply rechunked/ -- python3 a.py\n":         {"d/a.nc", "d/b.nc"},
		"h5gauge tune --rerun -- python3 a.py\n":                            {"d/a.nc", "e/a.nc"},
	} {
		if got := RerunCommand(trace, files); got != want {
			t.Errorf("for %q the command is %q, want %q", files, got, want)
		}
	}
}
