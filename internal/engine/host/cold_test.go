package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A descriptor with O_DIRECT stands for a file system with a cache of its own.
func TestAnEmptyPageCacheProvesNothingIfReadsPassItBy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if CheckDirect(filepath.Dir(path)) != nil {
		t.Skip("this needs O_DIRECT")
	}
	if err := os.WriteFile(path, make([]byte, 8192), 0o666); err != nil {
		t.Fatal(err)
	}
	if stillWarm, err := Evict([]string{path}); stillWarm != "" || err != nil {
		t.Fatal(stillWarm, err)
	}
	f, err := os.OpenFile(path, unix.O_DIRECT, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close() //nolint:errcheck // read-only
	if stillWarm, err := checkPageCache(f, 8192); !strings.Contains(stillWarm, "proves nothing") || err != nil {
		t.Errorf("got %q, %v", stillWarm, err)
	}
}
