package payload

import (
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
)

// A Cache holds one pool, because one case after another mostly needs the same.
type Cache struct {
	key  poolKey
	pool Source
}

// A poolKey is equal for pools with equal contents. The zero key stands for a pool that cannot be reused.
type poolKey struct {
	about  string
	writes plan.Sequence // set where the boxes have no short description
}

func keyOf(s Spec, writes plan.Sequence) poolKey {
	d := writes.Dataset()
	if s.Field == nil { // then only the size of a box counts
		return poolKey{about: fmt.Sprint(s, d.Type, writes.Totals().LargestBytes)}
	}
	if axes := plan.GeometryOf(writes).Axes; axes != nil {
		return poolKey{about: fmt.Sprint(s, d.Type, axes)}
	}
	if reflect.ValueOf(writes).Comparable() {
		return poolKey{about: fmt.Sprint(s), writes: writes}
	}
	return poolKey{}
}

// Pool is Spec.Pool. It invalidates the pool that it returned before.
func (c *Cache) Pool(s Spec, writes plan.Sequence) (Source, error) {
	key := keyOf(s, writes)
	if key != c.key || key == (poolKey{}) {
		*c = Cache{}
		if s.PoolSize(writes) > 4*units.MiB {
			debug.FreeOSMemory()
		}
		pool, err := s.Pool(writes)
		if err != nil {
			return nil, err
		}
		*c = Cache{key: key, pool: pool}
	}
	if n, ok := c.pool.(*noise); ok {
		n.shape = writes.Dataset().Shape
	}
	return c.pool, nil
}
