package storagetest_test

import (
	"testing"

	"github.com/h5gauge/h5gauge/posixio"
	"github.com/h5gauge/h5gauge/storage/storagetest"
)

// A back end's whole test is one call.
func TestMyBackend(t *testing.T) { storagetest.Run(t, posixio.New(posixio.Options{})) }

func Example() {
	// go test runs TestMyBackend. examples/backend has a complete back end with such a test.
}
