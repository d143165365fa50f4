package search

import (
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/storage"
)

// Harmless is the least speed-up that counts as no slower. Equal work differs by as much in the model.
const Harmless = 0.97

// A Reader is a version of a library, with the cache that it gives a layout by default.
type Reader struct {
	Name  string
	Cache func(storage.Dataset) price.Cache
}

// Gain returns the speed-up that an unedited program on this reader has from a new layout.
func (r Reader) Gain(prices price.Func, current, layout storage.Dataset) (float64, error) {
	before, err := prices(price.Option{Layout: current, Cache: r.Cache(current)})
	if err != nil {
		return 0, err
	}
	after, err := prices(price.Option{Layout: layout, Cache: r.Cache(layout)})
	if err != nil {
		return 0, err
	}
	return before.Seconds / after.Seconds, nil
}

// A Limit is a reason not to advise a candidate.
type Limit int

// The limits.
const (
	NoLimit       Limit = iota
	FileGrowth          // the file would be too large
	TrialSize           // its chunk leaves no room for a trial
	CacheSize           // it needs too large a cache
	HarmsUnedited       // without its cache it is slower than the current layout
	HarmsVersion        // another version of the reader would get slower
	NeedsPlugin         // the user did not ask for its filter, which a reader may lack
)

// A Breach is the limit that a candidate breaks. The zero Breach is none.
type Breach struct {
	Limit Limit
	// Amount is what breaks it: the file's size over its present one, the chunk's or the cache's
	// bytes, or the time over the present time.
	Amount float64
	Reader string // that would get slower
}

// breach returns the first limit that a layout breaks.
func (p *Problem) breach(d storage.Dataset) (Breach, error) {
	if d.Chunk != nil && d.ChunkBytes() > max(p.MostChunkBytes, d.Type.Size) {
		return Breach{Limit: TrialSize, Amount: float64(d.ChunkBytes())}, nil
	}
	size := p.FileBytes(d) / p.FileBytes(p.Current)
	if size > 1+p.Growth {
		return Breach{Limit: FileGrowth, Amount: size}, nil
	}
	if p.Design {
		return Breach{}, nil
	}
	limit := HarmsUnedited
	for _, reader := range append([]Reader{{Cache: p.Caches.Default}}, p.Others...) {
		gain, err := reader.Gain(p.Price, p.Current, d)
		if err != nil {
			return Breach{}, err
		}
		if gain < Harmless {
			return Breach{Limit: limit, Amount: 1 / gain, Reader: reader.Name}, nil
		}
		limit = HarmsVersion
	}
	return Breach{}, nil
}
