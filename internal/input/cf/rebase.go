package cf

import (
	"math"
	"math/big"

	"github.com/h5gauge/h5gauge/storage"
)

// A rebasing takes times from one variable's units to another's.
type rebasing struct {
	from         storage.Type
	source       timeUnits
	scale, shift *big.Rat
	tolerance    *big.Rat // half a microsecond, in the new units

	// Most times need no big numbers. These are NaN if a float64 does not hold the exact ones.
	quickScale, quickShift float64
}

var (
	one             = big.NewRat(1, 1)
	microsecond     = big.NewRat(1, 1e6)
	halfMicrosecond = big.NewRat(1, 2e6)
)

// newRebasing takes variables for which IsTime holds, and which have the same calendar.
func newRebasing(from, to Variable) (*rebasing, error) {
	r := &rebasing{from: from.readType(), scale: one, shift: new(big.Rat), quickScale: 1}
	if differing(from, to, "units") == "" {
		return r, nil
	}
	source, err := from.timeUnits()
	if err != nil {
		return nil, err
	}
	target, err := to.timeUnits()
	if err != nil {
		return nil, err
	}
	r.source = source
	r.scale = new(big.Rat).Quo(source.step, target.step)
	r.shift.Quo(r.shift.Sub(source.epoch, target.epoch), target.step)
	r.tolerance = new(big.Rat).Quo(halfMicrosecond, target.step)
	r.quickScale = exactFloat(r.scale)
	r.quickShift = exactFloat(r.shift)
	return r, nil
}

func exactFloat(x *big.Rat) float64 {
	if f, exact := x.Float64(); exact {
		return f
	}
	return math.NaN()
}

// changes reports whether the units differ in more than their spelling.
func (r *rebasing) changes() bool { return r.quickScale != 1 || r.quickShift != 0 }

// A fit says how well a type holds a time.
type fit int

const (
	exactFit       fit = iota
	microsecondFit     // The nearest float64 is less than half a microsecond away.
	noFit
)

// apply returns a finite stored time in the new units and in type t.
//
// No binary float holds an hour as a fraction of a day, so files hold the nearest float64, and cftime rounds that to
// a microsecond. The same is allowed here, unless the source counts anything finer than microseconds.
func (r *rebasing) apply(word uint64, t storage.Type) (uint64, fit) {
	if y, exact := r.quick(floatOf(r.from, word)); exact {
		if !holds(t, y) {
			return 0, noFit
		}
		return wordOf(t, y), exactFit
	}
	x := ratOf(r.from, word)
	y := new(big.Rat).Mul(x, r.scale)
	y.Add(y, r.shift)
	result, exact := nearest(t, y)
	if exact {
		return result, exactFit
	}
	if !sameKind(t, float64Type) || !r.changes() || !isFinite(floatOf(t, result)) {
		return 0, noFit
	}
	if r.source.step.Cmp(microsecond) < 0 && !x.Quo(r.source.instant(x), microsecond).IsInt() {
		return 0, noFit
	}
	if y.Abs(y.Sub(y, ratOf(t, result))).Cmp(r.tolerance) >= 0 {
		return 0, noFit
	}
	return result, microsecondFit
}

// quick rebases in float64, and reports whether no step rounded.
func (r *rebasing) quick(x float64) (y float64, exact bool) {
	product := float64(x * r.quickScale)
	y = product + r.quickShift
	exact = math.FMA(x, r.quickScale, -product) == 0 && y-product == r.quickShift && y-r.quickShift == product
	return y, exact && math.Abs(x) < maxWhole && math.Abs(y) < maxWhole
}

// widerTypes returns t and then the types that a time of type t may become, in the order of preference.
func widerTypes(t storage.Type) []storage.Type {
	types := []storage.Type{t}
	if t.Class != storage.Float && t.Size < 4 {
		types = append(types, int32Type)
	}
	if t.Class != storage.Float && !sameKind(t, int64Type) {
		types = append(types, int64Type)
	}
	if !sameKind(t, float64Type) {
		types = append(types, float64Type)
	}
	return types
}
