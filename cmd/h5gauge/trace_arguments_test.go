package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

const (
	secret          = "s3cr3t"
	secretArguments = " --token=s3cr3t -ps3cr3t postgres://me:s3cr3t@db/x s3cr3t/../a.h5"
)

// withSecrets has a slow program, whose command has files and secrets among its arguments.
func withSecrets(t *testing.T) (w workplace, program string) {
	w = withSlowFiles(t)
	program = w.script("a.py", "d = h5py.File('a.h5')['d']\nfor i in range(20): d[:, i, i]\nopen('made.txt', 'w')")
	return w, "env KEY=s3cr3t " + program + " a.h5 --input=b.h5 made.txt" + secretArguments
}

func inFormats(name string, suffixes ...string) (flags string) {
	for _, suffix := range suffixes {
		flags += " --out " + name + "." + suffix
	}
	return flags
}

// requireSecret says of each file that matches the pattern whether it must hold the secret, or must not.
func (w workplace) requireSecret(pattern string, want bool) {
	w.Helper()
	files := w.glob(pattern)
	if len(files) == 0 {
		w.Fatalf("there is no %s", pattern)
	}
	for _, file := range files {
		content := w.read(file)
		if filepath.Ext(file) == ".h5" { // its datasets may be compressed
			content = append(content, w.run(0, "h5dump "+file).stdout.Bytes()...)
		}
		if got := bytes.Contains(content, []byte(secret)); got != want {
			w.Errorf("%s holds the secret: %v, want %v", filepath.Base(file), got, want)
		}
	}
}

func TestASavedTraceHasOnlyTheArgumentsThatNameFiles(t *testing.T) {
	w, program := withSecrets(t)
	s, _ := w.trace(0, inFormats("t", "html", "md", "csv", "cubex")+" -- "+program)
	w.requireSecret("t.*", false)
	if want := "env ARG /usr/bin/python3 a.py a.h5 --input=b.h5 made.txt ARG ARG ARG ARG"; s.Program != want {
		t.Errorf("the program is saved as %s, want %s", s.Program, want)
	}
	w.run(0, "h5gauge trace --no-save -- "+program).says("h5gauge tune", secretArguments)
	w.run(0, "h5gauge explain --trace t.h5 --no-save").says("ARG stands for")
	if o := w.run(0, "h5gauge trace --json --no-save -- "+program); strings.Contains(o.stderr.String(), secret) {
		t.Errorf("--json prints the secret:\n%s", &o.stderr)
	}
}

func TestKeptArgumentsPassOnlyToAResultThatKeepsThemToo(t *testing.T) {
	w, program := withSecrets(t)
	w.trace(0, "--keep-arguments"+inFormats("t", "html", "md", "cubex")+" -- "+program)
	w.requireSecret("t.*", true)
	w.run(0, "h5gauge explain --trace t.h5"+inFormats("explained", "h5", "json", "html", "md"))
	w.requireSecret("explained.*", false)
	w.run(0, "h5gauge tune --budget 2s --trace t.h5 --keep-arguments --out tuned.json")
	w.requireSecret("tuned.json", true)
}

func TestTuneShowsAProgramsArgumentsAndDoesNotSaveThem(t *testing.T) {
	w, program := withSecrets(t)
	o := w.run(0, "h5gauge tune --budget 3s --apply fast.h5"+inFormats("tuned", "h5", "json", "html", "md", "csv", "cubex")+
		" -- "+program)
	o.says("=fast.h5 -- " + program)
	w.requireSecret("tuned.*", false)
	w.requireSecret("fast.h5", false)
}

func TestAFilesNameIsSavedWithoutItsCredentials(t *testing.T) {
	w := withData(t)
	s, _ := w.trace(0, inFormats("t", "html", "md", "csv", "cubex")+" -- "+w.script("a.py", `import io
class Remote(io.FileIO):
    def __repr__(self): return '<Remote https://me:s3cr3t@store/data.nc?signature=s3cr3t>'
h5py.File(Remote('data.nc'))['d'][:, 1, 1]`))
	if d := s.requireReads(w, 1, seriesBytes); !strings.Contains(d.File, "store/data.nc") {
		t.Errorf("the file is saved as %s", d.File)
	}
	w.requireSecret("t.*", false)
}

func TestATraceOfAnEarlierReleaseOpensWholeAndIsConvertedWithoutItsArguments(t *testing.T) {
	w := newWorkplace(t)
	saved, err := filepath.Abs("testdata/arguments/trace.h5.gz")
	w.must(err)
	w.run(0, "gunzip <"+saved+" >old.h5")
	s := decode[traceSummary](w, w.run(0, "h5gauge report old.h5 --json").stdout.Bytes())
	s.requireReads(w, 1, seriesBytes)
	if !strings.HasSuffix(s.Program, " --token=s3cr3t") {
		t.Errorf("the program is read as %s", s.Program)
	}
	w.run(0, "h5gauge report old.h5"+inFormats("shared", "h5", "json", "html", "md", "cubex"))
	w.requireSecret("shared.*", false)
	w.run(0, "h5gauge report old.h5 --keep-arguments --out whole.json")
	w.requireSecret("whole.json", true)
}
