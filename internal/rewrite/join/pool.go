package join

import (
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/native/codec"
)

// maxIdleReaders bounds the inputs that stay open while no thread reads them. Each takes a descriptor and about 1 MiB.
const maxIdleReaders = 16

// A pool keeps the readers that were used last, and the coders that no thread is using. The zero pool is ready.
type pool struct {
	mutex   sync.Mutex
	readers []*pooledReader // the one that was taken last comes last
	coders  []*codec.Coder
}

// A readerKey is a variable in one input.
type readerKey struct {
	variable *variable
	input    int
}

type pooledReader struct {
	*reader
	key     readerKey
	users   int
	release func()
}

// take returns a reader, which open makes if the pool lacks it. The caller passes it to put.
func (p *pool) take(key readerKey, open func() (*reader, func(), error)) (*pooledReader, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	taken := &pooledReader{key: key}
	if at := slices.IndexFunc(p.readers, func(r *pooledReader) bool { return r.key == key }); at >= 0 {
		taken = p.readers[at]
		p.readers = slices.Delete(p.readers, at, at+1)
	} else {
		p.closeIdle(maxIdleReaders - 1)
		var err error
		taken.reader, taken.release, err = open()
		if err != nil {
			return nil, err
		}
	}
	taken.users++
	p.readers = append(p.readers, taken)
	return taken, nil
}

func (p *pool) put(r *pooledReader) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	r.users--
}

// closeIdle closes readers that no thread is using, the oldest first, until only keep are left.
func (p *pool) closeIdle(keep int) {
	excess := len(p.readers) - keep
	p.readers = slices.DeleteFunc(p.readers, func(r *pooledReader) bool {
		if excess <= 0 || r.users > 0 {
			return false
		}
		excess--
		r.release()
		return true
	})
}

func (p *pool) takeCoder() *codec.Coder {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.coders) == 0 {
		return &codec.Coder{}
	}
	coder := p.coders[len(p.coders)-1]
	p.coders = p.coders[:len(p.coders)-1]
	return coder
}

func (p *pool) putCoder(coder *codec.Coder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.coders = append(p.coders, coder)
}

// close empties the pool, which can then be used again.
func (p *pool) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closeIdle(0)
	for _, coder := range p.coders {
		coder.Close()
	}
	p.coders = nil
}
