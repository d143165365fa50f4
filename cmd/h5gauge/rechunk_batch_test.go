package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// withManyFiles writes in/00.h5 and so on, each with values of its own. Every third links to the next.
func (w workplace) withManyFiles(count int) {
	w.python(fmt.Sprintf(`import os
os.mkdir('in')
for i in range(%d):
    with h5py.File(f'in/{i:02}.h5', 'w') as f:
        f['d'] = np.arange(64) + i
        if i %% 3 == 0: f['next'] = h5py.ExternalLink(f'{i + 1:02}.h5', 'd')`, count))
}

// requireManyFiles requires exactly the rewrites of withManyFiles in the folder out.
func (w workplace) requireManyFiles(count int) {
	w.Helper()
	w.python(fmt.Sprintf(`import os
os.chdir('out')
assert sorted(os.listdir()) == [f'{i:02}.h5' for i in range(%d)], os.listdir()
for i, name in enumerate(sorted(os.listdir())):
    f = h5py.File(name)
    assert f['d'].chunks == (8,) and (f['d'][:] == np.arange(64) + i).all()
    assert i %% 3 or f['next'].chunks == (8,) and f['next'][0] == i + 1`, count))
}

func TestABatchHasOneSummaryAndGroupsWhatIsAlike(t *testing.T) {
	w := newWorkplace(t)
	w.withBadFiles()
	w.withManyFiles(12)
	out := w.run(2, "h5gauge rechunk x.h5 cycle.h5 in/*.h5 y.h5 link.h5:d z.h5 out/ --chunk 8 --threads 3").fitsTheTerminal().
		says("/d contiguous 8 none 12", "Wrote 12 files", "Verified", "cycle.h5: ", "pipe", "2 more files failed for the same reason as", "5 of 17 files failed")
	if strings.Count(out.stdout.String(), "Wrote") != 1 || strings.Count(out.stderr.String(), "no such file") != 1 {
		t.Errorf("it said:\n%s%s", &out.stdout, &out.stderr)
	}
	w.requireManyFiles(12)
	w.requireNoProcess()

	out = w.run(0, "h5gauge rechunk in/00.h5 in/03.h5 in/04.h5 kept/ --dataset d --chunk 8 --links keep").
		says("Nothing differs from the input in 2 files", "In 1 file, the links", "warning: in/00.h5: the link /next")
	if strings.Contains(out.stdout.String(), "Verified") {
		t.Errorf("it said:\n%s", &out.stdout)
	}
}

func TestSkipExistingCarriesOnABatch(t *testing.T) {
	w := newWorkplace(t)
	w.withManyFiles(8)
	const rechunk = "h5gauge rechunk in/*.h5 out/ --dataset d --chunk 8 "
	w.run(0, "h5gauge rechunk in/0[12457].h5 out/ --dataset d --chunk 8")
	w.run(2, rechunk+"--dry-run").says("give --skip-existing")
	w.run(0, "cp out/01.h5 out/02.h5; : >out/05.h5; truncate -s 900 out/07.h5; touch -d tomorrow in/04.h5")
	const inodes = "stat -c %i,%y out/01.h5 out/04.h5"
	before := w.run(0, inodes).stdout.String()

	out := w.run(2, rechunk+"--skip-existing --json").says("out/02.h5 exists, but it is not what this command would write",
		"out/05.h5 exists, but it is not an HDF5 file", "out/07.h5 exists, but it cannot be opened")
	batch := decode[rewrite.Batch](w, out.stdout.Bytes())
	// 00.h5 and 03.h5 point to outputs that are skipped, and 06.h5 to one that is unusable.
	if batch.Skipped != 2 || batch.Failed != 4 || batch.Verified || !batch.Files[1].Skipped || !batch.Files[0].Verified {
		t.Errorf("got %+v", batch)
	}
	w.run(0, rechunk+"--skip-existing --force").says("Wrote 4 files", "Skipped 4 files")
	w.run(0, rechunk+"--skip-existing").says("Skipped 8 files")
	w.requireManyFiles(8)
	if after := w.run(0, inodes).stdout.String(); after != before {
		t.Errorf("the skipped outputs were\n%sand are\n%s", before, after)
	}

	w.run(2, "mkdir same; ln in/01.h5 same/; ln in/01.h5 same/02.h5; h5gauge rechunk in/0[12].h5 same --chunk 8 --skip-existing --force").
		says("same file as the input in/01.h5", "2 of 2 files failed")
	w.refuses("h5gauge rechunk in/01.h5 out/01.h5 --chunk 8 --skip-existing", "give a folder")
	if !mpi.Built {
		w.refuses("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 "+rechunk, "no MPI", "without mpirun")
	}
}

// withEndlessFiles writes from/0.h5 to from/3.h5, each of which takes minutes to rewrite with endlessChunk.
func (w workplace) withEndlessFiles() {
	w.python(`import os, zlib
os.mkdir('from')
with h5py.File('from/0.h5', 'w') as f:
    d = f.create_dataset('d', (2000, 2**22), 'u1', chunks=(1, 2**22), compression=9)
    zeros = zlib.compress(bytes(2**22))
    for i in range(2000):
        d.id.write_direct_chunk((i, 0), zeros)
for i in 1, 2, 3: os.link('from/0.h5', f'from/{i}.h5')`)
}

const endlessChunk = " --chunk 1,1M"

func (w workplace) awaitWriting() {
	for deadline := time.Now().Add(hung); !w.isWriting() && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

func TestASignalEndsEveryChildOfABatch(t *testing.T) {
	w := newWorkplace(t)
	w.withEndlessFiles()
	running := w.start("exec h5gauge rechunk from/*.h5 ./ --threads 3" + endlessChunk)
	w.awaitWriting()
	running.signal(syscall.SIGINT).wait(130)
	w.requireNoProcess()
	if left, _ := os.ReadDir(w.dir); len(left) != 1 || strings.Count(running.stderr.String(), "\n") != 1 {
		t.Errorf("it left %v, and said: %s", left, &running.stderr)
	}
}
