package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

const everyFormat = " --out new.h5 --out new.json --out new.csv --out new.md --out new.cubex --out new.html"

// fixture returns the path of a result that a release saved.
func fixture(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", "format1", name))
	return path
}

func TestReportRepeatsTheCommand(t *testing.T) {
	for line, printing := range map[string]string{
		"run --shape 40,50 --transfer 1,: --transfer 10,: --chunk none --chunk 5,5 --backend all --repeat 2 --keep": " --breakdown",
		"run --shape 16K --workers 1 --workers 2 --backend posix --transfer 100":                                    "",
		"explain --shape 90,90 --chunk 90,9 --filter gzip --read 1,: --write :,9 --measure --repeat 1":              "",
		"explain --shape 90,90": "",
		"tune --shape 200,300 --chunk 200,1 --read 1,: --budget 2s": " --emit c",
		"h5perf -D r,t -c 10,10":                                    "",
	} {
		t.Run(line, func(t *testing.T) {
			w := newWorkplace(t)
			first := w.run(0, "h5gauge "+line+printing+" --out first.h5 --out first.json")
			again := w.run(0, "h5gauge report first.h5"+printing+everyFormat)
			if first.stdout.String() != again.stdout.String() || first.stdout.Len() == 0 {
				t.Errorf("the command printed\n%s\nand report\n%s", &first.stdout, &again.stdout)
			}
			want := w.read("first.json")
			printed := w.run(0, "h5gauge report --json new.h5"+printing).stdout.Bytes()
			if !bytes.Equal(w.read("new.json"), want) || !bytes.Equal(printed, want) {
				t.Error("JSON from the saved record differs from the command's")
			}
		})
	}
}

// keepsPaths is a script that requires each dataset and attribute of a file in new.h5, but for
// what the manual lists as gone.
const keepsPaths = `old, new = h5py.File(%q), h5py.File('new.h5')
def same(name, item):
    if name.startswith('settings') or name.startswith('beff_') and name.endswith('/parent'):
        return
    for key, value in item.attrs.items():
        if key not in ('description', 'format_version', 'rows_settings') and not (key.startswith('rows_') and value == 0):
            assert new[name].attrs[key] == value, (name, key)
    assert isinstance(item, h5py.Group) or (new[name][:] == item[:]).all(), name
same('/', old)
old.visititems(same)`

func TestSavedResultsKeepOpening(t *testing.T) {
	for name, says := range map[string]string{
		"run": "against POSIX", "mpi": "every transfer was collective", "explain": "loads of a whole chunk", "tune": "With a rewrite",
		"h5perf": "Read Open-Close (2 iteration(s))", "beff": "storage on", "network": "network on",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			saved := fixture(name + ".h5")
			w.run(0, "h5gauge report --full --breakdown "+saved)
			w.run(0, "h5gauge report "+saved+everyFormat).says(says)
			w.python(fmt.Sprintf(keepsPaths, saved))
			w.run(0, "h5gauge compare new.h5 "+saved+" --fail-slower 1%").says("+0.0%")

			released := w.releasedJSON(fixture(name + ".json.gz"))
			w.requireJSON("", decode[any](w, w.read("new.json")), released)
			w.requireJSON("", decode[any](w, w.run(0, "h5gauge report --json new.h5").stdout.Bytes()), released)
		})
	}
}

// Each fixture is beside the JSON of the program that saved it. They stay as they are when fields are added.
func TestFormat2ResultsKeepOpening(t *testing.T) {
	folder, _ := filepath.Abs(filepath.Join("testdata", "format2"))
	for _, name := range []string{
		"run", "run-cases", "run-like", "run-mix", "meta", "beff", "network", "h5perf", "h5perf-chunked",
		"explain", "explain-predicted", "explain-measured", "explain-trace", "tune", "tune-filters", "tune-trace",
		"trace", "suite", "report",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			saved := filepath.Join(folder, name)
			w.must(os.WriteFile(filepath.Join(w.dir, "r.h5"), w.unzip(saved+".h5.gz"), 0o666))
			formats := everyFormat
			if name == "report" {
				formats = strings.Replace(formats, " --out new.cubex", "", 1)
			}
			w.run(0, "h5gauge report r.h5 --keep-arguments"+formats)
			w.requireJSON("", decode[any](w, w.read("new.json")), w.releasedJSON(saved+".json.gz"))
			if again := w.run(0, "h5gauge report --json new.h5").stdout.Bytes(); !bytes.Equal(again, w.read("new.json")) {
				t.Error("the result changes when it is saved in today's format")
			}
		})
	}
}

