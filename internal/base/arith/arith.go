// Package arith holds the integer arithmetic that extents and chunk grids need.
package arith

// CeilDiv returns n/d rounded up, for n of at least 0 and d of at least 1.
func CeilDiv(n, d int64) int64 { return (n + d - 1) / d }

// Product returns the product of the values, which is 1 if there are none.
func Product(values []int64) int64 {
	n := int64(1)
	for _, v := range values {
		n *= v
	}
	return n
}

// GCD returns the greatest common divisor of two positive numbers.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
