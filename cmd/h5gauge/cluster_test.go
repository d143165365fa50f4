//go:build mpi

package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/mpi/mpitest"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Open MPI's own MPI-IO can lose data with cb_nodes.
const romio = "OMPI_MCA_io=romio321 "

func TestMPIGridsHintSetsAndAggregators(t *testing.T) {
	w := newWorkplace(t)
	s := w.summary(romio + mpirun(4) + "h5gauge run --repeat 1 --rank-shape 4,6,8 --grid 1,2,2 --shared --aggregators 1 --aggregators 2 " +
		"--hint Mine=Kept --hint-set none --hint-set 'cb_nodes=2 cb_config_list=*:1,x:2'" + sharedBackends)
	var got []string
	for _, c := range s.Cases {
		got = append(got, c.Backend+c.Settings["aggregators"]+c.Settings["hint Mine"]+c.Settings["hint cb_config_list"])
		if !c.Verified || c.Phases[0].Transfers != 4 || c.Phases[0].Bytes != 4*4*6*8*4 {
			t.Errorf("%+v", c)
		}
	}
	want := "posix posix-collective1 posix-collective2 mpioKept mpioKept*:1,x:2 mpio-collectiveKept mpio-collectiveKept*:1,x:2"
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("the cases are %q", got)
	}
	if mpitest.OpenMPI {
		w.run(0, mpirun(2)+"h5gauge run --repeat 6 --rank-shape 8 --backend mpio --hint cb_nodes=2 --no-verify --no-save").says("can lose data")
	}
}

func TestMPITheBestWayCompilesAndMakesTheSameFile(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, romio+mpirun(2)+"h5gauge run --repeat 6 --rank-shape 8,8 --chunk 8,8 --filter shuffle,gzip:1 --alignment 4K --fill-time never "+
		`--backend posix,mpio-collective --hint-set 'cb_nodes=1 note=a"b\' --hint-set cb_nodes=2 --out r.h5`).says("data verified")
	w.python("h5py.File('r.h5', 'a')['observations/seconds'][:] = [1] * 24 + [2] * 12 + [8] * 12 + [4] * 24")
	out := w.run(0, "h5gauge report r.h5").says("To write through HDF5, use mpio-collective [cb_nodes=1",
		"To read through HDF5, use mpio-collective [cb_nodes=2]", "2.0 times as fast")
	calls := regexp.MustCompile(`(?s)hid_t fapl.*?H5FD_MPIO_COLLECTIVE\);`).FindString(out.stdout.String())
	w.suite("way.c", "#include <hdf5.h>\nint main(void) {\nMPI_Init(NULL, NULL);\n"+calls+`
		hid_t file = H5Fcreate("way.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl), space = H5Screate_simple(2, (hsize_t[]){16, 8}, NULL);
		hid_t data = H5Dcreate2(file, "d", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
		int failed = H5Dwrite(data, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, dxpl, (float[128]){1}) || H5Dclose(data) || H5Fclose(file);
		return MPI_Finalize() || failed;
	}`)
	compiler := map[bool]string{true: "h5pcc.openmpi", false: "h5pcc.mpich"}[mpitest.OpenMPI]
	w.run(0, compiler+" -shlib -o way way.c && "+mpirun(1)+"./way")
	w.python("d = h5py.File('way.h5')['d']\n" +
		"assert (d.chunks, d.shuffle, d.compression_opts, d.id.get_chunk_info(0).byte_offset % 4096) == ((8, 8), True, 1, 0)")
}

func TestMPIStartsOnlyAfterTheArgumentsAreRead(t *testing.T) {
	w := newWorkplace(t)
	const unusable = "OMPI_MCA_pml=none PMI_PORT=none PMI_RANK=0 PMI_SIZE=2 " // MPI could not start so
	w.run(0, unusable+"h5gauge run --help-all").says("--rank-shape")
	w.refuses(unusable+"h5gauge run --no-such-flag", "no-such-flag")
	if help := w.run(0, mpirun(3)+"h5gauge run --help").stdout.String(); strings.Count(help, "Usage:") != 1 {
		t.Errorf("more than one rank printed:\n%s", help)
	}
	if text := w.run(2, mpirun(3)+"h5gauge run --no-such-flag").stderr.String(); strings.Count(text, "no-such-flag") != 1 {
		t.Errorf("not one rank complained:\n%s", text)
	}
}

