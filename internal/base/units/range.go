package units

import (
	"errors"
	"regexp"
)

// rangeSyntax does not match the ellipsis of a NumPy index, which follows no number.
var rangeSyntax = regexp.MustCompile(`(?is)^\s*(\d[\d.]*?\s*[a-z]*)\s*\.\.\s*(\d[\d.]*(?:\s*[kmgtp]?i?b?\b)?)(.*)$`)

// CutRange splits a text such as "4K..1M walk=random" into the ends of its range and what follows them.
func CutRange(text string) (low, high, rest string, found bool) {
	m := rangeSyntax.FindStringSubmatch(text)
	if m == nil {
		return "", "", text, false
	}
	return m[1], m[2], m[3], true
}

// ParseRange returns the sizes from low to high in steps of four. It ends with high, even if that is off the step.
func ParseRange(low, high string) (sizes []int64, err error) {
	first, err := ParseSize(low)
	if err != nil {
		return nil, err
	}
	last, err := ParseSize(high)
	if err != nil {
		return nil, err
	}
	if first < 1 || first > last {
		return nil, errors.New("a range rises from 1 or more, as in 4K..16M")
	}
	for size := first; size < last; size *= 4 {
		sizes = append(sizes, size)
		if size > last/4 { // The next step could overflow.
			break
		}
	}
	return append(sizes, last), nil
}
