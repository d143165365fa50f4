package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// boxRange returns a pattern or a chunk for each size of a range, or else the text alone.
func boxRange(text string) (texts []string, err error) {
	low, high, options, found := units.CutRange(text)
	if !found {
		return []string{text}, nil
	}
	if !units.InBytes(low) || !units.InBytes(high) {
		return nil, errors.New("a range is in bytes, and a plain number counts elements; give both ends a suffix, as in 512B..1M")
	}
	sizes, err := units.ParseRange(low, high)
	for _, size := range sizes {
		box := units.Size(size)
		if !units.InBytes(box) {
			box += "B"
		}
		texts = append(texts, strings.TrimSpace(box+" "+strings.TrimSpace(options)))
	}
	return texts, err
}

// settingValues returns the values in a text that may be a list, with ranges among its items.
func settingValues(text string) (values []string, err error) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		low, high, rest, found := units.CutRange(word)
		if !found || strings.TrimSpace(rest) != "" {
			values = append(values, word)
			continue
		}
		sizes, err := units.ParseRange(low, high)
		if err != nil {
			return nil, err
		}
		for _, size := range sizes {
			values = append(values, units.Size(size))
		}
	}
	if values == nil {
		return []string{text}, nil // The flag's own parser says what it needs.
	}
	return values, nil
}

// sweptFlags returns the settingFlags as run takes them: each may be repeated, and has its values in given.
func sweptFlags(given map[string][]string) []flag {
	flags := settingFlags(new(targets.Settings))
	for i, f := range flags {
		flags[i].makesCases = true
		if f.kind != suite.Toggle {
			flags[i].kind = suite.List
			flags[i].usage += "; repeatable"
		}
		flags[i].set = func(text string) error {
			values, err := settingValues(text)
			given[f.name] = append(given[f.name], values...)
			return err
		}
	}
	return flags
}

// combinations returns the settings for each combination of the values that sweptFlags were given.
func combinations(given map[string][]string) ([]targets.Settings, error) {
	var current targets.Settings
	all := []targets.Settings{current}
	for _, f := range settingFlags(&current) {
		values := given[f.name]
		if len(values) == 0 {
			continue
		}
		if err := runner.CheckCount(len(all) * len(values)); err != nil {
			return nil, err
		}
		var extended []targets.Settings
		for _, earlier := range all {
			for _, value := range values {
				current = earlier
				if err := f.set(value); err != nil {
					return nil, app.Blame(f.name, value, err)
				}
				extended = append(extended, current)
			}
		}
		all = extended
	}
	return all, nil
}

// checkRepeats refuses different values for a flag that takes one.
func (f flag) checkRepeats(values []string) error {
	other := slices.IndexFunc(values, func(value string) bool { return value != values[0] })
	if other < 0 || f.kind == suite.List || f.makesCases {
		return nil
	}
	return app.Blame(f.name, values[other], errors.New("this flag takes one value, and is also given as "+quote.Word(values[0])+
		"; leave out one of them"))
}
