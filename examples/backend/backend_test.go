package backend

import (
	"testing"

	"github.com/h5gauge/h5gauge/storage/storagetest"
)

func TestConformance(t *testing.T) { storagetest.Run(t, Gzipped{}) }
