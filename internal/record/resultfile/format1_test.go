package resultfile

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/internal/record"
)

func format1Contents(t *testing.T, name string) *contents {
	return contentsOf(t, "../../../cmd/h5gauge/testdata/format1/"+name+".h5")
}

// withSettings returns a fixture's contents as if its command had been given other settings.
func withSettings(t *testing.T, name string, changes map[string]string) *contents {
	c := format1Contents(t, name)
	settings := c.takeSettings("settings")
	maps.Copy(settings, changes)
	var names, values []string
	for name, value := range settings {
		names = append(names, name)
		values = append(values, value)
	}
	c.put("settings", "name", names)
	c.put("settings", "value", values)
	return c
}

func TestEveryEarlierFormatHasAStep(t *testing.T) {
	for format := 1; format < record.Format; format++ {
		if migrations[format] == nil {
			t.Errorf("no step leads on from format %d", format)
		}
	}
}

func TestFormat1KeepsItsSettingsAndGainsLibraries(t *testing.T) {
	limits := record.Limits{BudgetSeconds: 60.5, CacheBytes: 3 << 20, ScratchBytes: 123456789, Growth: 0.25}
	for name, test := range map[string]struct {
		changes map[string]string
		kept    func(*record.Record) bool
		note    string
		hdf5    []string // the back ends that go through the library
	}{
		"run": {
			map[string]string{"breakdown": "true", "sync": "false", "page-cache": "warm", "repeat": "7"},
			func(r *record.Record) bool {
				return r.Method == record.Method{PageCache: "warm", Repeats: 7, Seed: 1, Verify: true}
			},
			"--breakdown.", []string{"core", "sec2"},
		},
		"mpi": {
			map[string]string{"decompose": "cyclic"},
			func(r *record.Record) bool { return record.SectionOf[record.Run](r).Decompose == "cyclic" },
			"", []string{"mpio", "mpio-collective"},
		},
		"explain": {
			map[string]string{"seed": "9223372036854775807", "file": "a", "dataset": "b"},
			func(r *record.Record) bool {
				return r.Method.Seed == math.MaxInt64 && r.Input == record.Input{File: "a", Dataset: "b"}
			},
			"", []string{"sec2"},
		},
		"tune": {
			map[string]string{
				"emit": "c,h5py", "budget": "1m0.5s", "max-growth": "25%", "max-scratch": "123456789", "max-cache": "3M",
			},
			func(r *record.Record) bool { return r.Tuning().Limits == limits },
			"--emit=c,h5py.", []string{"sec2"},
		},
		"h5perf": {
			map[string]string{"HDF5_PREFIX": "", "debug-times": "true", "debug-level": "3"},
			func(r *record.Record) bool {
				h := record.SectionOf[record.H5perf](r)
				return h.PrefixSet && h.DebugTimes && h.DebugLevel == 3
			},
			"", []string{"sec2"},
		},
		"beff": {
			map[string]string{"budget": "2m", "max-scratch": "1K"},
			func(r *record.Record) bool { return r.Beff().BudgetSeconds == 120 && r.Beff().ScratchBytes == 1024 },
			"", []string{"sec2"},
		},
		"network": {
			map[string]string{"acyclic": "true", "full": "true"},
			func(r *record.Record) bool { return r.Beff().Acyclic },
			"--full.", nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			rec, err := decode(withSettings(t, name, test.changes), sections)
			must(t, err)
			_, note, _ := strings.Cut(strings.Join(rec.Notes, " "), "first printed with ")
			if !test.kept(rec) || note != test.note {
				t.Errorf("got %+v and %+v, with the notes %q", rec.Method, rec.Section, rec.Notes)
			}
			hdf5 := map[string]bool{}
			for _, c := range rec.Cases {
				if c.HDF5() {
					hdf5[c.Backend] = true
				}
			}
			if got := slices.Sorted(maps.Keys(hdf5)); !slices.Equal(got, test.hdf5) {
				t.Errorf("%v go through the library", got)
			}
			again, err := decode(contentsOf(t, save(t, rec)), sections)
			must(t, err)
			if diff := cmp.Diff(rec, again); diff != "" {
				t.Errorf("saved again, it differs:\n%s", diff)
			}
		})
	}
}

func TestImpossibleFormat1IsRefused(t *testing.T) {
	renamed := func(name, command string) *contents {
		c := format1Contents(t, name)
		c.put(attributes, "command", []string{command})
		return c
	}
	orphans := format1Contents(t, "network")
	orphans.put("beff_methods", "parent", []int64{0, 0, 1})
	for want, c := range map[string]*contents{
		"the setting repeat":           withSettings(t, "run", map[string]string{"repeat": "often"}),
		"one effective bandwidth":      renamed("run", "beff"),
		"one dataset":                  renamed("run", "tune"),
		"cannot have /candidates/":     renamed("tune", "explain"),
		"/beff_methods refers to rows": orphans,
	} {
		_, err := decode(c, sections)
		requireError(t, err, "damaged")
		requireError(t, err, want)
	}
}
