package traced

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/record"
)

func numbered(format string, from, to, step int) (names []string) {
	for i := from; i <= to; i += step {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

func TestAShellExpandsTheJoinCommandToJustTheFiles(t *testing.T) {
	for _, c := range []struct {
		files, others []string
		globs         int
	}{
		{numbered("d/t%03d.nc", 0, 299, 1), []string{"d/u001.nc", "d/.t001.nc"}, 1},
		{numbered("%d.nc", 1990, 2001, 1), []string{"1989.nc", "2002.nc"}, 3},
		{numbered("scan_%d.h5", 1, 101, 1), nil, 3},
		{[]string{"2000/a1.nc", "2000/a2.nc", "2001/a1.nc"}, []string{"2000/b1.nc"}, 1},
		{[]string{"a.nc", "d/a.nc", "d/b.nc"}, nil, 2},
		{[]string{"-a.nc", ".b.nc", "c.nc"}, nil, 3},
		{[]string{"-a.nc", "b.nc"}, []string{"._b.nc"}, 1},
		{numbered("a b'$(x)*[1]?\\\n\x1b\xff~é%d.nc", 1, 3, 1), []string{"a b'$(x)z[1]?\\\n\x1b\xff~é1.nc"}, 1},
		{[]string{"è.nc", "é.nc"}, []string{"ê.nc"}, 2},
		{numbered("%02d.nc", 0, 98, 2), numbered("%02d.nc", 1, 99, 2), 0},
	} {
		t.Chdir(t.TempDir())
		for _, name := range slices.Concat(c.files, c.others) {
			_ = os.MkdirAll(filepath.Dir(name), 0o777)
			if err := os.WriteFile(name, nil, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		join := record.Join{Files: c.files, Patterns: globsFor(c.files), Output: "out"}
		if len(join.Patterns) != c.globs {
			t.Errorf("%q and the rest get %q", c.files[0], join.Patterns)
		}
		if c.globs == 0 {
			continue
		}
		command := emit.JoinCommand(&join)
		out, err := exec.Command("sh", "-c", `h5gauge() { printf '%s\0' "$@"; }; `+command).Output()
		got := strings.Split(strings.ReplaceAll(string(out), "\x00./", "\x00"), "\x00")
		if err != nil || strings.Contains(string(out), "\x00-") || !slices.Equal(got, slices.Concat([]string{"rechunk"}, c.files, []string{"out", ""})) {
			t.Errorf("%s gives %q, %v", command, out, err)
		}
	}
}
