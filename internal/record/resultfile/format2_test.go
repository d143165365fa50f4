package resultfile

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func format2Contents(t *testing.T, name string) *contents {
	file, err := os.Open("../../../cmd/h5gauge/testdata/format2/" + name + ".h5.gz")
	must(t, err)
	defer file.Close() //nolint:errcheck // read-only
	unzipped, err := gzip.NewReader(file)
	must(t, err)
	image, err := io.ReadAll(unzipped)
	must(t, err)
	path := filepath.Join(t.TempDir(), "result.h5")
	must(t, os.WriteFile(path, image, 0o666))
	return contentsOf(t, path)
}

func TestFormat2SaysThatItsArgumentsWereSavedUnasked(t *testing.T) {
	for _, test := range []struct{ fixture, saved, want string }{
		{"trace", "", record.UnaskedArguments},
		{"explain-trace", "", record.UnaskedArguments},
		{"tune-trace", "", record.UnaskedArguments},
		{"tune-filters", "", ""},
		{"trace", record.FileArguments, record.FileArguments},
	} {
		c := format2Contents(t, test.fixture)
		if test.saved != "" {
			c.put(attributes, "arguments", []string{test.saved})
		}
		rec, err := decode(c, sections)
		must(t, err)
		for _, part := range rec.WithParts() {
			if part.Arguments != test.want {
				t.Errorf("%+v: got %q", test, part.Arguments)
			}
		}
	}
}

func TestAdviceWithoutALibraryIsForHDF5(t *testing.T) {
	rec, err := decode(format1Contents(t, "tune"), sections)
	must(t, err)
	s := rec.Tuning().Subject
	if s.Library != "hdf5" || s.LibraryVersions != rec.Environment.HDF5 || s.TypeName != "float32" {
		t.Errorf("the subject is %+v", s)
	}
	if !rec.Candidate(record.Current).DefaultCache || rec.Candidate(record.Rechunk).DefaultCache {
		t.Errorf("the candidates are %+v", rec.Tuning().Candidates)
	}
}

func TestAdviceNeverRepeatsAFilesStoredFilterValues(t *testing.T) {
	for stored, want := range map[string]string{
		"shuffle,gzip:1":           "shuffle,gzip:1",
		"scaleoffset:0:2:4096:1:4": "shuffle,gzip:4", // lossy
		"bitshuffle:0:3:2:0:2":     "bitshuffle:codec=lz4",
		"12345:1:2":                "", // unknown, so there is no advice
	} {
		c := format2Contents(t, "tune")
		c.put("subject", "filters", []string{stored})
		c.put("candidates", "filters", slices.Repeat([]string{stored}, c.Tables["candidates"].rows()))
		rec, err := decode(c, sections)
		must(t, err)
		got := ""
		if advice := rec.Candidate(record.Rechunk); advice != nil {
			got = advice.Filters.String()
		}
		warned := strings.Contains(strings.Join(rec.Warnings, " "), "cannot be written")
		if got != want || warned != (want == "") || rec.Candidate(record.Current).Filters.String() == "shuffle,gzip:4" {
			t.Errorf("%s becomes %q, with the warnings %q", stored, got, rec.Warnings)
		}
	}
}
