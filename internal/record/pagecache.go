package record

import "github.com/h5gauge/h5gauge/internal/base/units"

// BeganCold reports whether the phase's files were out of the page cache when it began. That includes a phase which
// is labelled warm because it read the same bytes again and again.
func (p *Phase) BeganCold() bool { return p.PageCache == Cold || p.StorageShare > 0 }

// CacheAtStart returns the state of the page cache in which the phase began. Phases that began
// alike can be compared.
func (p *Phase) CacheAtStart() string {
	if p.BeganCold() {
		return Cold
	}
	return p.PageCache
}

// nearlyAll is the share of bytes from storage at and above which a read is simply called cold.
const nearlyAll = 0.95

// PartlyCached reports whether the phase began cold, and yet found a notable share of its bytes in a cache.
func (p *Phase) PartlyCached() bool { return p.StorageShare > 0 && p.StorageShare < nearlyAll }

// CacheLabel returns "cold", "warm", or a share such as "12.0% from storage".
func (p *Phase) CacheLabel() string {
	if p.PartlyCached() {
		return units.Figure(100*p.StorageShare) + "% from storage"
	}
	return p.PageCache
}
