package main

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var beffSections = strings.Fields("HEAD LOOP LOOPLNGS VALUES ELAPSED PATTERN BY-METHODS BY-REPETITIONS BY-MTHD-MSGLNG BY-MSGLNG " +
	"BY-PATTERN-MSGLNG BEFF")

func (o *outcome) hasSections(want ...string) *outcome {
	o.w.Helper()
	var got []string
	for _, heading := range regexp.MustCompile(`(?m)^[\w ]+ \(([A-Z][A-Z-]+)\)$`).FindAllStringSubmatch(o.stdout.String(), -1) {
		got = append(got, heading[1])
	}
	if !slices.Equal(got, want) {
		o.w.Errorf("%s\nprints the sections %v", o.line, got)
	}
	return o.fitsTheTerminal()
}

// beff runs with fixed loops, since what fits a budget depends on the machine.
func (w workplace) beff(line string) *outcome {
	return w.run(0, line+" --full --out b.h5 --out b.json --loop 2 </dev/null").hasSections(beffSections...)
}

// requireEffective works the figure out afresh from the seconds and bytes in b.json.
func (w workplace) requireEffective(workers int) {
	w.Helper()
	s := decode[struct {
		summary
		Figure float64 `json:"beff_mib_per_s"`
		Beff   struct{ Sizes []int64 }
	}](w, w.read("b.json"))
	if len(s.Cases) != 21*5*3 {
		w.Fatalf("there are %d cases", len(s.Cases))
	}
	want, phases := 1.0, len(s.Cases[0].Phases)
	for phase := range phases {
		var best [5][21]float64
		for i, c := range s.Cases {
			p := c.Phases[phase]
			best[i/3%5][i/15] = max(best[i/3%5][i/15], float64(p.Bytes)/(1<<20)/slices.Min(p.Seconds))
			if !c.Verified || c.Workers != workers || len(p.Seconds) != 3 || p.Bytes%s.Beff.Sizes[i/15] != 0 {
				w.Fatalf("case %d is %+v", i, c)
			}
		}
		for pattern, sizes := range best {
			sum := 0.0
			for _, rate := range sizes {
				sum += rate
			}
			want *= math.Pow(sum/21, []float64{1. / 6, 1. / 6, 1. / 6, 1. / 4, 1. / 4}[pattern]/float64(phases))
		}
	}
	if !near(s.Figure, want) {
		w.Errorf("b_eff is %v, and its cases give %v", s.Figure, want)
	}
}

func TestBeffOfStorage(t *testing.T) {
	w := newWorkplace(t)
	// The disk has no more room than --max-scratch allows.
	w.run(0, w.onSmallDisk("4M", "true"))
	w.beff("unshare -rm sh -c 'mount -t tmpfs -o size=4700k none small && exec \"$@\"' - h5gauge beff --dir small --workers 2 "+
		"--max-scratch 4M --max-size 4M").
		says("x 2 processes, Lmax = ", "fsync")
	w.requireEffective(2)
	w.run(0, "h5gauge report b.h5").says("(Lmax) is lowered from 4M")
	w.run(0, "h5gauge report "+fixture("beff.h5")).hasSections("BY-MSGLNG", "BEFF")
	w.refuses("h5gauge beff --budget 10ms", "--budget 10ms", "the least that works here is")
	for flags, want := range map[string]string{"--network": "mpirun", "--acyclic": "--network", "--max-size 4K": "8K",
		"--loop 1 --budget 9": "one of them", "--max-scratch 1K": "1M", "--workers 1,2": "one number"} {
		w.refuses("h5gauge beff "+flags, want)
	}
}
