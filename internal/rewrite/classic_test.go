package rewrite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func TestANetCDF3FileThatGrowsAfterItsHeaderWasReadIsRefused(t *testing.T) {
	dir := t.TempDir()
	request := Request{
		In: filepath.Join(dir, "in.nc"), Out: filepath.Join(dir, "out.nc"),
		Options: Options{Memory: Memory{MemoryBytes: 16 * units.MiB}, Threads: 2, Verify: true},
	}
	generate := func(values string) error {
		ncgen := exec.Command("ncgen", "-k", "classic", "-o", request.In)
		ncgen.Stdin = strings.NewReader("netcdf in {dimensions: t = unlimited; variables: int v(t); data: v = " + values + ";}")
		return ncgen.Run()
	}
	must(t, generate("1, 2"))
	job, err := PrepareAny(t.Context(), request, func(*Request) error { return generate("1, 2, 3") })
	must(t, err)
	defer job.Close()
	must(t, job.CheckOutput(t.Context()))
	_, err = job.Run(t.Context(), func(float64, string) {})
	if _, missing := os.Stat(request.Out); err == nil || !strings.Contains(err.Error(), "changed") || missing == nil {
		t.Errorf("got %v", err)
	}
}
