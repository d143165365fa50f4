package isolate

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// variable gives a child the identifier of the shared memory, and the descriptors of the real standard error and of its caller.
const variable = "H5GAUGE_SUPERVISOR"

const (
	maxProcesses   = 512 // the child and its workers
	maxTemporaries = 64
)

// A sharedState is all that a supervisor knows of its child. It holds no pointer.
type sharedState struct {
	joined      atomic.Int32
	processes   [maxProcesses]process
	temporaries [maxTemporaries]temporary
}

// A process is what one process is doing to users' files.
type process struct {
	pid   atomic.Int32
	calls atomic.Int32  // under way
	bulk  atomic.Bool   // the last call moves data
	steps atomic.Uint64 // grows for as long as the library returns
	file  text
}

type temporary struct {
	used atomic.Bool
	path text
}

// A text ends at its first NUL.
type text [unix.PathMax]byte

func (t *text) set(s string) { t[copy(t[:len(t)-1], s)] = 0 }

func (t *text) String() string {
	s, _, _ := bytes.Cut(t[:], []byte{0})
	return string(s)
}

var (
	private    sharedState
	state      = &private
	self       = &private.processes[0]
	stateMutex sync.Mutex
	lastInput  *Input

	caller *os.File     // the connection to the supervisor, in a process that a Call started
	tell   func(string) // shows the user a line
)

// RuntimeStderr is descriptor 2, to which the runtime and C write. Workers must get it as theirs. In a
// supervised process it leads to the supervisor, and os.Stderr leads to the user.
var RuntimeStderr = os.Stderr

// newSharedState uses System V memory, which neither `ulimit -f` nor `ulimit -n` restricts.
func newSharedState() (b *sharedState, id int, err error) {
	id, err = unix.SysvShmGet(unix.IPC_PRIVATE, int(unsafe.Sizeof(private)), unix.IPC_CREAT|0o600)
	if err != nil {
		return nil, 0, err
	}
	defer unix.SysvShmCtl(id, unix.IPC_RMID, nil) //nolint:errcheck // it goes with its last process
	b, err = attach(id)
	return b, id, err
}

func attach(id int) (*sharedState, error) {
	memory, err := unix.SysvShmAttach(id, 0, 0)
	if err != nil {
		return nil, err
	}
	if len(memory) != int(unsafe.Sizeof(private)) {
		return nil, unix.EINVAL
	}
	return (*sharedState)(unsafe.Pointer(&memory[0])), nil
}

func (b *sharedState) detach() {
	_ = unix.SysvShmDetach(unsafe.Slice((*byte)(unsafe.Pointer(b)), unsafe.Sizeof(*b))) // it is attached
}

// Join connects this process to its supervisor, if it or its leader has one. It comes first in main, whose
// goroutine is locked to the main thread. What this package has to say goes to tellUser.
func Join(tellUser func(line string)) {
	tell = tellUser
	var id, stderr, connection int
	if _, err := fmt.Sscan(os.Getenv(variable), &id, &stderr, &connection); err != nil {
		return
	}
	shared, err := attach(id)
	if err != nil {
		return
	}
	state = shared
	slot := shared.joined.Add(1) - 1
	if slot < maxProcesses {
		self = &shared.processes[slot]
		self.pid.Store(int32(os.Getpid()))
	}
	if slot == 0 {
		unix.CloseOnExec(stderr)
		unix.CloseOnExec(connection)
		os.Stderr = os.NewFile(uintptr(stderr), "/dev/stderr")
		caller = os.NewFile(uintptr(connection), "the supervisor")
		cleanUpIfOrphaned()
	}
}

// Supervised reports whether a Call started this process or its leader.
func Supervised() bool { return os.Getenv(variable) != "" }

// An Input is a file that this program did not write. On a nil one, the methods do nothing.
type Input struct{ Name string }

// Enter notes the start of a call of the library on the file's metadata.
func (in *Input) Enter() { in.enter(false) }

// EnterTransfer is Enter for a call that moves data, and so may compute for long.
func (in *Input) EnterTransfer() { in.enter(true) }

func (in *Input) enter(bulk bool) {
	if in == nil {
		return
	}
	stateMutex.Lock()
	defer stateMutex.Unlock()
	if lastInput != in {
		lastInput = in
		self.file.set(in.Name)
	}
	self.bulk.Store(bulk)
	self.steps.Add(1)
	self.calls.Add(1)
}

// Step notes that a call with several steps is getting on.
func (in *Input) Step() {
	if in != nil {
		self.steps.Add(1)
	}
}

// Leave notes the end of a call.
func (in *Input) Leave() {
	if in != nil {
		self.calls.Add(-1)
	}
}

// Pause keeps the supervisor from taking a wait for a hang, until resume is called. It is for a wait that has a limit
// of its own, inside a call.
func Pause() (resume func()) {
	self.calls.Add(-1)
	return func() {
		self.steps.Add(1)
		self.calls.Add(1)
	}
}

// Temporary has a file or a folder removed if this process crashes, is aborted or loses its supervisor before
// release is called. Only the leader may call it. A second release does nothing.
func Temporary(path string) (release func()) {
	stateMutex.Lock()
	defer stateMutex.Unlock()
	for i := range state.temporaries {
		t := &state.temporaries[i]
		if !t.used.Load() && len(path) < len(t.path) { // a cut path would name something else
			t.path.set(path)
			t.used.Store(true)
			return sync.OnceFunc(func() { t.used.Store(false) })
		}
	}
	return func() {}
}

func (b *sharedState) temporaryPaths() (paths []string) {
	for i := range b.temporaries {
		if t := &b.temporaries[i]; t.used.Load() {
			paths = append(paths, t.path.String())
		}
	}
	return paths
}

// callers returns the processes that are in a call on an input.
func (b *sharedState) callers() (callers []*process) {
	for i := range min(b.joined.Load(), maxProcesses) {
		if p := &b.processes[i]; p.calls.Load() > 0 {
			callers = append(callers, p)
		}
	}
	return callers
}
