package describe

import "github.com/h5gauge/h5gauge/storage"

// Each returns what each call of a pattern covers and how the calls follow each other, without their number:
// "one whole row, at random places". It is "" for text that is no pattern for d.
func Each(d storage.Dataset, pattern string) string {
	p, ok := parse(d, pattern)
	if !ok {
		return ""
	}
	return selection(d, p) + movement(d, p)
}
