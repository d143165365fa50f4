// Package units reads and prints sizes, shapes, times and rates the way people write them.
package units

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

var (
	sizeSyntax    = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(?:([kmgtp])i?)?b?$`)
	listSeparator = regexp.MustCompile(`[\s\p{Zs}]*[,;x×*][\s\p{Zs}]*|[\s\p{Zs}]+`)
	thousands     = regexp.MustCompile(`^0\d\d$`)
)

var errNotSize = errors.New("not a size; write a whole number of bytes, or a number with K, M, G or T")

// ParseSize reads a byte count such as 4096, 64k, 1.5M or "2 GiB". Suffixes are powers of 1024.
func ParseSize(text string) (int64, error) {
	m := sizeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil {
		return 0, errNotSize
	}
	number, suffix := m[1], m[2]
	if suffix == "" && strings.Contains(number, ".") {
		return 0, errNotSize
	}
	value, _ := new(big.Rat).SetString(number) // the syntax admits only decimals
	if suffix != "" {
		power := 1 + strings.Index("kmgtp", suffix)
		value.Mul(value, big.NewRat(1<<(10*power), 1))
	}
	whole := new(big.Int).Quo(value.Num(), value.Denom())
	if !whole.IsInt64() {
		return 0, errors.New("too large; the limit is 2^63-1")
	}
	return whole.Int64(), nil
}

// InBytes reports whether text is one size with a suffix, such as 4K, 512B or "4 KiB".
func InBytes(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	return sizeSyntax.MatchString(text) && strings.Trim(text, ".0123456789") != ""
}

// ParseCount reads a whole number, with an optional K, M, G or T. It refuses a size in bytes, such as 4KiB.
func ParseCount(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if !sizeSyntax.MatchString(lower) || strings.Contains(text, ".") {
		return 0, fmt.Errorf("%q is not a whole number such as 360 or 4K", text)
	}
	n, err := ParseSize(text)
	if err != nil {
		return 0, fmt.Errorf("%s is %w", text, err)
	}
	if strings.HasSuffix(lower, "b") {
		return 0, fmt.Errorf("%s is a size in bytes, but a count is needed here; write %s to count %s",
			text, Size(n), Count(n))
	}
	return n, nil
}

// SplitList cuts a per-axis list into its items. It takes 730,180, 730x180, (730, 180),
// [730 180] and Python's (730,).
func SplitList(text string) ([]string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	for _, pair := range []string{"()", "[]", "{}"} {
		if len(text) >= 2 && text[0] == pair[0] && text[len(text)-1] == pair[1] {
			text = strings.TrimSpace(text[1 : len(text)-1])
		}
	}
	items := listSeparator.Split(strings.TrimSpace(strings.TrimSuffix(text, ",")), -1)
	for i, item := range items {
		if item == "" {
			return nil, errors.New("a number is missing; write one for each axis, as in 730,180,360")
		}
		if i > 0 && thousands.MatchString(item) {
			return nil, fmt.Errorf("%s,%s looks like one number, but commas separate axes; "+
				"leave out thousands separators", items[i-1], item)
		}
	}
	return items, nil
}

// ParseList reads a per-axis list of whole numbers, each at least lowest.
func ParseList(text string, lowest int64) ([]int64, error) {
	items, err := SplitList(text)
	if err != nil {
		return nil, err
	}
	values := make([]int64, len(items))
	for i, item := range items {
		values[i], err = ParseCount(item)
		if err != nil {
			return nil, err
		}
		if values[i] < lowest {
			return nil, fmt.Errorf("axis %d is %d; it must be at least %d", i+1, values[i], lowest)
		}
	}
	return values, nil
}

// Choose returns the position of text among names, ignoring case and surrounding spaces.
func Choose(text string, names ...string) (int, error) {
	for i, name := range names {
		if strings.EqualFold(strings.TrimSpace(text), name) {
			return i, nil
		}
	}
	return 0, fmt.Errorf("unknown name %q; choose from %s", text, strings.Join(names, ", "))
}
