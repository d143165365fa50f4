package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

const ellipsis = "..."

// indexMark matches what no box has: a name before a bracket, an ellipsis, or a slice.
var indexMark = regexp.MustCompile(`[^\s(\[{]\s*\[|\.\.\.|…|::|\d:|:-?\d`)

// isIndex reports whether the box of a pattern is written as a NumPy index.
func isIndex(text string) bool { return indexMark.MatchString(text) }

// splitIndex cuts a NumPy index into the name before its bracket, and an item for each axis.
func splitIndex(text string) (name string, items []string) {
	text = strings.TrimRight(strings.TrimSpace(text), ",;")
	if before, inside, ok := strings.Cut(text, "["); ok {
		name = strings.TrimSpace(before)
		text = strings.TrimSuffix(inside, "]")
	}
	text = strings.NewReplacer("…", ellipsis, "−", "-").Replace(strings.TrimSpace(text))
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text = text[1 : len(text)-1]
	}
	if text == "" { // d[()] is everything
		return name, []string{ellipsis}
	}
	for item := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(text), ","), ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return name, items
}

// Label returns the name before the bracket of a pattern that is a NumPy index, or else "".
func Label(text string) string {
	box, _ := splitOptions(text)
	if !isIndex(box) {
		return ""
	}
	name, _ := splitIndex(box)
	return name
}

// setIndex sets the pattern's box and place from a NumPy index. The options must have been parsed already.
func (p *Pattern) setIndex(text string, shape []int64) (warnings []string, err error) {
	_, items := splitIndex(text)
	inside := strings.Join(items, ",")
	switch {
	case strings.Count(text, "[") != strings.Count(text, "]"):
		return nil, errors.New("a bracket is missing; write an index as in d[0:30,5]")
	case p.At != nil || p.Stride != nil:
		return nil, errors.New("a NumPy index gives its own position and strides; leave out at= and stride=")
	case strings.ContainsAny(inside, `'"`):
		return nil, errors.New("an index holds no names: the dataset's goes before the bracket, and a field's " +
			"after it, as in 'd[0:100] field=x'")
	case strings.ContainsAny(inside, "[]"):
		return nil, errors.New("give one index of numbers and slices; for a list of indices, " +
			"use batch=, as in '1,: walk=random count=100 batch=100'")
	}
	items, err = expandEllipsis(items, shape)
	if err != nil {
		return nil, err
	}
	p.Box = make([]int64, len(shape))
	p.At = make([]int64, len(shape))
	p.Stride = make([]int64, len(shape))
	for a, item := range items {
		s, err := parseSlice(item, shape[a])
		if err != nil {
			return nil, fmt.Errorf("%q on axis %d, of length %d: %w", item, a+1, shape[a], err)
		}
		p.At[a] = s.start
		p.Stride[a] = s.step
		if s.stop-s.start < shape[a] {
			p.Box[a] = s.stop - s.start
		}
	}
	if slices.Max(p.At) > 0 && p.Walk.Scatters() {
		warnings = append(warnings, "with walk="+walkNames[p.Walk]+", the index gives only the selection's shape, and its position is ignored")
	}
	if slices.Max(p.At) == 0 || p.Walk.Scatters() {
		p.At = nil
	}
	if slices.Max(p.Stride) == 1 {
		p.Stride = nil
	}
	if p.Count == 0 {
		p.Count = max(p.Batch, 1)
	}
	return warnings, nil
}

// expandEllipsis returns one item for each axis. It puts whole axes in place of the ellipsis, or else after the
// last item.
func expandEllipsis(items []string, shape []int64) ([]string, error) {
	if !slices.Contains(items, ellipsis) {
		items = append(items, ellipsis)
	}
	at := slices.Index(items, ellipsis)
	given := len(items) - 1
	if slices.Contains(items[at+1:], ellipsis) {
		return nil, errors.New("an index has at most one ellipsis")
	}
	if given > len(shape) {
		return nil, fmt.Errorf("the index has %d axes but the dataset (%s) has rank %d",
			given, units.List(shape), len(shape))
	}
	return slices.Replace(items, at, at+1, slices.Repeat([]string{":"}, len(shape)-given)...), nil
}

// A slice is every step-th index from start, below stop.
type slice struct{ start, stop, step int64 }

// parseSlice reads an index or a slice on an axis of the given length, by Python's rules.
func parseSlice(text string, length int64) (slice, error) {
	parts := strings.Split(text, ":")
	if len(parts) > 3 || text == "" {
		return slice{}, errNotSlice
	}
	values := []int64{0, length, 1}
	for i, part := range parts {
		part = strings.TrimSpace(part)
		if part == "" {
			continue
		}
		value, err := parseSigned(part)
		if err != nil {
			return slice{}, err
		}
		if value < 0 && i < 2 {
			value += length
		}
		values[i] = value
	}
	if len(parts) == 1 {
		if values[0] < 0 || values[0] >= length {
			return slice{}, errors.New("it is outside the dataset; indices start at 0")
		}
		return slice{start: values[0], stop: values[0] + 1, step: 1}, nil
	}
	s := slice{start: max(values[0], 0), stop: min(values[1], length), step: values[2]}
	if s.step < 1 {
		return slice{}, errors.New("HDF5 takes only steps of 1 or more")
	}
	if s.start >= s.stop {
		return slice{}, errors.New("it selects nothing")
	}
	return s, nil
}

var errNotSlice = errors.New("write a whole number, or a slice such as 0:30 or ::2")

// parseSigned reads a Python integer, or a count with a suffix such as 4K.
func parseSigned(text string) (int64, error) {
	if n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64); err == nil {
		return n, nil
	}
	n, err := units.ParseCount(text)
	if err != nil {
		return 0, errNotSlice
	}
	return n, nil
}
