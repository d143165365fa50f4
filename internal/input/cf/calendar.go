package cf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// calendarAttributes together define a calendar. CF lets a file give a calendar of its own by the last three.
var calendarAttributes = []string{"calendar", "month_lengths", "leap_year", "leap_month"}

var calendarAliases = map[string]string{
	"": "standard", "gregorian": "standard", "365_day": "noleap", "no_leap": "noleap", "366_day": "all_leap",
}

// calendar returns the usual name of the variable's calendar.
func (v Variable) calendar() string {
	name := strings.ToLower(v.text("calendar"))
	if v.has("month_lengths") {
		return cmp.Or(name, "unnamed") + " (with month_lengths)"
	}
	return cmp.Or(calendarAliases[name], name)
}

// sameCalendar returns a Difference if the two variables count days differently.
func sameCalendar(a, b Variable) error {
	if name := differing(a, b, calendarAttributes[1:]...); name != "" {
		return difference(a, b, name)
	}
	if a.calendar() != b.calendar() {
		return &Difference{What: "calendar", First: a.calendar(), Other: b.calendar()}
	}
	return nil
}

// dayNumber returns the days from a fixed day of the calendar to a date.
func dayNumber(calendar string, year, month, day int64) (int64, error) {
	invalid := fmt.Errorf("the %s calendar has no date %d-%02d-%02d", calendar, year, month, day)
	if month < 1 || month > 12 || day < 1 {
		return 0, invalid
	}
	rule := calendar
	if calendar == "standard" {
		// The day after 4 October 1582 in the Julian calendar was 15 October in the Gregorian.
		date := []int64{year, month, day}
		switch {
		case slices.Compare(date, []int64{1582, 10, 4}) <= 0:
			rule = "julian"
		case slices.Compare(date, []int64{1582, 10, 15}) >= 0:
			rule = "proleptic_gregorian"
		default:
			return 0, invalid
		}
	}
	if rule == "julian" && year <= 0 {
		// In this calendar the year before 1 is -1.
		if year == 0 {
			return 0, invalid
		}
		year++
	}
	yearStart, known := yearStarts[rule]
	if !known {
		return 0, fmt.Errorf("dates cannot be computed in the calendar %q", calendar)
	}
	lengths := monthLengths(yearStart(year+1) - yearStart(year))
	if day > lengths[month-1] {
		return 0, invalid
	}
	days := yearStart(year) + day - 1
	for _, length := range lengths[:month-1] {
		days += length
	}
	return days, nil
}

// yearStarts gives the number of 1 January for each rule of leap years. The Julian and Gregorian numbers count from
// the same day.
var yearStarts = map[string]func(year int64) int64{
	"proleptic_gregorian": gregorianYearStart,
	"tai":                 gregorianYearStart,
	"julian":              func(y int64) int64 { return 365*y + floorDiv(y-1, 4) - 2 },
	"noleap":              func(y int64) int64 { return 365 * y },
	"all_leap":            func(y int64) int64 { return 366 * y },
	"360_day":             func(y int64) int64 { return 360 * y },
}

func gregorianYearStart(y int64) int64 {
	return 365*y + floorDiv(y-1, 4) - floorDiv(y-1, 100) + floorDiv(y-1, 400)
}

func monthLengths(yearDays int64) []int64 {
	if yearDays == 360 {
		return slices.Repeat([]int64{30}, 12)
	}
	return []int64{31, 28 + yearDays - 365, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
}

func floorDiv(a, b int64) int64 {
	if a < 0 {
		return (a - b + 1) / b
	}
	return a / b
}
