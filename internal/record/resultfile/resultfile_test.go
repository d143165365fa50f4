package resultfile

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

var sections = map[string]record.Section{
	"run": &record.Run{}, "explain": &record.Explanation{}, "tune": &record.Tuning{},
	"beff": &record.Beff{}, "h5perf": &record.H5perf{}, "trace": &record.Trace{},
	"meta": &record.Meta{}, "suite": &record.Suite{}, "report": &record.Overview{},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func save(t *testing.T, rec *record.Record) string {
	t.Helper()
	image, err := Encode(rec)
	must(t, err)
	path := filepath.Join(t.TempDir(), "result.h5")
	must(t, os.WriteFile(path, image, 0o666))
	return path
}

func contentsOf(t *testing.T, path string) *contents {
	t.Helper()
	c, err := read(path)
	must(t, err)
	return c
}

// fillAll gives every field a value of its own, and every list two elements.
func fillAll(v reflect.Value, next *int64) {
	*next++
	if v.Type() == pipelineType {
		v.Set(reflect.ValueOf(storage.Pipeline{{ID: 40000, Params: []uint32{uint32(*next)}}}))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fillAll(v.Field(i), next)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fillAll(v.Index(0), next)
		fillAll(v.Index(1), next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"a": fmt.Sprint(*next), "b": ""}))
	case reflect.String:
		v.SetString(fmt.Sprint("é ", *next))
	case reflect.Float64:
		v.SetFloat(float64(*next) / 3)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(*next)
	}
}

// The values make no valid record, so this goes round decode.
func TestEveryFieldComesBack(t *testing.T) {
	for command, blank := range sections {
		var want record.Record
		var next int64
		section := reflect.New(reflect.TypeOf(blank).Elem())
		fillAll(reflect.ValueOf(&want).Elem(), &next)
		fillAll(section.Elem(), &next)
		want.Command = command
		want.Parts = nil // each is a record of its own
		want.Section = section.Interface().(record.Section)

		c := contentsOf(t, save(t, &want))
		schema, err := SchemaOf(command, blank)
		must(t, err)
		var got head
		section = reflect.New(section.Elem().Type())
		got.Section = section.Interface().(record.Section)
		must(t, c.fill(schema.Head, singleRow(reflect.ValueOf(&got).Elem())))
		must(t, c.fill(schema.Section, singleRow(section.Elem())))
		if diff := cmp.Diff(head{want, 0}, got); diff != "" || c.leftOver() != "" {
			t.Errorf("%s leaves %q, and differs:\n%s", command, c.leftOver(), diff)
		}
	}
}

type valid struct{}

func (valid) Validate(*record.Record) error { return nil }

// An early and a late section are what two releases know of one command.
type (
	early struct {
		valid
		Steps []earlyStep `json:"steps"`
	}
	earlyStep struct {
		Name string `json:"name"`
	}
	late struct {
		valid
		Passes int `json:"passes" default:"1"`
		Cache  struct {
			Preemption float64 `json:"preemption" default:"0.75"`
		} `json:"cache"`
		Steps []lateStep `json:"steps"`
	}
	lateStep struct {
		Name    string         `json:"name"`
		Seconds float64        `json:"seconds"`
		Chunk   record.Extents `json:"chunk" default:"4,4"`
		Marks   []int64        `json:"marks"`
	}
)

func toy(section record.Section) *record.Record {
	return &record.Record{Command: "toy", Complete: true, Section: section}
}

func knowing(section record.Section) map[string]record.Section {
	return map[string]record.Section{"toy": section}
}

func TestAnOlderFileLacksAddedFields(t *testing.T) {
	blank := &late{}
	got, err := Load(save(t, toy(&early{Steps: []earlyStep{{"a"}}})), knowing(blank))
	must(t, err)
	want := &late{Passes: 1, Steps: []lateStep{{Name: "a", Chunk: record.Extents{4, 4}}}}
	want.Cache.Preemption = 0.75
	if !reflect.DeepEqual(got, toy(want)) || blank.Passes != 0 {
		t.Errorf("got %+v with %+v; the blank is %+v", got, got.Section, blank)
	}
}

func TestAnOlderFileLacksAnAddedSectionOrAttribute(t *testing.T) {
	c := contentsOf(t, save(t, toy(nil)))
	if c.take(attributes, "method/seed") == nil {
		t.Fatal("the file has no seed")
	}
	got, err := decode(c, knowing(&early{}))
	must(t, err)
	if !reflect.DeepEqual(got, toy(&early{})) {
		t.Errorf("got %+v with %+v", got, got.Section)
	}
}

