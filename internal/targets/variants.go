package targets

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// Vary returns each back end among the choices once for each distinct set of the settings that apply to it on d.
// Its Knobs then name those that differ.
func Vary(choices []Choice, d storage.Dataset) (all []Choice) {
	var names []string
	variants := map[string][]Choice{}
	settings := map[string][]map[string]string{}
	seen := map[string]bool{}
	for _, c := range choices {
		traits := c.Describe(d)
		name := traits.Name
		if variants[name] == nil {
			names = append(names, name)
		}
		if key := fmt.Sprintf("%s %q", name, traits.Settings); !seen[key] {
			seen[key] = true
			variants[name] = append(variants[name], c)
			settings[name] = append(settings[name], traits.Settings)
		}
	}
	for _, name := range names {
		for i, c := range variants[name] {
			c.Knobs = knobs(settings[name][i], settings[name])
			all = append(all, c)
		}
	}
	return all
}

// knobs describes the settings in own that are not the same in all variants.
func knobs(own map[string]string, all []map[string]string) string {
	var parts, hints []string
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if !slices.ContainsFunc(all, func(other map[string]string) bool { return other[name] != own[name] }) {
			continue
		}
		if key, isHint := strings.CutPrefix(name, "hint "); isHint {
			hints = append(hints, key+"="+own[name])
		} else {
			parts = append(parts, name+" "+own[name])
		}
	}
	if hints != nil {
		parts = append(parts, strings.Join(hints, " "))
	}
	if parts == nil && len(all) > 1 {
		return lacking(own, all)
	}
	return strings.Join(parts, ", ")
}

// lacking describes a variant that differs from the others only in the settings that it does not have.
func lacking(own map[string]string, all []map[string]string) string {
	var parts []string
	for _, other := range all {
		for name := range other {
			if _, has := own[name]; has {
				continue
			}
			if strings.HasPrefix(name, "hint ") {
				name = "hint set"
			}
			parts = append(parts, "no "+name)
		}
	}
	slices.Sort(parts)
	return strings.Join(slices.Compact(parts), ", ")
}