// twoHosts starts a shell in namespaces whose only network is a cable between the hosts one and two. Two has
// a small disk of its own on ./apart. The launchers reach it through ./enter.
const twoHosts = `mkdir -p apart; exec unshare -rnum bash -e <<'END'
hostname one; ip link set lo up
printf '127.0.0.1 localhost\n10.9.0.1 one\n10.9.0.2 two\n' >hosts; mount --bind hosts /etc/hosts
unshare -num sh -c 'hostname two; mount -t tmpfs -o size=2M none apart; touch ready; exec sleep 600' >/dev/null 2>&1 & two=$!
trap 'kill $two' EXIT
until [ -e ready ]; do sleep 0.01; done; rm ready
ip link add near type veth peer name far netns $two
ip addr add 10.9.0.1/24 dev near; ip link set near up
nsenter -t $two -n sh -c 'ip link set lo up; ip addr add 10.9.0.2/24 dev far; ip link set far up'
printf '#!/bin/sh\nwhile [ "$1" != two ]; do shift; done; shift\nexec nsenter -t %s -n -u -m sh -c "cd %s; $*"\n' $two "$PWD" >enter
chmod +x enter
`

func TestMPIAcrossTwoHosts(t *testing.T) {
	w := newWorkplace(t)
	if exec.Command("unshare", "-rn", "ip", "link", "add", "a", "type", "veth", "peer", "name", "b").Run() != nil {
		t.Skip("two hosts need user and network namespaces")
	}
	launch := "mpirun --allow-run-as-root --bind-to none --host one,two --mca plm_rsh_agent $PWD/enter --mca pml ob1 --mca btl self,tcp "
	if !mpitest.OpenMPI {
		launch = "mpiexec.hydra -launcher rsh -launcher-exec $PWD/enter -hosts one,two -genv UCX_TLS self,tcp "
	}
	across := func(flags string) string {
		return twoHosts + launch + "-n 2 h5gauge run --repeat 1 " + flags + " </dev/null\nEND"
	}
	type result struct {
		summary
		Notes []string
		Disks []record.Disk
	}
	w.run(0, across("--rank-shape 64,64 --grid 1,2 --shared --out r.json"+sharedBackends)).says("2 MPI ranks on 2 hosts")
	r := decode[result](w, w.read("r.json"))
	if !slices.Equal(r.Hosts, []string{"one", "two"}) || len(r.Disks) != 2 || !strings.Contains(strings.Join(r.Notes, ""), "over TCP") {
		t.Errorf("%+v", r)
	}
	for _, c := range r.Cases {
		if seen := c.Phases[0].OS; !c.Verified || c.Backend == "posix" && (seen.WrittenBytes != 2*64*64*4 || seen.ReadCalls != 0) {
			t.Errorf("%+v", c)
		}
	}
	w.run(0, across("--dir apart --shape 1MiB --backend posix --no-save")).says("apart on two is on tmpfs", "data verified")
	w.run(2, across("--dir apart --shape 16MiB --backend posix --no-save")).says("apart on two has 2.0 MiB free")
	w.run(2, across("--dir apart --shape 1MiB --backend mpio --no-save")).says("rank 1 on two does not see")
	w.run(0, across("--dir . --dir apart --shape 1MiB --backend posix --no-save")).says("apart on two is on tmpfs", "against the first")
	w.run(2, across("--dir . --dir apart --shape 16MiB --backend posix --no-save")).says("apart on two has 2.0 MiB free")
	w.run(2, across("--dir . --dir apart --shape 1MiB --backend mpio --no-save")).says("does not see --dir apart")
	w.requireNoScratch()
	if w.onDisk() {
		w.run(2, across("--dir apart --shape 1MiB --backend posix-direct --no-save")).says("bypasses nothing on two")
	}
}

func TestMPITheSlurmScriptRuns(t *testing.T) {
	w := newWorkplace(t)
	w.suite("job.sh", strings.NewReplacer("srun --mpi=pmix --kill-on-bad-exit=1 ", mpirun(2), "256,256,256", "8,8,8").
		Replace(blocks(t, "docs/parallel.md", "bash")[0]))
	w.run(0, "SCRATCH=. SLURM_JOB_ID=7 H5GAUGE_REPEAT=1 bash job.sh").says("too few repeats to choose how to write through HDF5", "ways-7.html")
}

func TestMPICleansUpEveryFolder(t *testing.T) {
	w := newWorkplace(t)
	run := mpirun(2) + "h5gauge run --dir a --dir b --shape 1M --backend posix,mpio --shared --out result.json "
	w.run(0, "mkdir a b; "+run+"--repeat 1 && rm result.json").says("against the first folder, a", "data verified")
	if !mpitest.OpenMPI { // Its launcher gives the ranks no time to clean up.
		return
	}
	running := w.start("exec " + run + "--repeat 10000")
	w.awaitResult()
	_ = running.signal(syscall.SIGTERM).cmd.Wait() // Its status depends on the launcher.
	for deadline := time.Now().Add(hung); len(w.glob("[ab]/*")) > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%v is left", w.glob("[ab]/*"))
		}
	}
}
