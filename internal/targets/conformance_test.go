//go:build mpi

package targets

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/native/mpi/mpitest"
	"github.com/h5gauge/h5gauge/internal/targets/twophase"
	"github.com/h5gauge/h5gauge/storage"
	"github.com/h5gauge/h5gauge/storage/storagetest"
)

var ranks *group.Ranks

// Under mpirun, rank 0 runs the tests and the others take part in its calls.
func TestMain(m *testing.M) {
	gob.Register(call{})
	gob.Register(outcome{})
	startErr := h5.Start()
	comm, err := mpi.Start()
	if err := cmp.Or(startErr, err); err != nil {
		panic(err)
	}
	if comm == nil {
		os.Exit(m.Run())
	}
	status := 0
	ranks = group.Join(context.Background(), comm, func(err error) { panic(err) })
	if comm.Rank() == 0 {
		status, err = m.Run(), ranks.Close()
	} else {
		err = ranks.Serve(context.Background())
	}
	mpi.Finalize()
	if err != nil {
		panic(err)
	}
	os.Exit(status)
}

func TestParallelBackendsConform(t *testing.T) {
	if ranks == nil {
		// Unlike the program, tests call MPI from one thread after another.
		t.Setenv("OMPI_MPI_THREAD_LEVEL", "2")
		t.Setenv("MPIR_CVAR_DEFAULT_THREAD_LEVEL", "MPI_THREAD_SERIALIZED")
		jobs := []string{mpitest.Launcher(2)} // MPICH's ranks spin while they wait, and more than the cores crawl
		if mpitest.OpenMPI {
			jobs = []string{mpitest.Launcher(3), mpitest.Launcher(2) + "--mca io romio321"}
		}
		for _, job := range jobs {
			words := append(strings.Fields(job), os.Args[0], "-test.run", t.Name(), "-test.timeout", "8m")
			if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS") {
				t.Errorf("%s: %v\n%s", job, err, out)
			}
		}
		return
	}
	specs := []runner.Target{HDF5{hdf5io.Options{Driver: drivers.MPIO{}}}, HDF5{hdf5io.Options{Driver: drivers.MPIO{Collective: true}}}}
	for knobs := 0; knobs < 1<<5 && os.Getenv("OMPI_MCA_io") == ""; knobs++ { // they use no MPI-IO
		on := func(bit int) int { return knobs >> bit & 1 }
		specs = append(specs, Collective{twophase.Options{
			Isend: on(0) == 1, Allgather: on(1) == 1, Even: on(2) == 1, Aggregators: on(3) * ranks.Size(),
			BufferBytes: int64(on(4)) * 30001,
		}})
	}
	for _, spec := range specs {
		t.Run(fmt.Sprint(Name(spec), spec), func(t *testing.T) { storagetest.Run(t, &spread{Backend: spec.New(newEnv()), spec: spec}) })
	}
}

func newEnv() runner.Env {
	return runner.Env{Shared: true, Recorder: scope.New(func() time.Duration { return 0 })}
}

// A call is one method of a back end or its open file, made by every rank.
type call struct {
	Method  string
	Spec    runner.Target
	Path    string
	Dataset storage.Dataset
	Slabs   []slab // by rank
}

type slab struct {
	storage.Selection
	Data []byte
}

type outcome struct {
	Data  []byte
	Error string
}

func (c call) Run(_ context.Context, m *group.Member) (any, error) {
	var out outcome
	var err error
	file, _ := m.State.(interface {
		Begin(storage.Dataset) error
		End() error
		Close() error
	})
	switch c.Method {
	case "Create":
		m.State, err = c.Spec.New(newEnv()).Create(c.Path)
	case "Update":
		m.State, err = c.Spec.New(newEnv()).(storage.Updater).Update(c.Path)
	case "Open":
		m.State, err = c.Spec.New(newEnv()).Open(c.Path)
	case "Begin":
		err = file.Begin(c.Dataset)
	case "WriteSlab":
		err = file.(storage.Writer).WriteSlab(c.Slabs[m.Rank].Selection, c.Slabs[m.Rank].Data)
	case "ReadSlab":
		out.Data = make([]byte, len(c.Slabs[m.Rank].Data))
		err = file.(storage.Reader).ReadSlab(c.Slabs[m.Rank].Selection, out.Data)
	case "End":
		err = file.End()
	case "Close":
		err = file.Close()
	}
	if err != nil {
		out.Error = err.Error()
	}
	return out, nil
}

