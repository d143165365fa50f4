package guard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func init() { runtime.LockOSThread() } // as Join requires

// The test binary is also a supervisor, and its child, which does the deeds that its arguments name.
func TestMain(m *testing.M) {
	Join()
	switch os.Args[0] {
	case "supervisor":
		var patience time.Duration
		if slices.Contains(os.Args, "impatient") {
			patience = 50 * time.Millisecond
		}
		status, err := Run(append([]string{"child"}, os.Args[1:]...), os.Stdout, patience)
		_, crashed := errors.AsType[Crash](err)
		fmt.Fprintf(os.Stderr, "status %d, own fault %v: %v\n", status, crashed, err)
	case "child":
		for _, deed := range os.Args[1:] {
			do(deed)
		}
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
		worker := exec.Command("/proc/self/exe", "enter", "abort")
		worker.Args[0] = "child"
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
		first, _ := Signals()
		_ = syscall.Kill(os.Getppid(), syscall.SIGINT)
		fmt.Println(<-first)
	case "quit":
		first, _ := Signals()
		_ = syscall.Kill(os.Getppid(), syscall.SIGQUIT)
		fmt.Println(<-first)
	case "quit-early":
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
		"talk":                   "from Go\nfrom Cstatus 3, own fault false: <nil>",
		"enter abort":            "own fault false: theirs.h5: it, or a file that it links to, is probably damaged",
		"worker":                 "own fault false: theirs.h5: it, or a file that it links to, is probably damaged",
		"enter leave abort":      "own fault true: it crashed (SIGABRT: abort)",
		"enter starve":           "own fault true: out of memory or threads while reading theirs.h5",
		"enter killed":           "stopped by a signal: killed, as happens when memory runs out",
		"impatient enter spin":   "theirs.h5: it is probably damaged: libhdf5 computed on it",
		"impatient enter sleep":  "theirs.h5: it, or a file that it links to, did not answer",
		"deaf enter sleep":       "stopped by a signal: interrupt",
		"quit":                   "stopped by a signal: quit\nstatus 0",
		"quit-early sleep":       "own fault false: stopped by a signal: quit",
		"abort-supervisor sleep": "own fault false: stopped by a signal: aborted",
		"deaf insist":            "stopped by a signal: interrupt",
	} {
		t.Run(deeds, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("/proc/self/exe", strings.Fields("scratch "+deeds)...)
			cmd.Args[0] = "supervisor"
			cmd.Dir = t.TempDir()
			cmd.Env = append(os.Environ(), "TMPDIR="+cmd.Dir)
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "goroutine") {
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
