package app

import (
	"maps"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// Backends are the back ends to compare. Each of the Settings, with each set of hints, makes a case for the back ends
// that it changes.
type Backends struct {
	Names    []string           // lists, as Settings.Choose takes them; if empty, the defaults
	Settings []targets.Settings // without hints; if empty, the defaults

	Hints    map[string]string // they go into every set
	HintSets []map[string]string

	Collective []string // the names of those settings of posix-collective that the user gave
}

// orZero returns values, or else a list of one zero value.
func orZero[T any](values []T) []T {
	if len(values) == 0 {
		return make([]T, 1)
	}
	return values
}

// hintSets returns each set of hints on top of the common ones.
func (b Backends) hintSets() (sets []map[string]string) {
	for _, own := range orZero(b.HintSets) {
		set := map[string]string{}
		maps.Copy(set, b.Hints)
		maps.Copy(set, own)
		sets = append(sets, set)
	}
	return sets
}

// choices returns each back end with each of the settings and each set of hints.
func (b Backends) choices() (all []targets.Choice, err error) {
	variants, sets := orZero(b.Settings), b.hintSets()
	if err := runner.CheckCount(len(variants) * len(sets)); err != nil {
		return nil, err
	}
	for _, settings := range variants {
		for _, settings.Hints = range sets {
			chosen, err := b.choose(settings)
			if err != nil {
				return nil, err
			}
			all = append(all, chosen...)
		}
	}
	return all, nil
}

func (b Backends) choose(settings targets.Settings) (chosen []targets.Choice, err error) {
	if len(b.Names) == 0 {
		return settings.Defaults(), nil
	}
	for _, list := range b.Names {
		chosen, err = settings.Choose(chosen, list)
		if err != nil {
			return nil, Blame("backend", list, err)
		}
	}
	return chosen, nil
}

// review warns of settings that none of the cases uses, or that MPI may ignore in silence.
func (b Backends) review(j *job, cases []runner.Case, verifies bool) {
	used := func(setting string) bool { return j.Ranks != nil && matrix.Uses(cases, setting) }
	for _, set := range b.hintSets() {
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if key != strings.ToLower(key) {
				j.warn("the hint " + key + " is passed as written; MPI's keys are case-sensitive, and most are in lower case")
			}
		}
	}
	for _, name := range b.Collective {
		if !used(name) {
			j.warn("--" + name + " has no effect without --backend posix-collective under mpirun")
		}
	}
	const unused = " has no effect without --backend mpio or mpio-collective under mpirun"
	if len(b.Hints) > 0 && !used("hint") {
		j.warn("--hint" + unused)
	}
	if len(b.HintSets) > 0 && !used("hint") {
		j.warn("--hint-set" + unused)
	}
	if used("hint") {
		j.warn("MPI-IO ignores hints that it does not know, and cannot say which; " +
			"Open MPI obeys ROMIO's only with `mpirun --mca io romio321`")
	}
	if used("hint cb_nodes") && strings.HasPrefix(mpi.Library(), "Open MPI") && !verifies {
		j.warn("with cb_nodes, the default MPI-IO of Open MPI 4.1.4 can lose data in silence; run once without --no-verify")
	}
}
