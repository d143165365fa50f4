package payload

import "github.com/h5gauge/h5gauge/storage"

// Versions makes the data of a box differ each time that it is written again, so that a lost overwrite shows.
type Versions struct {
	Source
	// Version marks what is lent from now on. With 0 the data is the Source's own.
	Version uint64

	mark stamp
}

// NewVersions returns version 0 of a source of elements of a type.
func NewVersions(s Source, t storage.Type) *Versions { return &Versions{Source: s, mark: newStamp(t)} }

// Lend implements Source. It marks the last elements with the version, since the first ones carry the stamp of
// the box's place.
func (v *Versions) Lend(s storage.Selection) ([]byte, error) {
	const markedElements = 4
	v.Release()
	p, err := v.Source.Lend(s)
	v.mark.move(p[max(len(p)-markedElements*v.mark.elementBytes, 0):], v.Version)
	return p, err
}

// Release takes the mark off the Source's buffer, which others may use next.
func (v *Versions) Release() { v.mark.move(nil, 0) }
