package host

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// The layout follows Lustre's lustre_user.h. It has not been tried on a real Lustre.
const (
	layoutAttribute = "lustre.lov"

	plainLayout     = 0x0BD10BD0 // lov_user_md_v1
	pooledLayout    = 0x0BD30BD0 // lov_user_md_v3, which begins alike
	compositeLayout = 0x0BD60BD0 // lov_comp_md_v1

	layoutBytes    = 32 // the size of the header of each layout
	componentBytes = 48
)

// Striping describes the layout of a file on Lustre, or the default of a folder.
func Striping(path string) string {
	value := make([]byte, 64*units.KiB)
	n, err := unix.Getxattr(path, layoutAttribute, value)
	if err != nil {
		return fmt.Sprintf("not known (%v); ask lfs getstripe", err)
	}
	return describeLayout(value[:n])
}

const unknownLayout = "a layout that is not known; ask lfs getstripe"

// describeLayout describes the value of the layout attribute, which may have several components.
func describeLayout(value []byte) string {
	order := binary.LittleEndian
	if len(value) < layoutBytes || order.Uint32(value) != compositeLayout {
		return describePlain(value)
	}
	var parts []string
	for i := range int(order.Uint16(value[14:])) {
		if len(value) < layoutBytes+(i+1)*componentBytes {
			return unknownLayout
		}
		component := value[layoutBytes+i*componentBytes:]
		end := "the end"
		if offset := order.Uint64(component[16:]); offset <= math.MaxInt64 {
			end = units.Size(int64(offset))
		}
		start := min(int(order.Uint32(component[24:])), len(value))
		parts = append(parts, "to "+end+": "+describePlain(value[start:]))
	}
	return strings.Join(parts, "; ")
}

func describePlain(value []byte) string {
	order := binary.LittleEndian
	if len(value) < layoutBytes || order.Uint32(value) != plainLayout && order.Uint32(value) != pooledLayout {
		return unknownLayout
	}
	// As lfs shows them: a count of -1 is all targets, and 0 is the file system's default.
	return fmt.Sprintf("stripe_count %d, stripe_size %s", int16(order.Uint16(value[28:])), units.Size(int64(order.Uint32(value[24:]))))
}
