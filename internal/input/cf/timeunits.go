package cf

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// timeUnits turns a value into an instant, which is a number of seconds from a fixed day of its calendar.
type timeUnits struct {
	step  *big.Rat // seconds
	epoch *big.Rat // the instant of the value 0
}

func (u timeUnits) instant(value *big.Rat) *big.Rat {
	x := new(big.Rat).Mul(value, u.step)
	return x.Add(x, u.epoch)
}

const zoneSyntax = `(?: ?(?:z|utc|gmt))?(?:(?: ?([+-])| )(\d{1,2})(?::?(\d\d))?)?$`

// The two forms of a date have the same groups: year, month, day, hour, minute, second, and the sign, hours and
// minutes of the time zone. The packed form is ISO 8601's without separators.
var (
	unitsSyntax = regexp.MustCompile(`(?i)^(\S+) (?:since|after|from|ref|@) ([+-]?\d.*)$`)
	dateSyntax  = regexp.MustCompile(`^([+-]?\d{1,7})(?:-(\d{1,2})(?:-(\d{1,2})` +
		`(?:(?: ?t ?|[ _])(\d{1,2})(?::(\d{1,2})(?::(\d{1,2}(?:\.\d{0,30})?))?)?)?)?)?` + zoneSyntax)
	packedSyntax = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)(?:[t ](\d\d)(?:(\d\d)(\d\d(?:\.\d{0,30})?)?)?)?` + zoneSyntax)
)

// stepOf returns the seconds in a unit of time.
func stepOf(unit string) (*big.Rat, error) {
	if unit == "Ms" { // UDUNITS reads megaseconds, and cftime milliseconds.
		return nil, errors.New(`the unit "Ms" is ambiguous`)
	}
	name := strings.ToLower(unit)
	if len(name) > 2 && name != "µs" {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "nanosecond", "nanosec", "nsec", "ns":
		return big.NewRat(1, 1e9), nil
	case "microsecond", "microsec", "usec", "us", "µs":
		return big.NewRat(1, 1e6), nil
	case "millisecond", "millisec", "msec", "ms":
		return big.NewRat(1, 1e3), nil
	case "second", "sec", "s":
		return big.NewRat(1, 1), nil
	case "minute", "min":
		return big.NewRat(60, 1), nil
	case "hour", "hr", "h":
		return big.NewRat(3600, 1), nil
	case "day", "d":
		return big.NewRat(86400, 1), nil
	case "week":
		return big.NewRat(7*86400, 1), nil
	case "month", "mon", "year", "yr", "common_year":
		return nil, errors.New("readers disagree on the length of a month or a year")
	}
	return nil, fmt.Errorf("%q is not a known unit of time", unit)
}

// timeUnits parses the units of a variable for which IsTime holds.
func (v Variable) timeUnits() (timeUnits, error) {
	parts := unitsSyntax.FindStringSubmatch(v.text("units"))
	step, err := stepOf(parts[1])
	if err != nil {
		return timeUnits{}, err
	}
	epoch, err := parseInstant(parts[2], v.calendar())
	return timeUnits{step, epoch}, err
}

func parseInstant(text, calendar string) (*big.Rat, error) {
	unreadable := fmt.Errorf("%q cannot be read as a date", text)
	m := dateSyntax.FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		m = packedSyntax.FindStringSubmatch(strings.ToLower(text))
	}
	if m == nil || m[2] == "" && len(m[1]) > 4 { // UDUNITS reads 199901 as a year and a month.
		return nil, unreadable
	}
	field := func(i int, fallback string) int64 {
		n, _ := strconv.ParseInt(cmp.Or(m[i], fallback), 10, 64) // The syntax admits only a few digits.
		return n
	}
	day, err := dayNumber(calendar, field(1, ""), field(2, "1"), field(3, "1"))
	if err != nil {
		return nil, err
	}
	hour, minute := field(4, "0"), field(5, "0")
	zoneHour, zoneMinute := field(8, "0"), field(9, "0")
	second, _ := new(big.Rat).SetString(cmp.Or(m[6], "0"))
	if hour > 23 || minute > 59 || second.Cmp(big.NewRat(60, 1)) >= 0 || zoneHour > 23 || zoneMinute > 59 {
		return nil, unreadable
	}
	if m[4] == "" && zoneHour+zoneMinute > 0 { // With no time of day before it, readers take this as a zone or as a time.
		return nil, unreadable
	}
	zone := 60*zoneHour + zoneMinute
	if m[7] == "-" {
		zone = -zone
	}
	minutes := (24*day+hour)*60 + minute - zone
	return second.Add(second, big.NewRat(60*minutes, 1)), nil
}