func TestArgumentsThatWereSavedUnaskedDoNotPassIntoANewFile(t *testing.T) {
	folder, _ := filepath.Abs(filepath.Join("testdata", "format2"))
	for _, name := range []string{"trace", "explain-trace", "tune-trace"} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.must(os.WriteFile(filepath.Join(w.dir, "old.h5"), w.unzip(filepath.Join(folder, name+".h5.gz")), 0o666))
			w.run(0, "h5gauge report old.h5 --keep-arguments --out kept.h5")
			w.requireSecret("kept.h5", true)
			for _, saved := range []string{"old.h5", "kept.h5"} {
				w.run(0, "h5gauge report "+saved+everyFormat)
				w.requireSecret("new.*", false)
			}
		})
	}
}

func (w workplace) unzip(path string) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(w.read(path)))
	w.must(err)
	content, err := io.ReadAll(unzipped)
	w.must(err)
	return content
}

// releasedJSON returns what the release that saved a fixture printed for it with report --json.
func (w workplace) releasedJSON(path string) map[string]any {
	return decode[map[string]any](w, w.unzip(path))
}

// requireJSON requires each key and value of want in got, whose objects may have more keys.
// A key that repeated another is required under that other. A ratio to POSIX
// is an estimate from the observations, and so only keeps its types.
func (w workplace) requireJSON(at string, got, want any) {
	if strings.Contains(at, ".vs_posix.") && reflect.TypeOf(got) == reflect.TypeOf(want) {
		return
	}
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		if !ok {
			w.Fatalf("%s is %v, want an object", at, got)
		}
		for key := range want {
			if key == "format" && want["command"] != nil {
				continue
			}
			if key == "settings" && want["command"] != nil {
				w.requireSettings(at, object, want[key].(map[string]any))
				continue
			}
			if key == "transfers" && object["operations"] != nil {
				w.requireJSON(at+".operations", object["operations"], want[key])
				continue
			}
			if _, ok := object[key]; !ok {
				w.Fatalf("%s.%s is missing", at, key)
			}
			w.requireJSON(at+"."+key, object[key], want[key])
		}
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			w.Fatalf("%s is %v, want a list of %d", at, got, len(want))
		}
		for i := range want {
			w.requireJSON(fmt.Sprintf("%s[%d]", at, i), list[i], want[i])
		}
	case float64: // processors differ in the last digits of logarithms and fused operations
		if number, ok := got.(float64); !ok || math.Abs(number-want) > 1e-12*math.Abs(want) {
			w.Fatalf("%s is %v, want %v", at, got, want)
		}
	default:
		if got != want {
			w.Fatalf("%s is %v, want %v", at, got, want)
		}
	}
}

// typedSettings gives, for each name in the "settings" of earlier releases, the paths at which a command may have it now.
var typedSettings = map[string]string{
	"page-cache": "method.page_cache", "repeat": "method.repeat", "seed": "method.seed", "sync": "method.sync",
	"verify": "method.verify", "duration": "method.duration_seconds", "margin": "method.margin",
	"file": "input.file", "dataset": "input.dataset", "decompose": "decompose", "count": "count", "size": "item_bytes",
	"budget": "limits.budget_seconds beff.budget_seconds", "max-cache": "limits.max_cache_bytes",
	"max-scratch": "limits.max_scratch_bytes beff.max_scratch_bytes", "max-growth": "limits.max_growth",
	"loop": "beff.loop", "acyclic": "beff.acyclic", "buffer": "buffer", "order": "order", "HDF5_PREFIX": "prefix",
	"debug-raw": "debug_raw", "debug-times": "debug_times", "debug-level": "debug_level",
	"posix-file": "posix_file", "hdf5-file": "hdf5_file",
}

// requireSettings requires each setting, which was text, in a typed field of the result.
func (w workplace) requireSettings(at string, result, settings map[string]any) {
	for name, text := range settings {
		var got any
		for path := range strings.FieldsSeq(typedSettings[name]) {
			if group, key, nested := strings.Cut(path, "."); !nested {
				got = result[path]
			} else if fields, ok := result[group].(map[string]any); ok {
				got = fields[key]
			}
		}
		if !slices.Contains(spellings(got), text.(string)) {
			w.Errorf("%s: the setting %s was %q, and is now %v", at, name, text, got)
		}
	}
}

