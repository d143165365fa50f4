package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/h5gauge/h5gauge/internal/record"
)

var commands = Commands{
	"run":  {"shape": Text, "chunk": List, "no-sync": Toggle, "dir": Text, "repeat": Text},
	"meta": {"count": Text, "dir": Text},
}

func jobsOf(t *testing.T, text string, overrides map[string]string) []Job {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := file.Jobs(commands, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func TestEverySpellingGivesTheSameFlags(t *testing.T) {
	const clean = "[[job]]\nshape = \"8,8\"\nchunk = [\"2,2\"]\nno-sync = true\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, wide,
		"[[Job]]\r\nShape = [8, 8]\r\n--chunk = [2, 2]\r\nNO_SYNC = 'Yes'\r\ncommand = ' RUN'",
		"defaults.no-sync = true\ndefaults.count = 5\n[[job]]\nshape = ['8', '8']\nchunk = [[2, 2]]",
	} {
		if got := jobsOf(t, text, nil)[0].Words()[1:]; !slices.Equal(got, []string{"--shape=8,8", "--chunk=2,2", "--no-sync"}) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAJobOutranksTheCommandLineAndThatTheDefaults(t *testing.T) {
	jobs := jobsOf(t, "[defaults]\ndir = 'd'\nrepeat = 3\n[[job]]\ndir = 'own'\n[[job]]\ncommand = 'meta'", map[string]string{"dir": "given"})
	if got := slices.Concat(jobs[0].Words()[1:], jobs[1].Words()[1:]); !slices.Equal(got, []string{"--dir=own", "--repeat=3", "--dir=given"}) {
		t.Errorf("got %q", got)
	}
}

func TestATextThatWouldBeCostlyIsRefusedAtItsLine(t *testing.T) {
	dotted := strings.Repeat("a.", 2000) + "a"
	for text, want := range map[string]string{
		dotted + " = 1":                       "line 2: a key is too long",
		"x = [{" + dotted + " = 1}]":          "line 2: a key is too long",
		"[" + strings.Repeat("a", 2000) + "]": "line 2: a key is too long",
		strings.Repeat("[[job]]\n", maxKeys):  "line 25001: too many keys",
		"x = [[[[[[[[[1]]]]]]]]]":             "line 2: values are nested too deeply",
	} {
		if _, err := Parse("s.toml", []byte("[[job]]\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %.80v, want %q", text, err, want)
		}
	}
}

func TestDefaultsCountInEveryJob(t *testing.T) {
	file, err := Parse("s.toml", []byte("defaults.dir = '"+strings.Repeat("d", 300_000)+"'\n"+strings.Repeat("[[job]]\n", 9)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := file.Jobs(commands, nil); err == nil || !strings.Contains(err.Error(), "line 5: with the defaults") {
		t.Errorf("got %v", err)
	}
}

// reading is a case that reads 1 MiB in 100 transfers, at each of the rates.
func reading(rates ...float64) record.Case {
	phase := record.Phase{Op: record.Read}
	for repeat, rate := range rates {
		phase.Observations = append(phase.Observations, record.Observation{Repeat: repeat, Seconds: 1 / rate, Bytes: 1 << 20, Transfers: 100})
		phase.Tallies = append(phase.Tallies, record.Tally{Repeat: repeat, P99: 1 / rate})
	}
	return record.Case{Backend: "posix", Status: record.OK, Workers: 1, Baseline: -1, Phases: []record.Phase{phase}}
}

func TestTheIntervalOfEveryCaseDecides(t *testing.T) {
	fast, slow := reading(90, 100, 100, 100, 100, 110), reading(40, 50, 50, 50, 50, 60)
	skipped, failed := reading(), reading()
	skipped.Status, failed.Status = record.Skipped, record.Failed
	for _, c := range []struct {
		text, want string
		cases      []record.Case
	}{
		{"read.mib_per_s >= 89", record.Pass, []record.Case{fast}},
		{"read.mib_per_s >= 95 MiB/s", record.Unknown, []record.Case{fast}}, // though the median meets it
		{"read.mib_per_s >= 105", record.Unknown, []record.Case{fast}},      // though it does not
		{"read.mib_per_s >= 111", record.Fail, []record.Case{fast}},
		{" Read.IOPS≥8,000 ", record.Pass, []record.Case{fast}},
		{"read.iops >= 8000", record.Fail, []record.Case{fast, slow}},
		{"read.p99 <= 12ms", record.Pass, []record.Case{fast}},
		{"read.p99 < 10.5 ms", record.Unknown, []record.Case{fast}},
		{"read.p99 <= 9ms", record.Fail, []record.Case{fast}},
		{"read.iops > 1", record.Unknown, []record.Case{reading(100, 100, 100)}},
		{"read.iops > 1", record.Unknown, []record.Case{fast, skipped}},
		{"read.iops > 1", record.Fail, []record.Case{fast, failed}},
		{"write.iops > 1", record.Unknown, []record.Case{fast}},
		{"read.vs_posix > 10%", record.Unknown, []record.Case{fast}},
	} {
		job := jobsOf(t, "[[job]]\nrequire = '"+c.text+"'", nil)[0]
		if got := job.judge(&record.Record{Cases: c.cases}, record.Pass, ""); got.Status != c.want {
			t.Errorf("%q: want %s, got %+v", c.text, c.want, got)
		}
	}
}
