package isolate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/exit"
)

func init() { runtime.LockOSThread() } // as Join requires

// perform does some deeds in a child, and returns how many.
var perform = Define("perform", func(_ context.Context, deeds []string, progress Progress) (int, error) {
	for _, deed := range deeds {
		switch deed {
		case "refuse":
			return 7, exit.With(exit.StatusUndecided, errors.New("caf\xe9"))
		case "advance":
			progress(0.5, "half")
		default:
			do(deed)
		}
	}
	return len(deeds), nil
})

// The test binary is also a supervisor, its child, and a worker of that.
func TestMain(m *testing.M) {
	Join(func(line string) { fmt.Fprintln(os.Stderr, line) })
	switch {
	case Called():
		os.Exit(exit.Status(Serve()))
	case os.Args[0] == "worker":
		do("enter")
		do("abort")
	case os.Args[0] == "supervisor":
		patience := "0"
		if slices.Contains(os.Args, "impatient") {
			patience = "50ms"
		}
		_ = os.Setenv(patienceVariable, patience)
		count, err := perform.Call(Signals(), os.Args[1:], func(done float64, doing string) { fmt.Println(done, doing) })
		fmt.Fprintf(os.Stderr, "result %d, status %d: %v\n", count, exit.Status(err), err)
	default:
		m.Run()
	}
}

var theirs = &Input{Name: "theirs.h5"}

func forever() { time.Sleep(time.Hour) }

func do(deed string) {
	switch deed {
	case "enter":
		theirs.Enter()
	case "leave":
		theirs.Leave()
	case "scratch":
		_ = os.MkdirAll("scratch/deep", 0o777)
		Temporary("scratch")
		_ = os.Mkdir("kept", 0o777)
		Temporary("kept")()
	case "talk":
		fmt.Fprintln(os.Stderr, "from Go")
		fmt.Fprint(RuntimeStderr, "from C")
		os.Exit(3)
	case "abort":
		_ = syscall.Kill(os.Getpid(), syscall.SIGABRT)
		forever()
	case "worker":
		worker := exec.Command("/proc/self/exe")
		worker.Args[0] = "worker"
		worker.Stderr = RuntimeStderr
		_ = worker.Run()
		os.Exit(1)
	case "starve":
		fmt.Fprintln(RuntimeStderr, "fatal error: runtime: out of memory")
		os.Exit(2)
	case "killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "spin":
		for { //nolint:revive,staticcheck // as libhdf5 does
		}
	case "sleep":
		forever()
	case "deaf": // it asks for a signal, and does not end at it
		_ = syscall.Kill(os.Getppid(), syscall.SIGINT)
		<-Signals().Done()
		fmt.Println(context.Cause(Signals()))
	case "quit":
		_ = syscall.Kill(os.Getppid(), syscall.SIGQUIT)
		<-Signals().Done()
		fmt.Println(context.Cause(Signals()))
	case "quit-early":
		signal.Reset(syscall.SIGQUIT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGQUIT)
	case "abort-supervisor":
		_ = syscall.Kill(os.Getppid(), syscall.SIGABRT)
	case "kill-supervisor":
		_ = syscall.Kill(os.Getppid(), syscall.SIGKILL)
	case "insist":
		for range time.Tick(2 * duplicateWindow) {
			_ = syscall.Kill(os.Getppid(), syscall.SIGINT)
		}
	}
}

func TestHowAChildEnds(t *testing.T) {
	for deeds, want := range map[string]string{
		"advance advance":        "0.5 half\n0.5 half\nresult 3, status 0",
		"refuse":                 "result 7, status 3: caf\xe9",
		"talk":                   "from Go\nfrom Cresult 0, status 3",
		"enter abort":            "status 2: theirs.h5: it, or a file that it links to, is probably damaged",
		"worker":                 "status 2: theirs.h5: it, or a file that it links to, is probably damaged",
		"enter leave abort":      "status 1: it crashed (SIGABRT: abort)",
		"enter starve":           "status 1: out of memory or threads while reading theirs.h5",
		"enter killed":           "stopped by a signal: killed, as happens when memory runs out",
		"impatient enter spin":   "theirs.h5: it is probably damaged: libhdf5 computed on it",
		"impatient enter sleep":  "theirs.h5: it, or a file that it links to, did not answer",
		"deaf enter sleep":       "stopped by a signal: interrupt",
		"quit":                   "stopped by a signal: quit\nresult 2, status 0",
		"quit-early sleep":       "status 131: stopped by a signal: quit",
		"abort-supervisor sleep": "status 134: stopped by a signal: aborted",
		"deaf insist":            "stopped by a signal: interrupt",
	} {
		t.Run(deeds, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("/proc/self/exe", strings.Fields("scratch "+deeds)...)
			cmd.Args[0] = "supervisor"
			cmd.Dir = t.TempDir()
			cmd.Env = append(os.Environ(), "TMPDIR="+cmd.Dir)
			out, err := cmd.CombinedOutput()
			if (err != nil) != strings.Contains(deeds, "insist") || !strings.Contains(string(out), want) || strings.Contains(string(out), "goroutine") {
				t.Errorf("%v, and it says: %s", err, out)
			}
			if _, err := os.Stat(filepath.Join(cmd.Dir, "scratch")); err == nil && !strings.Contains(string(out), "delete") {
				t.Error("a temporary folder is left, and not named")
			}
			if _, err := os.Stat(filepath.Join(cmd.Dir, "kept")); err != nil {
				t.Errorf("a released folder: %v", err)
			}
		})
	}
}

// The child holds the output's pipe, so the command's end is the child's too.
func TestAChildCleansUpWhenItsSupervisorIsKilled(t *testing.T) {
	cmd := exec.Command("/proc/self/exe", "scratch", "enter", "kill-supervisor", "spin")
	cmd.Args[0] = "supervisor"
	cmd.Dir = t.TempDir()
	out, _ := cmd.CombinedOutput()
	left, _ := filepath.Glob(filepath.Join(cmd.Dir, "*"))
	if len(out) > 0 || !slices.Equal(left, []string{filepath.Join(cmd.Dir, "kept")}) {
		t.Errorf("it left %v, and said: %s", left, out)
	}
}

func TestOnlyACallThatGetsNowhereIsGivenUp(t *testing.T) {
	const patience = 10 * time.Second
	computing := func(now *sample) { now.cpu += time.Second }
	for name, c := range map[string]struct {
		second func(*sample)
		until  int // the sample at which it is given up
	}{
		"spinning":             {computing, 12},
		"in a transfer":        {func(now *sample) { computing(now); now.bulk = true }, 122},
		"decoding 50 MB":       {func(now *sample) { now.readBytes = min(uint64(now.cpu.Seconds()), 1) * 50e6; computing(now) }, 63},
		"asleep":               {func(now *sample) { now.asleep = true }, 32},
		"on a pipe":            {func(now *sample) { now.asleep = true; now.onPipe = true }, 2},
		"starved, or on disk":  {func(*sample) {}, 0},
		"reading":              {func(now *sample) { computing(now); now.asleep = true; now.readBytes++ }, 0},
		"returning many times": {func(now *sample) { computing(now); now.steps++ }, 0},
	} {
		var s stall
		now := sample{steps: 1}
		until := 0
		for i := 1; i < 1000 && until == 0; i++ {
			c.second(&now)
			s.follow(now, time.Second)
			if s.verdict(patience) != "" {
				until = i
			}
		}
		if until != c.until || !now.onPipe && s.verdict(0) != "" {
			t.Errorf("%s: given up at %d, want %d; with no limit: %q", name, until, c.until, s.verdict(0))
		}
	}
}
