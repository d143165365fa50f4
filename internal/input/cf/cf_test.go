package cf

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

var nan = math.NaN()

func typeOf(name string) storage.Type {
	t, err := storage.ParseType(name)
	if err != nil {
		panic(err)
	}
	return t
}

func numbers(typeName string, values ...float64) Attribute {
	return Numbers(typeOf(typeName), values...)
}

type input struct {
	Variable
	data []byte
}

// in takes pairs of an attribute's name and its value, which is a string or an Attribute.
func in(values Attribute, pairs ...any) input {
	v := Variable{Type: values.Type, NetCDF: true, Attributes: map[string]Attribute{}}
	for pair := range slices.Chunk(pairs, 2) {
		a, ok := pair[1].(Attribute)
		if !ok {
			a = Attribute{Text: pair[1].(string)}
		}
		v.Attributes[pair[0].(string)] = a
	}
	return input{v, values.Data}
}

// join returns the type, the values and the changed attributes of the joined variable as text.
func join(unpack bool, inputs ...input) (string, error) {
	j := NewJoin(inputs[0].Variable, unpack)
	for _, each := range inputs {
		if err := j.Add(each.Variable); err != nil {
			return "", err
		}
		if err := j.Observe(each.Variable, each.data); err != nil {
			return "", err
		}
	}
	o, err := j.Output()
	if err != nil {
		return "", err
	}
	all := Attribute{Type: o.Type}
	for _, each := range inputs {
		c, err := o.Conversion(each.Variable)
		if err != nil {
			return "", err
		}
		data := each.data
		if c != nil {
			data = make([]byte, int64(len(data))/c.From.Size*c.To.Size)
			if err := c.Convert(data, each.data); err != nil {
				return "", err
			}
		}
		all.Data = append(all.Data, data...)
	}
	text := fmt.Sprintf("%s %s", o.Type, all)
	if len(o.Set)+len(o.Remove) > 0 {
		text += fmt.Sprintf(" set %v remove %v", o.Set, o.Remove)
	}
	return text, nil
}

func TestRebasingAgreesWithCftime(t *testing.T) {
	if exec.Command("/usr/bin/python3", "-c", "import cftime").Run() != nil {
		t.Skip("needs Python's cftime")
	}
	out, err := exec.Command("/usr/bin/python3", "testdata/times.py").Output()
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Calendar, From, To string
		Value, Want        float64
	}
	if err := json.Unmarshal(out, &cases); err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		got, err := join(false,
			in(numbers("i8"), "units", c.To, "calendar", c.Calendar),
			in(numbers("i4", c.Value), "units", c.From, "calendar", c.Calendar))
		if want := fmt.Sprintf("int64 %.0f", c.Want); got != want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestSpellingsOfDates(t *testing.T) {
	const refused = -1
	for text, want := range map[string]float64{
		"2000": 0, "2000-1": 0, "2000-1-1 0:0:0": 0, "2000-01-01 00:00:0.0": 0, "2000-01-01 00:00:00 0:00": 0,
		"2000-01-01 UTC": 0, "2000-01-01Z": 0, "2000-01-01 00:00:00 UTC+00:00": 0, "20000102": 86400,
		"2000-01-01 6": 21600, "2000-01-01T06Z": 21600, "2000-01-01_06:00:00": 21600, "20000101T060030Z": 21630,
		"2000-01-01T0600": 21600, "2000-1-1 0:0:42.5 -6:00": 21642.5, "2000-01-01 00:00 -6": 21600,
		"2000-01-01 06:00:00 +530": 1800, "2000-01-01 00:00:01.": 1,
		"2000-02-30": refused, "1582-10-10": refused, "0-1-1": refused, "2000-13-01": refused, "200001": refused,
		"2000-01-01 25:00": refused, "2000-01-01 00:00:00 EST": refused, "01/02/2000": refused, "2000 1": refused,
		"2000-01-01-06": refused, "2000-01-01-06:00:00": refused,
	} {
		got, err := join(false,
			in(numbers("f8"), "units", "seconds since 2000-01-01"), in(numbers("f8", 0), "units", "s  SINCE "+text+"\x00"))
		if (err != nil) != (want == refused) || err == nil && got != fmt.Sprint("float64 ", want) {
			t.Errorf("%s: got %q, %v; want %v", text, got, err, want)
		}
	}
}

