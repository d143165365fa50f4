package h5

// #include <malloc.h>
import "C"

// KeepFreedMemory has the C allocator keep a few MiB that were freed, for the rest of the process. The library takes
// 512 KiB for each file that it opens, which the kernel would otherwise have to map and clear again for every file.
func KeepFreedMemory() {
	C.mallopt(C.M_MMAP_THRESHOLD, 4<<20)
	C.mallopt(C.M_TRIM_THRESHOLD, 8<<20)
}
