package units_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "100": 100, "100B": 100, "37M": 38797312, "4k": 4096, "4KB": 4096, " 4 KiB ": 4096, "1.5g": 3 << 29, "2T": 2 << 40,
	} {
		if got, err := units.ParseSize(text); err != nil || got != want {
			t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "1.5", "1,024", "4X", "9999999999T"} {
		if got, err := units.ParseSize(text); err == nil {
			t.Errorf("%q gives %d, want an error", text, got)
		}
	}
}

func TestLists(t *testing.T) {
	for _, text := range []string{
		"730,180,1024", "730x180X1K", "(730, 180, 1024)", "[730 180 1024]",
		" 730 × 180 × 1024\r\n", "(730,180,1024,)", "730;180;1024", "730\u00a0180\t1024",
	} {
		if got, err := units.ParseList(text, 1); err != nil || !slices.Equal(got, []int64{730, 180, 1024}) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"1,024": "thousands", "4,,4": "missing", "4,0": "at least 1", "1.5K": "whole number", "4,-4": "whole number",
	} {
		if _, err := units.ParseList(text, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{units.Figure(1234.5), "1234"},
		{units.Figure(9.996), "10.0"},
		{units.Figure(0.01234), "0.0123"},
		{units.Seconds(0.9999), "1.00 s"},
		{units.Seconds(2.5e-5), "25.0 us"},
		{units.Seconds(150), "2.50 min"},
		{units.Size(3 << 20), "3M"},
		{units.Size(1536), "1536"},
		{units.Rate(20480), "20.0 GiB/s"},
		{units.Rate(1169), "1,169 MiB/s"},
		{units.Grouped(999.7), "1,000"},
		{units.Times(5272), "5,300x"},
		{units.Times(9.9999), "10x"},
		{units.Times(3.07), "3.1x"},
		{units.Times(1.04), "1.04x"},
		{units.Times(0.434), "0.43x"},
		{units.Plural(1, "box"), "1 box"},
		{units.Plural(2, "box"), "2 boxes"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	for _, seed := range []string{"37M", "1.5 GiB", ".5k", "5.k", "9223372036854775808"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := units.ParseSize(text); err == nil {
			if again, err := units.ParseSize(units.Size(n)); err != nil || again != n || n < 0 {
				t.Errorf("%q is %d, which prints as %s", text, n, units.Size(n))
			}
		}
	})
}

func FuzzParseList(f *testing.F) {
	for _, seed := range []string{"730,180,360", "(5,)", "[1 2]", "4Kx4k", "1,000", "({[]})"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := units.ParseList(text, 1); err == nil {
			if again, err := units.ParseList(units.List(list), 1); err != nil || !slices.Equal(again, list) || slices.Min(list) < 1 {
				t.Errorf("%q is %v, which reads back as %v", text, list, again)
			}
		}
	})
}
