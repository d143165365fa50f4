package drivers_test

import (
	"fmt"

	"github.com/h5gauge/h5gauge/drivers"
)

func ExampleDescribe() {
	family := drivers.Family{MemberBytes: 16 << 20}
	info := drivers.Describe(family)
	fmt.Println(info.Name, info.Settings, drivers.LibraryName(family, "data.h5"))
	// Output: family map[family-size:16M] data%05d.h5
}