func TestJoin(t *testing.T) {
	const day1, day2 = "days since 2000-01-01", "days since 2000-01-02"
	half, tenth := numbers("f4", 0.5), numbers("f4", 0.1)
	for _, c := range []struct {
		name   string
		unpack bool
		a, b   input
		want   string // the result, or a part of the error
	}{
		{"byte order", false, in(numbers("i2", 1)), in(numbers(">i2", -2)), "int16 1, -2"},
		{"units", false, in(numbers("f4"), "units", "K"), in(numbers("f4"), "units", "degC"), `is "K" in the first and "degC"`},
		{"flags", true, in(numbers("i1"), "flag_meanings", "a b"), in(numbers("i1"), "flag_meanings", "b a"), "flag_meanings"},
		{"calendars", false, in(numbers("f8"), "units", day1), in(numbers("f8"), "units", day1, "calendar", "noleap"),
			"calendar is standard in the first and noleap"},
		{"aliases", false, in(numbers("i4", 0), "units", day1), in(numbers("i4", 0), "units", day2, "calendar", "Gregorian"),
			"int32 0, 1"},
		{"equal months", false, in(numbers("i4", 0), "units", "months since 2000-1"), in(numbers("i4", 1), "units", "months since 2000-1"),
			"int32 0, 1"},
		{"months", false, in(numbers("i4"), "units", "months since 2000-1"), in(numbers("i4"), "units", "months since 2000-2"),
			"length of a month"},
		{"wider integer", false, in(numbers("i2", 0), "units", "seconds since 2000-01-01", "_FillValue", numbers("i2", -1)),
			in(numbers("i2", 0, -1), "units", day2, "_FillValue", numbers("i2", -1)),
			"int32 0, 86400, -1 set map[_FillValue:-1] remove []"},
		{"fraction", false, in(numbers("i4", 0), "units", day1), in(numbers("i4", 12), "units", "hours since 2000-01-01"),
			"float64 0, 0.5"},
		{"wider float", false, in(numbers("f4", 0), "units", "s since 1970-1-1"), in(numbers("f4", 1), "units", "s since 2000-1-1"),
			"float64 0, 9.46684801e+08"},
		{"an hour in days", false, in(numbers("f8", 0), "units", day1), in(numbers("f8", 1.0/24, nan), "units", day2),
			"float64 0, 1.0416666666666667, NaN"},
		{"too far for an hour", false, in(numbers("f8"), "units", "days since 1-1-1"), in(numbers("f8", 1.0/24), "units", day2),
			"no type holds"},
		{"nanoseconds", false, in(numbers("i8", 0), "units", "ns since 1970-1-1"), in(numbers("i8", 1), "units", "ns since 2000-1-1"),
			"int64 0, 946684800000000001"},
		{"nanoseconds in days", false, in(numbers("f8"), "units", day1), in(numbers("i8", 1), "units", "ns since 2000-1-2"),
			"no type holds"},
		{"NaT", false, in(numbers("i8", 0), "units", day1), in(numbers("i8", math.MinInt64), "units", day2),
			"int64 0, -9223372036854775808"},
		{"a time becomes the fill", false, in(numbers("i4"), "units", day1, "_FillValue", numbers("i4", 1)),
			in(numbers("i4", 0), "units", day2, "_FillValue", numbers("i4", 1)), "real value 1"},
		{"range of times", false, in(numbers("i4", 0), "units", day1, "valid_max", numbers("i4", 0)),
			in(numbers("i4", 0), "units", day2, "valid_max", numbers("i4", 0)), "int32 0, 1 set map[] remove [valid_max]"},
		{"fill", false, in(numbers("f4", -9), "_FillValue", numbers("f4", -9)), in(numbers("f4", nan, 1), "_FillValue", numbers("f4", nan)),
			"float32 -9, -9, 1"},
		{"fill collides", false, in(numbers("i2"), "_FillValue", numbers("i2", -9)), in(numbers("i2", -9), "_FillValue", numbers("i2", 0)),
			"real value -9"},
		{"fill of a later input", false, in(numbers("i2", 1, -32767)), in(numbers("i2", -9), "_FillValue", numbers("i2", -9)),
			"int16 1, -9, -9 set map[_FillValue:-9] remove []"},
		{"scale", false, in(numbers("i2"), "scale_factor", half), in(numbers("i2"), "scale_factor", tenth), "--unpack"},
		{"unsigned", false, in(numbers("i1"), "_Unsigned", "true"), in(numbers("i1")), "--unpack"},
		{"range", false, in(numbers("i1"), "valid_min", numbers("i1", 0)), in(numbers("i1")), "--unpack"},
		{"same scale", true, in(numbers("i2", 1), "scale_factor", half), in(numbers("i2", 2), "scale_factor", numbers("f8", 0.5)),
			"int16 1, 2"},
		{"unpack", true,
			in(numbers("i1", -2, -1, 1), "scale_factor", half, "_Unsigned", "true", "_FillValue", numbers("i1", -1), "valid_min", numbers("i1", 2)),
			in(numbers("i2", 3, 7), "scale_factor", tenth, "add_offset", half, "missing_value", numbers("i2", 7)),
			"float32 127, NaN, NaN, 0.8, NaN set map[_FillValue:NaN] remove [scale_factor _Unsigned valid_min]"},
		{"unpack to double", true, in(numbers("i2", 1), "scale_factor", tenth, "valid_min", half),
			in(numbers("i2", 1), "scale_factor", numbers("f8", 0.1), "valid_min", half),
			"float64 0.10000000149011612, 0.1 set map[_FillValue:NaN] remove [scale_factor]"},
	} {
		got, err := join(c.unpack, c.a, c.b)
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestBoundsTakeTheUnitsOfTheirCoordinate(t *testing.T) {
	var inputs []input
	for _, units := range []string{"days since 2000-02-01", "days since 2000-03-01"} {
		coordinate := in(numbers("f8"), "units", units, "calendar", "360_day", "climatology", "limits")
		if !slices.Equal(coordinate.Bounds(), []string{"limits"}) {
			t.Fatal(coordinate.Bounds())
		}
		bounds := in(numbers("i4", 0, 30))
		inputs = append(inputs, input{bounds.AsBoundsOf(coordinate.Variable), bounds.data})
	}
	if got, err := join(false, inputs...); got != "int32 0, 30, 30, 60" {
		t.Error(got, err)
	}
}

func TestOrder(t *testing.T) {
	plain := func(values ...float64) input { return in(numbers("f8", values...)) }
	month := func(m int) input { return in(numbers("i4", 0), "units", fmt.Sprintf("days since 2001-%d-1", m)) }
	for _, c := range []struct {
		inputs []input
		want   string
		err    error
	}{
		{[]input{plain(4, 5), plain(), plain(0, 1, 2, nan), plain(3)}, "[2 3 0 1] []", nil},
		{[]input{plain(2, 1), plain(9, 8), plain(7)}, "[1 2 0] [{2 0 5}]", nil},
		{[]input{month(3), month(1), month(4), month(2)}, "[1 3 0 2] []", nil},
		{[]input{month(7), month(8), month(10)}, "[0 1 2] [{1 2 1.967741935483871}]", nil},
		{[]input{plain(1, 2, 4, 8, 16), plain(32, 64)}, "[0 1] []", nil},
		{[]input{plain(0, 1), plain(5), plain(1, 2)}, "0 2", ErrOverlap},
		{[]input{plain(0, 9, 1), plain(5)}, "0 1", ErrOverlap},
		{[]input{plain(7), plain(0, 1), plain(3, 2)}, "1 2", ErrDirection},
	} {
		var spans []Span
		for _, each := range c.inputs {
			s, err := SpanOf(each.Variable, each.data)
			if err != nil {
				t.Fatal(err)
			}
			spans = append(spans, s)
		}
		order, gaps, err := Order(spans)
		got := fmt.Sprint(order, gaps)
		if conflict, ok := errors.AsType[*Conflict](err); ok {
			got = fmt.Sprint(conflict.First, conflict.Second)
		}
		if got != c.want || !errors.Is(err, c.err) {
			t.Errorf("got %s, %v; want %s, %v", got, err, c.want, c.err)
		}
	}
}
