package codec

// #include "codec.h"
import "C"

import "errors"

// shuffle groups the bytes of a chunk by their position in an element. The filter's one stored value is the size of an
// element.
func (*Coder) shuffle(out, in []byte, values []uint32) int {
	width := firstValueOr(values, 0)
	if width == 0 {
		return 0
	}
	C.h5g_shuffle(start(out), start(in), length(in), C.size_t(width))
	return len(in)
}

func (*Coder) unshuffle(out, in []byte, values []uint32) (int, error) {
	width := firstValueOr(values, 0)
	if width == 0 {
		return 0, errors.New("the size of an element is not stored")
	}
	C.h5g_unshuffle(start(out), start(in), length(in), C.size_t(width))
	return len(in), nil
}
