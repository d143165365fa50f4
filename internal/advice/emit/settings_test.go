package emit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// Each line runs, and the library is then asked what it was given.
func TestTheLinesForASettingMakeIt(t *testing.T) {
	const cProgram = `#include <hdf5.h>
#include <stdbool.h>
int main(void) {
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    hsize_t a = 0, b = 0; size_t s = 0, u = 0; hbool_t on = 0; H5D_fill_time_t when = 0;
    %s
    %s
}`
	for _, c := range []struct {
		backend, changes, python, c string
	}{
		{"sec2", "alignment=64K align-threshold=32K", "fapl.get_alignment() == (32768, 65536)",
			"H5Pget_alignment(fapl, &a, &b); return a != 32768 || b != 65536;"},
		{"stdio", "sieve-buffer=1M alignment=4K", "fapl.get_sieve_buf_size() == 1 << 20 and fapl.get_alignment()[1] == 4096 and f.driver == 'stdio'",
			"H5Pget_sieve_buf_size(fapl, &s); return s != 1 << 20;"},
		{"sec2", "chunk-cache=32M chunk-slots=10007", "fapl.get_cache()[1:3] == (10007, 32 << 20)",
			"H5Pget_cache(fapl, NULL, &s, &u, NULL); return s != 10007 || u != 32 << 20;"},
		{"core", "core-increment=2M core-write-tracking=true", "fapl.get_fapl_core() == (2 << 20, True)",
			"H5Pget_fapl_core(fapl, &s, NULL); H5Pget_core_write_tracking(fapl, &on, &u); return s != 2 << 20 || !on;"},
		{"family", "family-size=2M", "fapl.get_fapl_family()[0] == 2 << 20", "H5Pget_fapl_family(fapl, &a, NULL); return a != 2 << 20;"},
		{"sec2", "fill-time=never", "", "H5Pget_fill_time(dcpl, &when); return when != H5D_FILL_TIME_NEVER;"},
	} {
		changes := map[string]string{}
		for change := range strings.FieldsSeq(c.changes) {
			name, value, _ := strings.Cut(change, "=")
			changes[name] = value
		}
		python, cLine := SettingCode(&record.Case{Backend: c.backend}, changes)
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a.c"), fmt.Appendf(nil, cProgram, cLine, c.c), 0o600); err != nil {
			t.Fatal(err)
		}
		commands := [][]string{{"sh", "-c", "cc a.c -I/usr/include/hdf5/serial -lhdf5_serial && ./a.out"}}
		if c.python != "" { // Debian's h5py is too old for fill_time.
			script := "import h5py; name, mode = 'f%d.h5', 'w'\n" + python + "\nfapl = f.id.get_access_plist(); assert " + c.python
			script += "\nf['kept'] = 1; f.close(); mode = 'r+'\n" + python + "\nassert 'kept' in f"
			commands = append(commands, []string{"/usr/bin/python3", "-c", script})
		}
		for _, words := range commands {
			command := exec.Command(words[0], words[1:]...)
			command.Dir = dir
			if out, err := command.CombinedOutput(); err != nil {
				t.Errorf("%s\n%s\n%v: %s", python, cLine, err, out)
			}
		}
	}
}
