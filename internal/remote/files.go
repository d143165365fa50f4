package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/arith"
)

// inputs is what this process knows of its remote inputs. The rest of the program passes their names around as it does
// paths, and opens them again and again, so each is fetched through one cache.
var inputs = struct {
	sync.Mutex
	addresses map[string]string // by name, the URL with its secrets
	objects   map[string]*cachedObject
	failures  map[string]error // of the objects that could not be opened
	ctx       context.Context
	client    *Client
	access    Access
	dir       string
	store     *os.File // the blocks of all objects, one after the other
	storeEnd  int64
}{addresses: map[string]string{}, objects: map[string]*cachedObject{}, failures: map[string]error{}}

// Use says how remote inputs are reached from now on, and in which folder their fetched parts are kept; "" is the
// system's temporary folder. Fetching ends when ctx does.
func Use(ctx context.Context, access Access, dir string) {
	inputs.Lock()
	defer inputs.Unlock()
	if inputs.client == nil || access != inputs.access {
		inputs.client = NewClient(ctx, access)
	}
	inputs.ctx = ctx
	inputs.access = access
	inputs.dir = dir
}

var watcher atomic.Pointer[func(Traffic)]

// Watch has a function, which may be nil, hear of the traffic after each read that had to fetch something.
func Watch(hear func(Traffic)) { watcher.Store(&hear) }

var fetchesAll atomic.Bool

// ExpectFetchAll says whether the inputs will be fetched whole. If so, a read before that fetches the bytes around it too,
// which saves requests and wastes nothing.
func ExpectFetchAll(expected bool) { fetchesAll.Store(expected) }

// Forget drops all that was fetched, and the counts of it, until the next Use. No remote input may be open.
func Forget() {
	inputs.Lock()
	defer inputs.Unlock()
	if inputs.store != nil {
		_ = inputs.store.Close() // It has no name, so that removes it.
	}
	inputs.store = nil
	inputs.client = nil
	inputs.storeEnd = 0
	clear(inputs.objects)
	clear(inputs.failures)
}

// Split separates URL:DATASET. It returns a name for the URL that holds no secret, and that this process can open.
func Split(operand string) (name, dataset string) {
	inputs.Lock()
	defer inputs.Unlock()
	for end := len(operand); end > 0; end = strings.LastIndexByte(operand[:end], ':') {
		if inputs.addresses[operand[:end]] != "" {
			return operand[:end], strings.TrimPrefix(operand[end:], ":")
		}
	}
	address, dataset := cutDataset(operand)
	name = withoutSecrets(address)
	for n := 2; cmp.Or(inputs.addresses[name], address) != address; n++ { // Two URLs may differ only in their queries.
		base, _, _ := strings.Cut(name, "?")
		name = fmt.Sprintf("%s?%s%d", base, hidden, n)
	}
	inputs.addresses[name] = address
	return name, dataset
}

// objectNamed makes the first request for an object.
func objectNamed(name string) (*cachedObject, error) {
	inputs.Lock()
	defer inputs.Unlock()
	if object, err := inputs.objects[name], inputs.failures[name]; object != nil || err != nil {
		return object, err
	}
	if inputs.client == nil {
		return nil, errors.New("only explain, tune and rechunk read a URL; download the file, and give its path")
	}
	head := make([]byte, blockBytes)
	object, err := inputs.client.Open(inputs.ctx, cmp.Or(inputs.addresses[name], name), head)
	if err != nil {
		inputs.failures[name] = err
		return nil, err
	}
	if inputs.store == nil {
		inputs.store, err = os.CreateTemp(inputs.dir, ".h5gauge-fetched-")
		if err != nil {
			return nil, &Error{fmt.Errorf("cannot keep a temporary copy: %w", err)}
		}
		_ = os.Remove(inputs.store.Name()) // It lasts while it is open.
	}
	c := &cachedObject{
		Object: object, ctx: inputs.ctx, serial: uint64(len(inputs.objects)), store: inputs.store, base: inputs.storeEnd,
		held: map[int64]uint64{0: 1},
	}
	if _, err := c.store.WriteAt(head[:min(blockBytes, c.size)], c.base); err != nil {
		return nil, storeError(c.store, err)
	}
	inputs.storeEnd += arith.CeilDiv(c.size, blockBytes) * blockBytes
	inputs.objects[name] = c
	return c, nil
}

// A File is a user's file that is open for reading, wherever it is.
type File interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// Open is os.Open for a name that may be a URL.
func Open(name string) (File, error) {
	if !IsURL(name) {
		return os.Open(name)
	}
	object, err := objectNamed(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return objectFile{object, name}, nil
}

// Stat is os.Stat for a name that may be a URL. It describes the version that is being read.
func Stat(name string) (fs.FileInfo, error) {
	if !IsURL(name) {
		return os.Stat(name)
	}
	file, err := Open(name)
	if err != nil {
		return nil, err
	}
	return file.Stat()
}

// An objectFile is a File, and its own FileInfo.
type objectFile struct {
	*cachedObject
	name string
}

func (objectFile) Close() error                 { return nil }
func (f objectFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f objectFile) Name() string               { return Base(f.name) }
func (objectFile) Mode() fs.FileMode            { return 0o444 }
func (objectFile) IsDir() bool                  { return false }

func (f objectFile) ModTime() time.Time {
	modified, _ := http.ParseTime(f.modified) // It is zero if the server gives none.
	return modified
}

// Sys gives each object an inode of its own, on a device that no disk has.
func (f objectFile) Sys() any { return &syscall.Stat_t{Dev: math.MaxUint64, Ino: f.serial} }

// IsPrivate reports whether a name is a URL that is read with credentials. What is made from it should be private too.
func IsPrivate(name string) bool {
	inputs.Lock()
	defer inputs.Unlock()
	object := inputs.objects[name]
	return object != nil && object.hasCredentials()
}

// FetchAll fetches the rest of a file with several requests at a time, for a caller that will read all of it. It does
// nothing for a local file.
func FetchAll(name string, progress func(done float64)) error {
	if !IsURL(name) {
		return nil
	}
	object, err := objectNamed(name)
	if err != nil {
		return err
	}
	return object.fetchAll(progress)
}

// Unfetched returns the disk space that FetchAll would still take for a name. It is 0 for a path, and for a URL that
// cannot be opened.
func Unfetched(name string) int64 {
	if !IsURL(name) {
		return 0
	}
	object, err := objectNamed(name)
	if err != nil {
		return 0
	}
	return object.unfetched()
}

// Confirm returns an error if a read of any remote input has failed, or if one of them changed between two reads. It
// comes before a result is given, since a caller may have taken a failed read for a part that the file lacks.
func Confirm() error {
	inputs.Lock()
	defer inputs.Unlock()
	for _, object := range inputs.objects {
		if err := object.confirm(); err != nil {
			return err
		}
	}
	return nil
}

// Fetched returns the traffic for all inputs so far.
func Fetched() Traffic {
	inputs.Lock()
	defer inputs.Unlock()
	if inputs.client == nil {
		return Traffic{}
	}
	return inputs.client.Traffic()
}

// FirstBytes is Client.TakeFirstBytes for the inputs.
func FirstBytes() []float64 {
	inputs.Lock()
	defer inputs.Unlock()
	if inputs.client == nil {
		return nil
	}
	return inputs.client.TakeFirstBytes()
}
