// Package targets lists what can be measured: each built-in back end as a runner.Target, in a
// file of its own.
package targets

import (
	"encoding/gob"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/targets/twophase"
	"github.com/h5gauge/h5gauge/storage"
)

// Settings configure all back ends at once.
type Settings struct {
	HDF5       hdf5io.Options // its Driver is ignored
	Core       drivers.Core
	Family     drivers.Family
	Direct     drivers.Direct
	Hints      map[string]string // for MPI-IO
	Collective twophase.Options
}

// All returns every back end. Flags, help, info and the workers all learn of a back end from this list.
func (s Settings) All() []runner.Target {
	return []runner.Target{
		POSIX{},
		POSIX{Direct: true},
		Mmap{},
		Collective{s.Collective},
		s.driver(drivers.Sec2{}),
		s.driver(drivers.Stdio{}),
		s.driver(s.Core),
		s.driver(s.Family),
		s.driver(drivers.Split{}),
		s.driver(drivers.Multi{}),
		s.driver(s.Direct),
		s.driver(drivers.MPIO{Hints: s.Hints}),
		s.driver(drivers.MPIO{Hints: s.Hints, Collective: true}),
	}
}

// Default names the back ends that are measured when none is asked for.
const Default = "posix,sec2,stdio,core,family,split"

func init() {
	for _, target := range (Settings{}).All() {
		gob.Register(target)
	}
}

// Name returns the name that flags and results use.
func Name(t runner.Target) string { return t.Describe(storage.Dataset{}).Name }

// Names returns the name of every back end.
func Names() []string {
	var names []string
	for _, target := range (Settings{}).All() {
		names = append(names, Name(target))
	}
	return names
}

// A Choice is a back end to measure. It is optional unless the user named it.
type Choice struct {
	runner.Target
	Optional bool
	Knobs    string // what tells it from other choices of its back end
}

// Choose adds to chosen the back ends that a list of names asks for, such as "posix,sec2" or "all".
func (s Settings) Choose(chosen []Choice, list string) ([]Choice, error) {
	all := s.All()
	isSeparator := func(r rune) bool { return strings.ContainsRune(",;+ \t\r\n", r) }
	words := strings.FieldsFunc(strings.ReplaceAll(list, "_", "-"), isSeparator)
	if len(words) == 0 {
		words = []string{list}
	}
	for _, word := range words {
		i, err := units.Choose(word, append(Names(), "all")...)
		if err != nil {
			return chosen, err
		}
		if i < len(all) {
			chosen = include(chosen, Choice{Target: all[i]})
			continue
		}
		for _, target := range all {
			chosen = include(chosen, Choice{Target: target, Optional: true})
		}
	}
	return chosen, nil
}

// Defaults returns the back ends of Default, all optional.
func (s Settings) Defaults() []Choice {
	var chosen []Choice
	for _, target := range s.All() {
		if slices.Contains(strings.Split(Default, ","), Name(target)) {
			chosen = append(chosen, Choice{Target: target, Optional: true})
		}
	}
	return chosen
}

// include adds a choice to the list. If its back end is there already, that stays optional only if both are.
func include(chosen []Choice, c Choice) []Choice {
	i := slices.IndexFunc(chosen, func(other Choice) bool { return Name(other) == Name(c) })
	if i < 0 {
		return append(chosen, c)
	}
	chosen[i].Optional = chosen[i].Optional && c.Optional
	return chosen
}
