package compare

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A Difference is a fact about the environment or a setting that is not the same in both.
type Difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// factsOf lists what describes a record, apart from its cases.
func factsOf(rec *record.Record) map[string]string {
	facts := settingsOf(rec)
	facts["Command"] = rec.Command
	facts["Processes"] = strconv.Itoa(len(rec.Hosts))
	for _, fact := range rec.Environment.Facts() {
		facts[fact[0]] = fact[1]
	}
	return facts
}

// settingsOf returns the settings that applied to the whole command, by the names of their flags.
func settingsOf(rec *record.Record) map[string]string {
	settings := map[string]string{}
	if rec.Method.Repeats > 0 {
		addSettings(settings, reflect.ValueOf(rec.Method))
	}
	addSettings(settings, reflect.ValueOf(rec.Input))
	addSettings(settings, reflect.Indirect(reflect.ValueOf(rec.Section)))
	return settings
}

// addSettings adds each field of a struct, or of the structs in it, that has a tag setting:"FLAG".
// A tag that ends in ",omitzero" leaves out a zero value.
func addSettings(settings map[string]string, v reflect.Value) {
	if v.Kind() != reflect.Struct {
		return
	}
	for field, value := range v.Fields() {
		flag, omitZero := strings.CutSuffix(field.Tag.Get("setting"), ",omitzero")
		if flag == "" {
			addSettings(settings, value)
		} else if !omitZero || !value.IsZero() {
			settings[flag] = formatSetting(value, field.Tag.Get("unit"))
		}
	}
}

// formatSetting writes a value as its flag takes it. A float without a unit is a share.
func formatSetting(value reflect.Value, unit string) string {
	switch {
	case unit == "B":
		return units.Size(value.Int())
	case unit == "s":
		return time.Duration(math.Round(value.Float() * float64(time.Second))).String()
	case value.CanFloat():
		return fmt.Sprintf("%.6g%%", 100*value.Float())
	}
	return fmt.Sprint(value)
}

// addDifferences adds those that the comparison does not have yet.
func (c *Comparison) addDifferences(differences []Difference) {
	for _, d := range differences {
		if !slices.Contains(c.Differences, d) {
			c.Differences = append(c.Differences, d)
		}
	}
}

// differing returns the names whose values differ, in order. A name that one side lacks has the value "" there.
func differing(before, after map[string]string) []Difference {
	list := []Difference{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before[name] != after[name] {
			list = append(list, Difference{name, before[name], after[name]})
		}
	}
	return list
}
