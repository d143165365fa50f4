package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
)

// The test binary goes on PATH under both its names.
func TestMain(m *testing.M) {
	testscript.Main(withOwnCache{m}, map[string]func(){"h5gauge": main, h5perfLink: main})
}

// withOwnCache keeps the watching library that the tests build out of the user's cache.
type withOwnCache struct{ *testing.M }

func (m withOwnCache) Run() int {
	cache, err := os.MkdirTemp("", "h5gauge-cache-")
	if err != nil || os.Setenv("XDG_CACHE_HOME", cache) != nil {
		panic(err)
	}
	defer os.RemoveAll(cache) //nolint:errcheck // temporary
	// Otherwise every Python starts threads that spin, and take half its processor time.
	if err := os.Setenv("OPENBLAS_NUM_THREADS", "1"); err != nil {
		panic(err)
	}
	return m.M.Run()
}

// A workplace is an empty folder in which a test runs shell commands.
type workplace struct {
	*testing.T
	dir string
}

func newWorkplace(t *testing.T) workplace {
	t.Parallel()
	return workplace{t, t.TempDir()}
}

// An outcome is a command, running or ended.
type outcome struct {
	w              workplace
	cmd            *exec.Cmd
	line           string
	stdout, stderr bytes.Buffer
}

func (w workplace) start(line string) *outcome {
	o := &outcome{w: w, line: line, cmd: exec.CommandContext(w.Context(), "bash", "-c", line)}
	o.cmd.Dir, o.cmd.Stdout, o.cmd.Stderr, o.cmd.WaitDelay = w.dir, &o.stdout, &o.stderr, time.Minute
	w.must(o.cmd.Start())
	return o
}

// hung is for ending a test that would never end. No machine is so slow.
const hung = 8 * time.Minute

var stackTrace = regexp.MustCompile(`HDF5-DIAG|goroutine \d+|panic:`)

// When a rank fails, MPICH's launcher kills the others. If it sees one of those end first, it prints ranksKilled and
// gives that rank's status in place of ours.
const ranksKilled = "TERMINATED WITH THE EXIT STRING: Killed"

// wait requires an exit status, and that no error stack or trace was shown.
func (o *outcome) wait(status int) *outcome {
	o.w.Helper()
	o.end()
	return o.requireStatus(status)
}

// end waits for the command, and kills it if it hangs.
func (o *outcome) end() {
	timeout := time.AfterFunc(hung, func() { _ = o.cmd.Process.Kill() })
	_ = o.cmd.Wait()
	timeout.Stop()
}

func (o *outcome) requireStatus(status int) *outcome {
	o.w.Helper()
	got := o.cmd.ProcessState.ExitCode()
	if status != 0 && got != 0 && strings.Contains(o.stdout.String(), ranksKilled) {
		got = status
	}
	if got != status || stackTrace.Match(o.stderr.Bytes()) {
		o.w.Fatalf("%s\nexit status %d, want %d\n%s%s", o.line, got, status, &o.stdout, &o.stderr)
	}
	return o
}

func (w workplace) run(status int, line string) *outcome {
	w.Helper()
	return w.start(line).wait(status)
}

// says requires each text somewhere in the output, however its lines were wrapped.
func (o *outcome) says(texts ...string) *outcome {
	o.w.Helper()
	all := strings.Join(strings.Fields(o.stdout.String()+" "+o.stderr.String()), " ")
	for _, text := range texts {
		if !strings.Contains(all, text) {
			o.w.Errorf("%s\ndoes not say %q:\n%s%s", o.line, text, &o.stdout, &o.stderr)
		}
	}
	return o
}

func (o *outcome) fitsTheTerminal() *outcome {
	o.w.Helper()
	return o.fits(o.stdout.String())
}

var fixToPaste = regexp.MustCompile(`(?s)\nThe fix to paste.*?(\nWith one file in place of many|$)`)

