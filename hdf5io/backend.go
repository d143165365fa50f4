// Package hdf5io is the storage.Backend on libhdf5.
package hdf5io

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/storage"
)

// Off switches off the chunk cache or the sieve buffer, where 0 would ask for the default.
const Off = -1

// A FillTime says when the library writes fill values into newly allocated space.
type FillTime int

// The fill times.
const (
	FillIfSet FillTime = iota // the library's default
	FillAlloc
	FillNever
)

// String returns "ifset", "alloc" or "never".
func (f FillTime) String() string { return [...]string{"ifset", "alloc", "never"}[f] }

// Options configure a Backend. A zero field leaves the linked library's default.
type Options struct {
	Driver          drivers.Driver
	CacheBytes      int64 // the chunk cache, or Off
	CacheSlots      int64
	SieveBytes      int64 // the sieve buffer of contiguous data, or Off
	Alignment       int64 // objects of Threshold bytes or more start at a multiple of this
	Threshold       int64
	PageBytes       int64 // allocate new files in pages; 4 KiB by default with a page buffer
	PageBufferBytes int64
	FillTime        FillTime
	// Native has reads deliver numbers in this machine's byte order, as most programs ask for them.
	// Writes still take the file's.
	Native bool
	// Points has a batch of single elements selected as points, and not as h5py's union of hyperslabs, which is slow
	// to build.
	Points bool
	// Recorder, if set, has each transfer of the MPIO driver counted as "collective", or as
	// "independent: " and the library's reason.
	Recorder storage.Recorder
}

// A Backend stores datasets in HDF5 files. It is a storage.Updater.
type Backend struct {
	access  h5.Access
	cache   h5.Cache
	fill    FillTime
	native  bool
	points  bool
	counter storage.Recorder // nil unless transfers are counted
	invalid error
}

// New returns a back end. Check, Create and Open report unusable options.
func New(o Options) *Backend {
	driver, err := drivers.Resolve(o.Driver)
	library := h5.Library()
	b := &Backend{
		access: h5.Access{
			Driver:          driver,
			Alignment:       o.Alignment,
			Threshold:       max(o.Threshold, 1),
			SieveBytes:      o.SieveBytes,
			PageBytes:       o.PageBytes,
			PageBufferBytes: o.PageBufferBytes,
		},
		cache: h5.Cache{
			Bytes: max(cmp.Or(o.CacheBytes, library.CacheBytes), 0),
			Slots: cmp.Or(o.CacheSlots, library.CacheSlots),
		},
		fill:   o.FillTime,
		native: o.Native,
		points: o.Points,
	}
	if o.PageBufferBytes > 0 {
		b.access.PageBytes = cmp.Or(o.PageBytes, 4*units.KiB)
	}
	if drivers.Describe(driver).Parallel {
		b.counter = o.Recorder
	}
	b.invalid = cmp.Or(h5.Start(), err, b.checkOptions(library))
	return b
}

// checkOptions refuses settings that are out of range, or that the linked library or the driver lacks.
func (b *Backend) checkOptions(library h5.Info) error {
	a := b.access
	about := drivers.Describe(a.Driver)
	switch {
	case b.cache.Slots < 0 || b.fill < FillIfSet || b.fill > FillNever:
		return errors.New("the cache slots or the fill time are out of range")
	case a.PageBytes != 0 && (a.PageBytes < 512 || a.PageBytes > units.GiB):
		return fmt.Errorf("a page of %d bytes is out of range; give 512 to 1G", a.PageBytes)
	case a.PageBufferBytes > 0 && a.PageBufferBytes < a.PageBytes:
		return fmt.Errorf("a page buffer of %d bytes holds no page; give at least %s",
			a.PageBufferBytes, units.Size(a.PageBytes))
	case about.Unbuffered && !library.Direct:
		return storage.Unsupported("libhdf5 %s was built without the direct driver; "+
			"build against one that has it, such as conda-forge's", library.Version)
	case about.Parallel && mpi.Require() != nil:
		return mpi.Require()
	case about.NoPaging && a.PageBytes > 0:
		return storage.Unsupported("the %s driver cannot use pages or a page buffer; leave those out or choose sec2",
			about.Name)
	}
	return nil
}

// Check implements storage.Backend. It creates the dataset in memory, to learn whatever
// else the library would refuse.
func (b *Backend) Check(d storage.Dataset) error {
	if err := d.Validate(); err != nil {
		return err
	}
	if d.ChunkBytes() > math.MaxUint32 {
		return fmt.Errorf("a chunk of %s is too large for HDF5; keep it under 4 GiB", units.Bytes(d.ChunkBytes()))
	}
	if err := h5.CheckFilters(d); err != nil {
		return err
	}
	if b.invalid != nil {
		return b.invalid
	}
	if mpio, ok := b.access.Driver.(drivers.MPIO); ok {
		if d.Extendable {
			return storage.Unsupported("ranks can only extend a dataset together, " +
				"not as their writes reach its end; use a fixed size")
		}
		if len(d.Filters) > 0 && !mpio.Collective {
			return storage.Unsupported("parallel HDF5 writes filtered chunks only collectively; choose mpio-collective")
		}
	}
	return b.createInMemory(d)
}

// createInMemory creates the dataset in a file that is held in memory, and discards it.
func (b *Backend) createInMemory(d storage.Dataset) (err error) {
	file, err := h5.InMemory(h5.Access{})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	dataset, err := file.CreateDataset(named(d), h5.Cache{}, h5.FillTime(b.fill))
	if err != nil {
		return fmt.Errorf("%w; change the chunk shape or the filters", err)
	}
	return dataset.Close()
}

// Create implements storage.Backend.
func (b *Backend) Create(path string) (storage.Writer, error) { return b.writer(path, h5.Create) }

// Update implements storage.Updater.
func (b *Backend) Update(path string) (storage.Writer, error) { return b.writer(path, h5.ReadWrite) }

func (b *Backend) writer(path string, mode h5.Mode) (storage.Writer, error) {
	h, err := b.open(path, mode)
	if err != nil {
		return nil, err
	}
	return writer{h}, nil
}

// Open implements storage.Backend.
func (b *Backend) Open(path string) (storage.Reader, error) {
	h, err := b.open(path, h5.ReadOnly)
	if err != nil {
		return nil, err
	}
	return h, nil
}

// Files implements storage.Backend.
func (b *Backend) Files(path string) ([]string, error) { return drivers.Files(b.access.Driver, path) }

// Settings lists what applies to d by name, with every default filled in.
func (b *Backend) Settings(d storage.Dataset) map[string]string {
	a := b.access
	settings := map[string]string{
		"alignment":       units.Size(max(a.Alignment, 1)),
		"align-threshold": units.Size(a.Threshold),
		"fill-time":       b.fill.String(),
	}
	if d.Chunk != nil {
		settings["chunk-cache"] = units.Size(b.cache.Bytes)
		settings["chunk-slots"] = strconv.FormatInt(b.cache.Slots, 10)
	} else {
		settings["sieve-buffer"] = units.Size(max(cmp.Or(a.SieveBytes, h5.Library().SieveBytes), 0))
	}
	if a.PageBytes > 0 {
		settings["page-size"] = units.Size(a.PageBytes)
		settings["page-buffer"] = units.Size(a.PageBufferBytes)
	}
	maps.Copy(settings, drivers.Describe(a.Driver).Settings)
	return settings
}

// named returns d with the default name if it has none.
func named(d storage.Dataset) storage.Dataset {
	d.Name = cmp.Or(d.Name, "data")
	return d
}
