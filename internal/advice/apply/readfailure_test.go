package apply

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/source"
)

// failingRead fails one read, whose number is in FAIL_READ, and then creates the file "failed".
const failingRead = `
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    static int wanted, count;
    int number = getenv("FAIL_READ") ? atoi(getenv("FAIL_READ")) : 0;
    if (number != wanted)
        wanted = number, count = 0;
    if (++count != wanted)
        return syscall(SYS_pread64, fd, data, size, offset);
    close(creat("failed", 0600));
    errno = EIO;
    return -1;
}
ssize_t pread64(int fd, void *data, size_t size, off_t offset) { return pread(fd, data, size, offset); }
`

// The largest dataset is a coordinate only by an attribute, and has so many that they lie outside its header.
const filesToChooseFrom = `
import h5py, numpy as np
with h5py.File('other.h5', 'w') as f:
    f['d'] = np.ones(3)
with h5py.File('in.h5', 'w', libver='latest') as f:
    for name, length in {'g/data': 300, 'small': 200, 'height': 400, '[s]mall': 100}.items():
        f.create_dataset(name, data=np.ones(length), chunks=(50,))
        f[name].attrs.update({f'a{i}': i for i in range(10)})
        f[name].dims[0].label = 'x'
    f['small'].attrs['coordinates'] = 'height'
    f['link'] = h5py.ExternalLink('other.h5', 'd')
    f.create_dataset('g/table', data=np.zeros(10, [('k', 'f8')]), chunks=(5,))
    f.create_group('g/_i_table/k').parent.attrs['CLASS'] = 'TINDEX'
`

func TestAFailedReadNeverChangesTheChoice(t *testing.T) {
	if os.Getenv("FAIL_READ") == "" {
		rerunWithFailingReads(t)
		return
	}
	spec := func(w Spec) func() (any, error) { return func() (any, error) { return w.On("in.h5") } }
	for name, choose := range map[string]func() (any, error){
		"the default":      spec(Spec{Chunk: TypedChunk("7")}),
		"a glob":           spec(Spec{Chunk: TypedChunk("7"), Datasets: []string{"**"}}),
		"a glob with axes": spec(Spec{Chunk: TypedChunk("x=7"), Datasets: []string{"*"}}),
		"like a glob":      spec(Spec{Chunk: TypedChunk("7"), Datasets: []string{"[s]mall"}}),
		"axes":             spec(Spec{Chunk: TypedChunk("x=7")}),
		"a label":          func() (any, error) { return source.Labelled("in.h5", []string{"data"}) },
		"explain": func() (any, error) {
			s, err := source.Explore("in.h5")
			if err != nil {
				return nil, err
			}
			return []any{s.Description, s.Choice, s.Contents().Problems}, nil
		},
	} {
		t.Setenv("FAIL_READ", "0")
		want, err := choose()
		if err != nil {
			t.Fatal(err)
		}
		for read := 1; ; read++ {
			t.Setenv("FAIL_READ", strconv.Itoa(read))
			got, err := choose()
			if err != nil && !errors.Is(err, syscall.EIO) || err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s, with read %d failing: got %v and %v, want %v or EIO", name, read, got, err, want)
			}
			if os.Remove("failed") == nil {
				continue
			}
			if read < 10 {
				t.Errorf("%s: only %d reads were seen", name, read-1)
			}
			break
		}
	}
}

func rerunWithFailingReads(t *testing.T) {
	dir := t.TempDir()
	run := func(environment []string, words ...string) {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = dir
		command.Env = append(os.Environ(), environment...)
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	self, err := os.Executable()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "fail.c"), []byte(failingRead), 0o600)); err != nil {
		t.Fatal(err)
	}
	run(nil, "cc", "-shared", "-fPIC", "-o", "fail.so", "fail.c")
	run(nil, "/usr/bin/python3", "-c", filesToChooseFrom)
	run([]string{"FAIL_READ=0", "LD_PRELOAD=./fail.so"}, self, "-test.run", "^"+t.Name()+"$")
}