func TestAStoredZeroIsNotTheDefault(t *testing.T) {
	want := toy(&late{Steps: []lateStep{{Name: "a"}, {Name: "b", Marks: []int64{7}}}})
	got, err := decode(contentsOf(t, save(t, want)), knowing(&late{}))
	must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got.Section)
	}
}

func TestANewerFilesFieldsAreNamed(t *testing.T) {
	path := save(t, toy(&late{Steps: []lateStep{{Name: "a", Marks: []int64{7}}}}))
	got, err := decode(contentsOf(t, path), knowing(&early{}))
	must(t, err)
	const unknown = "(/cache/preemption, /marks/parent, /marks/value, /steps/chunk, /steps/seconds, /toy/passes)"
	if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], unknown) || len(record.SectionOf[early](got).Steps) != 1 {
		t.Errorf("got %+v with %+v", got, got.Section)
	}
	_, err = decode(contentsOf(t, path), sections)
	requireError(t, err, `"toy", which this h5gauge does not have; upgrade`)
}

func TestImpossibleContentsAreRefused(t *testing.T) {
	path := save(t, toy(&late{Steps: []lateStep{{Marks: []int64{1}}, {Marks: []int64{2}}}}))
	for _, test := range []struct {
		want   string
		change func(*contents)
	}{
		{"refers to rows", func(c *contents) { c.put("marks", "parent", []int64{0, 2}) }},
		{"out of order", func(c *contents) { c.put("marks", "parent", []int64{1, 0}) }},
		{"refers to rows", func(c *contents) { c.take("marks", "parent") }},
		{"refers to rows", func(c *contents) { delete(c.Tables, "steps") }},
		{"not a possible value", func(c *contents) { c.put("steps", "seconds", []float64{1, math.NaN()}) }},
		{"should be float64", func(c *contents) { c.put("steps", "seconds", []string{"1", "2"}) }},
		{"/steps/chunk", func(c *contents) { c.put("steps", "chunk", []string{"4", "four"}) }},
		{"too long", func(c *contents) { c.put("steps", "chunk", []string{"4", strings.Repeat("1,", 3000)}) }},
		{"should have one", func(c *contents) { c.put("toy", "passes", []int64{1, 2}) }},
		{"more than the file holds", func(c *contents) { c.FileBytes = 5 }},
		{"no command", func(c *contents) { c.take(attributes, "command") }},
		{"case 0", func(c *contents) { c.put("cases", "backend", []string{"posix"}) }},
	} {
		c := contentsOf(t, path)
		test.change(c)
		_, err := decode(c, knowing(&late{}))
		requireError(t, err, "damaged")
		requireError(t, err, test.want)
	}
}

// listing writes a file with one column of one row, /notes/value, whatever its list says.
func listing(t *testing.T, notes int64, items ...item) string {
	path := filepath.Join(t.TempDir(), "result.h5")
	file, err := h5.Open(path, h5.Create, h5.Access{})
	must(t, err)
	w := &writer{file: file, written: items}
	setAttribute(w, "/", creatorAttribute, creator)
	setAttribute(w, "/", formatAttribute, int64(record.Format))
	setAttribute(w, "/", "rows_notes", notes)
	w.createGroup("notes")
	writeColumn(w, "notes", Column{Name: "value"}, []string{"a"})
	w.list()
	must(t, w.err)
	must(t, file.Close())
	return path
}

func TestAFileMustHoldWhatItLists(t *testing.T) {
	value := item{"notes", "value", text}
	contentsOf(t, listing(t, 1, value))
	for want, path := range map[string]string{
		"/notes/lost":              listing(t, 1, value, item{"notes", "lost", text}),
		"method/seed":              listing(t, 1, value, item{attributes, "method/seed", integer}),
		"rows_hosts":               listing(t, 1, value, item{"hosts", "value", text}),
		"lost its rows":            listing(t, 0, value),
		"its table has 2":          listing(t, 2, value),
		"more than the file holds": listing(t, 1<<50, value),
		"listed twice":             listing(t, 1, value, value),
		"no known type":            listing(t, 1, item{"notes", "value", "complex"}),
	} {
		_, err := read(path)
		requireError(t, err, "damaged")
		requireError(t, err, want)
	}
}

func TestFieldsThatCannotBeStoredAreNamed(t *testing.T) {
	for want, section := range map[string]record.Section{
		"field Count is a uint64": &struct {
			valid
			Count uint64
		}{},
		"/cases is used twice": &struct {
			valid
			Cases []string `json:"cases"`
		}{},
		"the default of field Count": &struct {
			valid
			Count int `default:"many"`
		}{},
		"pointer to a struct": valid{},
	} {
		_, err := Encode(toy(section))
		requireError(t, err, want)
	}
}
