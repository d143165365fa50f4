//go:build mpi

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/mpi/mpitest"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// onRanks runs a command on ranks that each save their exit status, and keep it from the launcher.
func onRanks(ranks int, command string) string {
	return mpirun(ranks) + `sh -c '"$@"; echo $? >status$` + mpitest.RankVariable + `' - ` + command + " </dev/null"
}

func TestMPIRanksShareABatch(t *testing.T) {
	w := newWorkplace(t)
	w.withBadFiles()
	w.withManyFiles(12)
	const rechunk = "h5gauge rechunk --chunk 8 --threads 3 "
	out := w.run(0, onRanks(3, rechunk+"--json cycle.h5 link.h5:d absent.h5 in/*.h5 out/")).
		says("cycle.h5: ", "pipe", "absent.h5: no such file", "3 of 15 files failed")
	var batch rewrite.Batch
	w.must(json.Unmarshal(out.stdout.Bytes(), &batch)) // A second document would be an error.
	if len(batch.Files) != 15 || batch.Failed != 3 || batch.Files[3].Datasets[0].Threads != 1 {
		t.Errorf("got %+v", batch)
	}
	if status := w.read("status0"); len(status) != 2 || !bytes.ContainsAny(status, "12") {
		t.Errorf("rank 0 ends with %s", status)
	}
	w.requireManyFiles(12)
	w.requireNoProcess()

	out = w.run(0, "rm out/0[3-8].h5; "+mpirun(3)+rechunk+"in/*.h5 out --skip-existing").says("Wrote 6 files", "Skipped 6 files")
	if strings.Count(out.stdout.String(), "Wrote") != 1 {
		t.Errorf("more than one rank printed:\n%s", &out.stdout)
	}
	w.requireManyFiles(12)

	// Each rank has inputs of its own under the same names, so an output shows who wrote it.
	w.python(`import os
for rank in range(3):
    os.mkdir(f'rank{rank}')
    for i in range(9): h5py.File(f'rank{rank}/{i}', 'w')['d'] = np.full(8, rank)`)
	const inOwnFolder = `sh -c 'cd rank$` + mpitest.RankVariable + `; exec "$@"' - `
	w.run(0, mpirun(3)+inOwnFolder+rechunk+"{0..8} ../by/").says("Wrote 9 files")
	w.python("assert {h5py.File(f'by/{i}')['d'][0] for i in range(9)} == {0, 1, 2}")

	w.run(0, onRanks(2, rechunk+"in/01.h5 one.h5")).says("without mpirun")
	const blind = `sh -c '[ $` + mpitest.RankVariable + ` = 0 ] || cd in; exec "$@"' - `
	w.run(0, "mkdir in/apart; ! "+mpirun(2)+blind+rechunk+"in/0[12].h5 apart/").says("rank 1 on", "does not see the folder apart")
	w.run(0, "[[ $(cat status0) = 2 && ! -e one.h5 && ! -e apart ]]")
}

func TestMPIASignalToOneRankEndsABatch(t *testing.T) {
	w := newWorkplace(t)
	w.withEndlessFiles()
	const saved = `sh -c 'echo $$ >from/pid$` + mpitest.RankVariable + `; exec "$@"' - `
	running := w.start("! " + mpirun(2) + saved + "h5gauge rechunk from/*.h5 ./ --threads 2" + endlessChunk)
	w.awaitWriting()
	w.must(syscall.Kill(decode[int](w, w.read("from/pid1")), syscall.SIGTERM))
	running.wait(0).says("stopped by a signal")
	w.requireNoProcess()
	if left, _ := os.ReadDir(w.dir); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
}