// A spread is a back end and its one open file. It deals each selection out among the ranks.
type spread struct {
	storage.Backend
	spec    runner.Target
	dataset storage.Dataset
	turn    int
}

func (s *spread) do(c call) ([]outcome, error) {
	c.Spec = s.spec
	outcomes, err := group.Do[outcome](context.Background(), ranks, ranks.Size(), c)
	for _, o := range outcomes {
		if o.Error != "" {
			err = errors.Join(err, errors.New(o.Error))
		}
	}
	return outcomes, err
}

func (s *spread) simply(method, path string) error {
	_, err := s.do(call{Method: method, Path: path, Dataset: s.dataset})
	return err
}

func (s *spread) Create(path string) (storage.Writer, error) { return s, s.simply("Create", path) }
func (s *spread) Update(path string) (storage.Writer, error) { return s, s.simply("Update", path) }
func (s *spread) Open(path string) (storage.Reader, error)   { return s, s.simply("Open", path) }
func (s *spread) End() error                                 { return s.simply("End", "") }
func (s *spread) Close() error                               { return s.simply("Close", "") }

func (s *spread) Begin(d storage.Dataset) error {
	s.dataset = d
	return s.simply("Begin", "")
}

func (s *spread) WriteSlab(sel storage.Selection, p []byte) error {
	return s.transfer("WriteSlab", sel, p)
}
func (s *spread) ReadSlab(sel storage.Selection, p []byte) error {
	return s.transfer("ReadSlab", sel, p)
}

func (s *spread) transfer(method string, sel storage.Selection, p []byte) error {
	n := ranks.Size()
	c := call{Method: method, Slabs: slices.Repeat([]slab{{sel, p}}, n)}
	if s.dataset.Shape == nil || len(p) == 0 || s.dataset.CheckSlab(&sel, len(p)) != nil {
		_, err := s.do(c)
		return err
	}
	// The axis changes with each transfer. Large ones keep to the first, to stay quick.
	s.turn++
	if len(p) > 1<<18 {
		s.turn = 0
	}
	axis := s.turn % len(sel.Start)
	blockBytes := s.dataset.Type.Size * sel.Block[axis]
	for a := axis + 1; a < len(sel.Start); a++ {
		blockBytes *= sel.Count[a] * sel.Block[a]
	}
	for rank := range c.Slabs {
		part := storage.Selection{Start: slices.Clone(sel.Start), Stride: slices.Clone(sel.Stride),
			Count: slices.Clone(sel.Count), Block: sel.Block}
		part.Count[axis] = (sel.Count[axis] + int64(n-1-rank)) / int64(n)
		if part.Count[axis] > 0 {
			part.Start[axis], part.Stride[axis] = sel.Start[axis]+int64(rank)*sel.Stride[axis], int64(n)*sel.Stride[axis]
		}
		c.Slabs[rank] = slab{Selection: part}
	}
	blocks := slices.Collect(slices.Chunk(p, int(blockBytes)))
	owner := func(i int) int { return i % int(sel.Count[axis]) % n }
	for i, block := range blocks {
		c.Slabs[owner(i)].Data = append(c.Slabs[owner(i)].Data, block...)
	}
	outcomes, err := s.do(c)
	for i := 0; err == nil && method == "ReadSlab" && i < len(blocks); i++ {
		data := &outcomes[owner(i)].Data
		*data = (*data)[copy(blocks[i], *data):]
	}
	return err
}