// spellings returns the texts that a flag could have had to give a JSON value.
func spellings(value any) []string {
	switch v := value.(type) {
	case float64:
		return []string{
			fmt.Sprint(v), units.Size(int64(v)), fmt.Sprint(100*v, "%"), time.Duration(v * float64(time.Second)).String(),
		}
	case []any:
		return []string{strings.ReplaceAll(strings.Trim(fmt.Sprint(v), "[]"), " ", ",")}
	}
	return []string{fmt.Sprint(value)}
}

func TestCSVHasARowForEachObservation(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "h5gauge run --shape 64,64 --transfer 8,: --backend posix,sec2 --workers 2 --repeat 3 --out r.csv")
	rows, err := csv.NewReader(bytes.NewReader(w.read("r.csv"))).ReadAll()
	w.must(err)
	last := func(column string) string { return rows[len(rows)-1][slices.Index(rows[0], column)] }
	if len(rows) != 1+2*2*3*2 || last("bytes") != "8192" || last("shape") != "64x64" {
		t.Errorf("the rows are %q", rows)
	}
}

const hostile = `=1+2 "é'<script>alert(1)</script>|*a*&`

// withHostileText copies a fixture to r.h5, with hostile text in place of its names.
func (w workplace) withHostileText(name string) {
	w.python(fmt.Sprintf(`import shutil
shutil.copy(%q, 'r.h5')
text = %q
with h5py.File('r.h5', 'r+') as f:
    f.attrs['command_line'] = f['environment'].attrs['host'] = f['environment'].attrs['dir'] = text
    for column in ('hosts/value', 'cases/label', 'subject/file', 'subject/dataset'):
        if column in f:
            values = np.array([(text + str(i // 6)).encode() for i in range(len(f[column]))])
            del f[column]
            f[column] = values.astype(h5py.string_dtype('utf-8', 60))`, fixture(name), hostile))
}

func TestTextStaysText(t *testing.T) {
	w := newWorkplace(t)
	w.withHostileText("run.h5")
	w.run(0, "h5gauge report r.h5"+everyFormat).says(hostile)
	rows, err := csv.NewReader(bytes.NewReader(w.read("new.csv"))).ReadAll()
	w.must(err)
	if rows[1][slices.Index(rows[0], "label")] != "'"+hostile+"0" || decode[summary](w, w.read("new.json")).Environment.Dir != hostile {
		t.Errorf("the first row is %q", rows[1])
	}
	prose, _, _ := strings.Cut(string(w.read("new.md")), "```")
	if strings.Contains(prose, "<script>") || !strings.Contains(prose, `\<script\>alert(1)\</script\>\|\*a\*\&`) {
		t.Errorf("the Markdown is\n%s", prose)
	}
	w.run(0, "tar xf new.cubex anchor.xml")
	w.python(`import xml.etree.ElementTree as tree
assert '<script>' in tree.parse('anchor.xml').find('.//systemtreenode/name').text`)
}

// inEachFormat runs a test on a copy of a fixture, whole.h5: as its release saved it, and as it is saved today.
func inEachFormat(t *testing.T, name string, test func(workplace)) {
	for format, line := range map[string]string{"format 1": "cp %s whole.h5", "today's": "h5gauge report %s --out whole.h5"} {
		t.Run(format, func(t *testing.T) {
			w := newWorkplace(t)
			w.run(0, fmt.Sprintf(line, fixture(name)))
			test(w)
		})
	}
}

const unusableResults = `
import shutil
open('short.h5', 'wb').write(open('whole.h5', 'rb').read()[:20000])
def changed(name):
    shutil.copy('whole.h5', name)
    return h5py.File(name, 'r+')
def replaced(name, column, **how):
    with changed(name) as f:
        del f[column]
        f.create_dataset(column, **how)
changed('newer.h5').attrs['format_version'] = 99
changed('zero.h5').attrs['format_version'] = 0
changed('rows.h5').attrs['rows_observations'] = 2**50
changed('parent.h5')['observations/parent'][-1] = 999
changed('nan.h5')['observations/seconds'][0] = np.nan
changed('workers.h5')['cases/workers'][0] = 5
changed('command.h5').attrs['command'] = 'beff'
del changed('column.h5')['cases/label']
del changed('table.h5')['latency']
del changed('attribute.h5')['environment'].attrs['cpu']
replaced('length.h5', 'observations/bytes', data=[1, 2])
replaced('huge.h5', 'cases/backend', shape=(2**40,), dtype='S100', chunks=(1,))`

