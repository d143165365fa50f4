//go:build mpi

package main

import (
	"bytes"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/mpi/mpitest"
)

var mpirun = mpitest.Launcher

const sharedBackends = " --backend posix,posix-collective,mpio,mpio-collective "

func TestMPIRunsEveryBackend(t *testing.T) {
	w := newWorkplace(t)
	s := w.summary(mpirun(2) + "h5gauge run --backend all --shape 300,1000 --transfer 16,300 --shared --decompose cyclic --repeat 1 --keep")
	want := w.read(s.Cases[0].Files[0])
	for _, c := range s.Cases {
		if strings.HasSuffix(c.Backend, "direct") && c.Status == "skipped" {
			continue
		}
		if !c.Verified || c.Workers != 2 || c.Phases[1].Bytes != 1200000 || len(s.Hosts) != 2 || s.Environment.MPI == "" {
			t.Fatalf("%+v", c)
		}
		collective, name := c.Phases[0].Collective, c.Files[0]
		if strings.HasPrefix(c.Backend, "mpio") {
			w.run(0, "h5dump -d data -b LE -o dump.bin "+name)
			name = "dump.bin"
		} else if c.Backend != "posix-collective" {
			continue
		}
		if !bytes.Equal(w.read(name), want) || collective == nil || *collective != strings.HasSuffix(c.Backend, "collective") {
			t.Errorf("%s stores other bytes than posix, or is wrong about being collective: %+v", c.Backend, c)
		}
	}
}

func TestMPIBreakdownAndCube(t *testing.T) {
	w := newWorkplace(t)
	out := w.run(0, mpirun(2)+"h5gauge run --repeat 6 --shape 64,64,64 --transfer :,:,8 --decompose cyclic --breakdown --exchange ISend "+
		"--hint cb_nodes=1 --out r.cubex"+sharedBackends).
		fitsTheTerminal().says("data verified", "slowest", "others-requests", "MPI_Isend", "in the POSIX calls",
		"in the whole collective call", "every transfer was collective")
	if strings.Count(out.stdout.String(), "Dataset ") != 1 || strings.Count(out.stderr.String(), "Saved") != 1 {
		t.Errorf("more than one rank printed:\n%s%s", &out.stdout, &out.stderr)
	}
	w.run(0, "tar xOf r.cubex anchor.xml").says("<name>rank 0<", "<name>rank 1<", "<name>exchange<")
	w.run(0, "HDF5_MPI_OPT_TYPES=0 "+mpirun(2)+"h5gauge run --shape 4K --transfer 100 --repeat 1 --backend mpio-collective "+
		"--no-save").says("not all collective, because HDF5_MPI_OPT_TYPES")
}

func TestMPILayoutsAndUnevenShares(t *testing.T) {
	w := newWorkplace(t)
	for i, flags := range []string{
		"--transfer :,:,: --chunk none --chunk 8,8,8",
		"--transfer 7,:,: --chunk 7,9,40 --aggregators 2 --collective-buffer 5000 --domains even --gather allgather",
		"--write '1,:,: reopen' --read '5,5,5 walk=random count=7' --decompose cyclic --chunk none --chunk 4,30,40",
		"--write '6,6,6 walk=random count=9' --read ':,:,3 stride=2,2,2'",
		"--transfer 3,:,: --chunk 4,15,40 --filter shuffle,gzip:1 --decompose cyclic --backend posix,mpio-collective",
		"--transfer 12,:,: --chunk 4,15,40 --filter gzip:1 --backend mpio-collective",
	} {
		if !strings.Contains(flags, "--backend") {
			flags += sharedBackends
		}
		for _, c := range w.summary(mpirun(3+i%2) + "h5gauge run --repeat 1 --shape 20,30,40 " + flags).Cases {
			if !c.Verified {
				t.Errorf("%s: %+v", flags, c)
			}
		}
	}
}

