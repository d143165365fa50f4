package links

import "github.com/h5gauge/h5gauge/internal/engine/publish"

// Siblings finds, among the copies that one command writes, the one whose output has a name as publish.Resolve gives
// it. It returns nil if there is none. A nil Siblings has no copies.
type Siblings func(resolved string) *Copy

// with returns the siblings and one more copy.
func (s Siblings) with(c Copy) Siblings {
	own := publish.Resolve(c.To)
	return func(resolved string) *Copy {
		switch {
		case resolved == own:
			return &c
		case s == nil:
			return nil
		}
		return s(resolved)
	}
}
