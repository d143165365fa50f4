package targets

import (
	"maps"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// Vary merges lists of the same back ends under different Settings. A back end appears once for each distinct
// set of its settings, and its Knobs then name those that differ.
func Vary(lists [][]Choice) (all []Choice) {
	for i := range lists[0] {
		var variants []Choice
		var settings []map[string]string
		for _, list := range lists {
			own := list[i].Describe(storage.Dataset{}).Settings
			if !slices.ContainsFunc(settings, func(other map[string]string) bool { return maps.Equal(own, other) }) {
				variants = append(variants, list[i])
				settings = append(settings, own)
			}
		}
		for v := range variants {
			variants[v].Knobs = knobs(settings[v], settings)
		}
		all = append(all, variants...)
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
		return "no hint set"
	}
	return strings.Join(parts, ", ")
}
