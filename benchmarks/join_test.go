package benchmarks

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/quote"
)

// newDays returns a folder whose input is days/*.nc.
func newDays(b *testing.B, days, rows, columns int) rewriting {
	script, _ := filepath.Abs("testdata/join.py")
	r := rewriting{B: b, dir: b.TempDir()}
	execute(b, r.dir, "/usr/bin/python3", script, fmt.Sprint(days), fmt.Sprint(rows), fmt.Sprint(columns))
	return r
}

// inShell returns a command in which the shell expands the names of the inputs.
func inShell(lines ...string) []string { return []string{"sh", "-ec", strings.Join(lines, "; ")} }

func joinDays(flags string) string {
	return "exec " + quote.Word(program("h5gauge")) + " rechunk days/*.nc out --join time " + flags
}

// The peers get caches that hold all new chunks of a variable. They neither sync nor verify, and rechunk does both.
func BenchmarkJoinAgainstPeers(b *testing.B) {
	const (
		ncrcat = "ncrcat -h -H --no_tmp_fl --no_cll_msr --no_frm_trm "
		chunks = "--cnk_csh 536870912 --cnk_plc g3d --cnk_map dmn --cnk_dmn time,365 --cnk_dmn lat,8 --cnk_dmn lon,8 "
	)
	r := newDays(b, 365, 180, 360)
	peer, peerBytes := r.fastest(
		inShell(ncrcat+chunks+"days/*.nc out"),
		inShell(
			ncrcat+"-L 0 days/*.nc plain.nc",
			"nccopy -s -d 4 -m 256M -h 512M -e 100003 -c time/365,lat/8,lon/8 plain.nc out",
			"rm plain.nc"))
	ours := r.repeated(inShell(joinDays("--chunk time=365,lat=8,lon=8"))...)
	seconds := timeInRounds(fewPairs, r.repeated(peer...).seconds, ours.seconds)
	relative(b, seconds[0], seconds[1]).hold(b, "x-fastest-other", noLessThan(5))
	atMost(b, ratio(b, ours.last.bytes, peerBytes), 1.02, "size/theirs")
}

// The limit on descriptors is a hard one, so a join that needs more fails.
func BenchmarkJoinOfManyInputs(b *testing.B) {
	const descriptors, memoryMiB = 64, 16
	command := inShell(
		fmt.Sprint("ulimit -n ", descriptors),
		joinDays(fmt.Sprintf("--max-memory %dM --chunk time=500,lat=4,lon=4", memoryMiB)))
	tenth := newDays(b, 500, 18, 36).repeated(command...)
	whole := newDays(b, 5000, 18, 36).repeated(command...)
	seconds := timeInRounds(fewPairs, whole.seconds, tenth.seconds)
	const inputsMiB = 5000 * 4.0 / 1024 // Each input may take 4 KiB beyond the limit.
	atMost(b, whole.peakMiB, memoryMiB+100+inputsMiB, "peak-MiB")
	relative(b, seconds[0], seconds[1]).hold(b, "time/tenth", noMoreThan(12))
	b.Logf("each input takes %.1f KiB", (whole.peakMiB-tenth.peakMiB)*1024/4500)
}