func TestUnusableResultsAreRefused(t *testing.T) {
	inEachFormat(t, "run.h5", func(w workplace) {
		w.python(usersFile + unusableResults)
		for name, want := range map[string]string{
			"":              "missing",
			".":             "not a regular file",
			"none.h5":       "no such file",
			"old.nc":        "name the .h5 result",
			"'my: data.h5'": "not an h5gauge result",
			"short.h5":      "truncated",
			"newer.h5":      "format version 99",
			"zero.h5":       "below 1",
			"rows.h5":       "more than the file holds",
			"parent.h5":     "refers to rows",
			"nan.h5":        "not a possible value",
			"workers.h5":    "5 workers",
			"command.h5":    "damaged",
			"column.h5":     "cases/label",
			"table.h5":      "latency",
			"attribute.h5":  "environment/cpu",
			"length.h5":     "observations/bytes",
			"huge.h5":       "cases/backend",
		} {
			w.refuses("ulimit -d 1000000; h5gauge report --out new.json "+name, want)
		}
		w.refuses("h5gauge compare whole.h5 newer.h5", "newer.h5", "upgrade")
		w.refuses("h5gauge report whole.h5 --out whole.h5", "only ever read")
	})
}

func TestCompare(t *testing.T) {
	w := newWorkplace(t)
	w.python(fmt.Sprintf(`import shutil
with h5py.File(shutil.copy(%q, 'slow.h5'), 'r+') as f:
    f['observations/seconds'][:6] *= 100
    f['cases/chunk'][-1] = b'1,1'
    f['environment'].attrs['hdf5'] = '9.9.9'
with h5py.File(shutil.copy(%q, 'lmax.h5'), 'r+') as f:
    f['beff/lmax_bytes'][0] //= 2
with h5py.File(shutil.copy(%[2]q, 'slow-beff.h5'), 'r+') as f:
    f['observations/seconds'][:] *= 3`, fixture("run.h5"), fixture("beff.h5")))
	line := "h5gauge compare " + fixture("run.h5") + " slow.h5"
	w.run(0, line).fitsTheTerminal().
		says("slower", "-99.0%", "slower in 1 of 10 measurements", "9 are too noisy to tell",
			"Only in the old result", "Only in the new result", "-> 9.9.9")
	w.run(1, line+" --fail-slower '10 %'").says("1 measurement clearly slower")
	w.run(3, line+" --fail-slower 99.9% --json").says(`"clear": true`)
	w.run(3, "h5gauge compare --fail-slower 10% slow.h5 "+fixture("run.h5")).says("faster")
	w.run(3, "h5gauge compare --fail-slower 10% slow.h5 "+fixture("h5perf.h5")).says("no measurement in common")
	w.run(1, "h5gauge compare --fail-slower 10% "+fixture("beff.h5")+" slow-beff.h5").says("The worst is b_eff overall", "-66.7%")
	w.refuses("h5gauge compare lmax.h5 "+fixture("beff.h5"), "Lmax", "--max-size")
	w.refuses("h5gauge compare slow.h5 "+fixture("beff.h5"), "only with another")
	w.refuses(line+" --fail-slower 0.1", "10%")
}

// Damage is either refused or, where it hits text without a checksum or unused space, changes no figure.
func TestDamagedResults(t *testing.T) {
	inEachFormat(t, "h5perf.h5", func(w workplace) {
		r := rand.New(rand.NewPCG(1, 2))
		whole := w.read("whole.h5")
		want := w.run(0, "h5gauge report whole.h5 | grep Throughput").stdout.String()
		for trial := range 30 {
			damaged := slices.Clone(whole)
			for range 1 + trial%3*10 {
				damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			}
			w.must(os.WriteFile(filepath.Join(w.dir, "r.h5"), damaged, 0o666))
			got := w.run(0, "h5gauge report r.h5 >out && grep Throughput out || [ $? = 2 ]").stdout.String()
			if got != "" && got != want {
				w.Fatalf("trial %d prints\n%s", trial, got)
			}
		}
	})
}