func TestMPIRefusals(t *testing.T) {
	w := newWorkplace(t)
	for line, want := range map[string]string{
		"run --workers 3": "the ranks are the workers", "tune --shape 9": "without mpirun",
		"run --backend posix-collective --aggregators 3": "2 ranks",
		"run --backend mpio --chunk 8 --filter gzip":     "mpio-collective",
	} {
		w.run(2, mpirun(2)+"h5gauge "+line).says(want)
	}
	// Rank 1 has a file system of its own on the folder.
	const blind = `sh -c '[ $` + mpitest.RankVariable + ` = 0 ] || exec unshare -m sh -c "mount -t tmpfs none small; exec $*"; exec "$@"' - h5gauge run --repeat 6 --dir small --shape 4K --transfer 100 --no-save --backend `
	w.run(2, w.onSmallDisk("1M", mpirun(2)+blind+"mpio </dev/null")).says("rank 1 on", "does not see --dir small")
	w.run(0, w.onSmallDisk("8M", mpirun(2)+blind+"all </dev/null && [ -z \"$(ls -A small)\" ]")).says("data verified",
		"mpio-collective skipped: it shares one file")
	if left := w.glob("h5gauge*"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestMPINamesAFileSizeLimit(t *testing.T) {
	newWorkplace(t).run(0, "! "+mpirun(2)+"sh -c 'ulimit -f 16000; exec h5gauge run --repeat 1 --no-save --shape 2560,1024 "+
		"--backend mpio-collective'").
		says("mpio-collective failed", "file too large", "ulimit -f")
}

func TestMPIFaults(t *testing.T) {
	for _, job := range []string{"h5gauge run --backend posix-collective", "h5gauge run --backend sec2",
		"h5gauge run --backend mpio-collective", "--mca io romio321 h5gauge run --backend mpio-collective"} {
		t.Run(job, func(t *testing.T) {
			w := newWorkplace(t)
			if strings.Contains(job, "--mca") && !mpitest.OpenMPI {
				t.Skip("MPICH has only ROMIO")
			}
			w.run(1, w.fillingDisk(mpirun(2)+job)).says("h5gauge: ", "rank ", "no space left on device")
			w.requireCompletedRounds()
			w.requireNoProcess()
		})
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(fmt.Sprint("a rank is ", signal), func(t *testing.T) {
			w := newWorkplace(t)
			running := w.start("! " + mpirun(3) + "h5gauge run --shape 4M --transfer 4K --repeat 10000 --out result.json " +
				"--backend mpio-collective,posix-collective")
			w.awaitResult()
			pid := w.processes()["2"]
			if pid == 0 {
				t.Fatalf("running: %v", w.processes())
			}
			w.must(syscall.Kill(pid, signal))
			running.wait(0)
			w.requireCompletedRounds()
			w.requireNoProcess()
			if mpitest.OpenMPI {
				running.says("rank 2 ")
			} else { // this launcher gives the others no time to clean up
				w.run(0, "h5gauge run --shape 4K --repeat 1 --no-save")
			}
			w.requireNoScratch()
		})
	}
}

func TestMPIBeffOfTheNetwork(t *testing.T) {
	for ranks, flags := range map[int]string{2: "", 4: " --acyclic"} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			w := newWorkplace(t)
			w.beff(mpirun(ranks)+"h5gauge beff --network --max-size 256K"+flags).says(fmt.Sprintf("x %d processes, Lmax = ",
				ranks), "received data checked")
			w.requireEffective(ranks)
			// The line of 4 has 6 messages, its square 8; with 2 ranks, each sends both ways.
			cases, messages := decode[summary](w, w.read("b.json")).Cases, map[int][]int64{2: {4, 4}, 4: {6, 8}}[ranks]
			for pattern, want := range messages {
				if p := cases[3*pattern].Phases[0]; p.Bytes != want*p.Transfers/int64(ranks) {
					t.Errorf("pattern %d moves %d bytes in %d turns", pattern, p.Bytes, p.Transfers)
				}
			}
		})
	}
}

func TestMPIExamplesOfTheManual(t *testing.T) { runManual(t, mpiExamples) }

func TestMPIABadFileEndsInAMessage(t *testing.T) {
	w := newWorkplace(t)
	w.withBadFiles()
	w.run(2, mpirun(2)+"h5gauge run --no-save --like link.h5:d").says("link.h5", "pipe")
	w.run(0, "! "+mpirun(2)+"h5gauge run --repeat 6 --no-save --like cycle.h5:d --transfer 32").says("cycle.h5", "damaged")
	w.requireNoProcess()
	w.requireNoScratch()
	w.python("h5py.File('sound.h5', 'w')['d'] = np.arange(64)")
	if c := w.summary(mpirun(2) + "h5gauge run --like sound.h5 --transfer 32 --repeat 1 --backend mpio").Cases[0]; !c.Verified {
		t.Errorf("guarded ranks give %+v", c)
	}
}

func TestMPIRanksAreTraced(t *testing.T) {
	w := newWorkplace(t)
	const job = "h5gauge run --backend mpio-collective --shape 64,1024 --transfer 8,1024 --repeat 1 --no-verify --no-save"
	s, _ := w.trace(0, "-- env "+mpirun(2)+job)
	var written int64
	for _, d := range s.Datasets {
		written += d.BytesWritten
	}
	if len(s.Processes) != 2 || s.Processes[0].Rank+s.Processes[1].Rank != 1 || !s.Parallel || written != 2*64*1024*4 {
		t.Errorf("%d bytes were written by %+v", written, s.Processes)
	}
	w.run(125, mpirun(2)+"h5gauge trace -- true").says("put mpirun after --")
}

func TestMPIDurationsMetadataAndSuites(t *testing.T) {
	w := newWorkplace(t)
	run := mpirun(3) + "h5gauge run --shape 20,1024 --transfer 3,: --duration 40ms --shared --update "
	for _, update := range []string{"'1,512 walk=shuffle'" + sharedBackends, "'1,512 reads=50%' --backend posix,mpio,mpio-collective"} {
		for _, c := range w.detailed(run + update).Cases {
			if !c.Verified || c.Phases[2].Seconds[0] < 0.04 {
				t.Errorf("%+v", c)
			}
		}
	}
	w.requireMeta(mpirun(2)+"h5gauge meta --count 11 --shared", 9, 11)
	w.suite("s.toml", "[[job]]\nshape = '4K'\nbackend = 'mpio'\n[[job]]\nshape = '100TiB'\n[[job]]\ncommand = 'meta'\ncount = 4\n")
	w.run(1, mpirun(2)+"h5gauge suite s.toml --repeat 1 --out s.json")
	if s := decode[suiteResult](w, w.read("s.json")); s.statuses() != "pass fail pass" {
		t.Errorf("the jobs are %+v", s.Jobs)
	}
	w.run(0, mpirun(2)+"h5gauge suite --check")
}