// fitsButForTheFix is fitsTheTerminal for a search of tune. It leaves out the fix, whose lines are not wrapped and
// depend on which candidates won.
func (o *outcome) fitsButForTheFix() *outcome {
	o.w.Helper()
	return o.fits(fixToPaste.ReplaceAllString(o.stdout.String(), "$1"))
}

func (o *outcome) fits(text string) *outcome {
	o.w.Helper()
	for line := range strings.Lines(text) {
		if len(line) > 101 && !strings.Contains(line, o.w.dir) || strings.Contains(line, "\x1b") {
			o.w.Errorf("%s\nprints a line that is too wide or has an escape: %q", o.line, line)
		}
	}
	return o
}

func (o *outcome) signal(s syscall.Signal) *outcome {
	o.w.must(o.cmd.Process.Signal(s))
	return o
}

func (w workplace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workplace) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(w.dir, pattern))
	w.must(err)
	return paths
}

// awaitResult waits until the first round is saved.
func (w workplace) awaitResult() {
	w.Helper()
	for deadline := time.Now().Add(hung); len(w.glob("result.json")) == 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("result.json never appeared")
		}
	}
}

func (w workplace) read(name string) []byte {
	w.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.dir, name)
	}
	content, err := os.ReadFile(name)
	w.must(err)
	return content
}

func (w workplace) requireNoScratch() {
	w.Helper()
	if left := w.glob("h5gauge-scratch-*"); len(left) > 0 {
		w.Errorf("left behind: %v", left)
	}
}

// refuses requires exit status 2 and one line with the texts, and no new file.
func (w workplace) refuses(line string, texts ...string) {
	w.Helper()
	before := len(w.glob("*"))
	o := w.run(2, line).says(texts...)
	if strings.Count(o.stderr.String(), "\n") != 1 || o.stdout.Len() > 0 || len(w.glob("*")) != before {
		w.Errorf("%s\nleft %v and said:\n%s%s", line, w.glob("*"), &o.stdout, &o.stderr)
	}
}

// python runs a script with Debian's h5py, which links a libhdf5 of its own.
func (w workplace) python(script string) *outcome {
	w.Helper()
	return w.run(0, "/usr/bin/python3 - <<'END'\nimport h5py, numpy as np\n"+script+"\nEND")
}

// onSmallDisk runs a line with a file system of the given size mounted at ./small.
func (w workplace) onSmallDisk(size, line string) string {
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		w.Skip("mounting a small disk needs user namespaces")
	}
	return "mkdir -p small; exec unshare -rm bash <<'END'\nmount -t tmpfs -o size=" + size + " none small\n" + line + "\nEND"
}

func (w workplace) onDisk() bool {
	disk, err := host.FileSystemOf(w.dir)
	return err == nil && !disk.InMemory
}

type summary struct {
	Format      int
	Complete    bool
	Warnings    []string
	Hosts       []string
	Environment record.Environment
	Cases       []struct {
		Backend, Status, Reason, Filters string
		Chunk                            []int64
		Workers                          int
		Verified                         bool
		FileBytes                        int64 `json:"file_bytes"`
		Files                            []string
		Settings                         map[string]string
		Phases                           []struct {
			Op               string
			Collective       *bool
			PageCache        string `json:"page_cache"`
			Bytes, Transfers int64
			Seconds          []float64
			Rate             record.Estimate  `json:"mib_per_s"`
			Versus           *record.Contrast `json:"vs_posix"`
			OS               record.Traffic
			Scopes           []struct{ Path string }
		}
	}
}

// near is false for NaN and for infinities, which no figure may be.
func near(got, want float64) bool { return math.Abs(got/want-1) < 1e-9 }

func decode[T any](w workplace, text []byte) (value T) {
	w.Helper()
	w.must(json.Unmarshal(text, &value))
	return value
}

func (w workplace) summary(line string) summary {
	w.Helper()
	return decode[summary](w, w.run(0, line+" --json --no-save").stdout.Bytes())
}
