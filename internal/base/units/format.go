package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Binary multiples of a byte.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

// List prints per-axis values as they are typed: 730,180,360.
func List[T ~int | ~int64 | ~uint32](values []T) string {
	items := make([]string, len(values))
	for i, v := range values {
		items[i] = strconv.FormatInt(int64(v), 10)
	}
	return strings.Join(items, ",")
}

// Bytes prints a rounded size for reading: 1.5 MiB.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Size prints an exact size as a flag would take it: 64K, or 1000.
func Size(n int64) string {
	suffix := ""
	for _, next := range []string{"K", "M", "G", "T"} {
		if n == 0 || n%KiB != 0 {
			break
		}
		n /= KiB
		suffix = next
	}
	return strconv.FormatInt(n, 10) + suffix
}

// Count prints a number with thousands separators.
func Count(n int64) string { return humanize.Comma(n) }

// Plural prints a count with its noun: "1 chunk", "1,200 boxes".
func Plural[T ~int | ~int64](n T, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "x"), strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Figure prints a value with at least three significant digits and no exponent.
func Figure(v float64) string {
	decimals := 0
	if size := math.Abs(v); size > 0 && size < 99.95 {
		exponent := int(math.Floor(math.Log10(size * 1.0005))) // of the rounded value: 9.996 is 10.0
		decimals = min(2-exponent, 9)
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// Grouped is Figure with thousands separators.
func Grouped(v float64) string {
	if v < 999.5 {
		return Figure(v)
	}
	return humanize.Commaf(math.Round(v))
}

// Rate prints MiB/s, or GiB/s from 10,000 MiB/s on.
func Rate(mibPerSecond float64) string {
	if mibPerSecond >= 10000 {
		return Figure(mibPerSecond/1024) + " GiB/s"
	}
	return Grouped(mibPerSecond) + " MiB/s"
}

// timeUnits lists the units of time, with their lengths in seconds. Each serves the times below its limit.
var timeUnits = []struct {
	name          string
	length, below float64
}{
	{"ns", 1e-9, 1e-6},
	{"us", 1e-6, 1e-3},
	{"ms", 1e-3, 1},
	{"s", 1, 120},
	{"min", 60, 7200},
	{"h", 3600, 172800},
}

// Seconds prints a time in the unit that suits it.
func Seconds(s float64) string {
	for _, unit := range timeUnits {
		if s < unit.below*0.9995 { // what would round up to the limit takes the next unit
			return Figure(s/unit.length) + " " + unit.name
		}
	}
	return Figure(s/86400) + " days"
}

// Times prints a factor with two significant digits: 2.5x, 130x. One just above 1 gets a third, so that a small gain
// does not read as none.
func Times(factor float64) string {
	digits := strconv.FormatFloat(factor, 'g', 2, 64)
	rounded, _ := strconv.ParseFloat(digits, 64)
	switch {
	case rounded >= 10:
		return humanize.Commaf(rounded) + "x"
	case factor < 0.1:
		return digits + "x"
	case factor < 1.095:
		return fmt.Sprintf("%.2fx", factor)
	}
	return fmt.Sprintf("%.1fx", rounded)
}
