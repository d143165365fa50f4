// Package factor lays processes out on a grid.
package factor

// Balanced returns count factors of n, the largest first, that are as close to each other as possible.
func Balanced(n, count int) []int {
	if count == 1 {
		return []int{n}
	}
	for largest := 1; ; largest++ {
		if n%largest == 0 {
			if rest := Balanced(n/largest, count-1); rest[0] <= largest {
				return append([]int{largest}, rest...)
			}
		}
	}
}
