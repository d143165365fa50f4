package benchmarks

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/internal/remote/remotetest"
)

// remoteEnvironments returns a folder with the conda prefixes hdf5-1.14 and hdf5-2. READERS may name one.
func remoteEnvironments(b *testing.B) string {
	if dir := os.Getenv("READERS"); dir != "" {
		return dir
	}
	if _, err := exec.LookPath("micromamba"); err != nil {
		b.Skip("micromamba is not installed and READERS names no folder, so object storage was NOT measured")
	}
	dir := b.TempDir() // A conda prefix cannot be moved.
	for _, version := range []string{"1.14", "2"} {
		create := "micromamba create --yes --quiet --override-channels --channel conda-forge h5py s3fs aiohttp rclone hdf5=" + version + ".*=nompi*"
		execute(b, ".", append(strings.Fields(create), "--prefix", filepath.Join(dir, "hdf5-"+version))...)
	}
	return dir
}

func useDummyCredentials(b *testing.B, s *remotetest.Server) {
	for _, variable := range remotetest.Environment(s.URL) {
		name, value, _ := strings.Cut(variable, "=")
		b.Setenv(name, value)
		if value == "" { // Python's AWS library takes an empty profile for a name.
			must(b, os.Unsetenv(name))
		}
	}
}

// A remoteKind is one of the three kinds of file, with what is read of it and the layouts that an expert might try.
type remoteKind struct {
	name     string
	parts    []string // as remote_reader.py takes them
	allData  bool     // a hand-made chunk is for every dataset
	handMade []string // chunks, as h5repack takes them
}

var remoteKinds = []remoteKind{
	{"netcdf", []string{"100,:,:", ":,30,70"}, false, []string{"73x36x144", "73x18x72", "365x72x24", "37x36x72"}},
	{"cube", []string{"100,:,:", ":,150,270"}, false, []string{"37x90x135", "19x180x135", "73x90x90", "19x60x90"}},
	{"granule", []string{"list", ":"}, true, []string{"150000"}},
}

// flags returns the kind's workload as h5gauge takes it. Without a pattern, that is the listing and the whole dataset.
func (k remoteKind) flags() (flags []string) {
	for _, part := range k.parts {
		if strings.Contains(part, ",") {
			flags = append(flags, "--read", "data["+part+"]")
		}
	}
	return flags
}

// layouts returns the names of the kind's original file and of its hand-made copies.
func (k remoteKind) layouts() (names []string, repackFlags [][]string) {
	names, repackFlags = []string{k.name + ".h5"}, [][]string{nil}
	first, paged := []string{"--metadata_block_size=3000000"}, []string{"-S", "PAGE", "-G", "4194304"}
	add := func(suffix string, flags ...[]string) {
		names = append(names, k.name+"-"+suffix+".h5")
		repackFlags = append(repackFlags, slices.Concat(flags...))
	}
	add("first", first)
	add("paged", paged)
	for i, chunk := range k.handMade {
		rechunk := []string{"-l", "data:CHUNK=" + chunk}
		if k.allData {
			rechunk[1] = "CHUNK=" + chunk
		}
		add(chunk+"-first", rechunk, first)
		if i == 0 {
			add(chunk+"-paged", rechunk, paged)
		}
	}
	return names, repackFlags
}

// servedFiles returns the folder of the bucket, with every layout of every kind in it, and its server.
func servedFiles(b *testing.B) (string, *remotetest.Server) {
	dir := sharedDir(b, "remote", func(dir string) {
		script, _ := filepath.Abs("testdata/remote_files.py")
		execute(b, dir, "/usr/bin/python3", script)
		for _, k := range remoteKinds {
			names, flags := k.layouts()
			for i := 1; i < len(names); i++ {
				// h5repack reads a chunk at a time unless its buffer holds a slab of the new ones.
				execute(b, dir, slices.Concat([]string{"env", "H5TOOLS_BUFSIZE=512", "h5repack"}, flags[i], []string{names[0], names[i]})...)
			}
		}
	})
	s := remotetest.New(b, http.StripPrefix("/"+remotetest.Bucket, remotetest.Files(dir)))
	useDummyCredentials(b, s)
	return dir, s
}

// A realReader does a job with remote_reader.py, and returns the seconds.
type realReader func(readerJob) float64

// A readerJob is a line of that script's input.
type readerJob struct {
	File  string
	Parts []string
	Open  string
}

// read reads a file with the reader's defaults.
func (r realReader) read(file string, parts ...string) float64 {
	return r(readerJob{File: file, Parts: parts})
}

func startReader(b *testing.B, environments, name string, s *remotetest.Server) realReader {
	python := cmp.Or(map[string]string{readers.Plain: "/usr/bin/python3", readers.ROS3v2: environments + "/hdf5-2/bin/python"}[name],
		environments+"/hdf5-1.14/bin/python")
	cmd := exec.CommandContext(b.Context(), python, "testdata/remote_reader.py", name, s.URL)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(b, cmp.Or(inErr, outErr, cmd.Start()))
	b.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(out)
	var reader realReader = func(job readerJob) float64 {
		_ = json.NewEncoder(in).Encode(job) // A failure shows in the answer.
		if !lines.Scan() {
			_ = cmd.Wait()
			b.Fatalf("%s failed on %s: %s", name, job.File, &stderr)
		}
		seconds, err := strconv.ParseFloat(lines.Text(), 64)
		must(b, err)
		return seconds
	}
	reader.read("cube.h5", "open") // The first open also starts the client.
	return reader
}

// BenchmarkRemotePrediction holds explain's requests and bytes against the server's log. Neither depends on the latency.
func BenchmarkRemotePrediction(b *testing.B) {
	environments := remoteEnvironments(b)
	dir, s := servedFiles(b)
	realReaders := map[string]realReader{}
	for _, name := range readers.Names() {
		realReaders[name] = startReader(b, environments, name, s)
	}
	var worst float64
	var runs, exact int
	for _, k := range remoteKinds {
		files, _ := k.layouts()
		for _, file := range files {
			parts := slices.DeleteFunc(slices.Clone(k.parts), func(part string) bool { return part == "list" })
			flags := []string{file + ":data"}
			for _, part := range parts {
				flags = append(flags, "--read", "data["+part+"]")
			}
			e := decode[struct {
				Remote   record.Remote
				Patterns []record.Pattern
			}](b, execute(b, dir, h5gauge("explain --json --no-save --remote all", flags...)...))
			predictions := map[string][]record.RemoteCost{"open": e.Remote.Opening, "list": e.Remote.Listing}
			for i, part := range parts {
				predictions[part] = e.Patterns[i].Remote
			}
			for part, costs := range predictions {
				for _, predicted := range costs {
					s.Take()
					realReaders[predicted.Reader].read(file, part)
					requests, bytes := s.TakeTotals()
					off := max(math.Abs(float64(predicted.Requests)/float64(requests)-1), math.Abs(float64(predicted.Bytes)/float64(bytes)-1))
					worst = max(worst, off)
					runs++
					if off == 0 {
						exact++
					} else {
						b.Logf("%s, %s: predicted %+v, logged %d requests and %d bytes", file, part, predicted, requests, bytes)
					}
				}
			}
		}
	}
	b.Logf("%d of %d runs were predicted exactly", exact, runs)
	atMost(b, 100*worst, 2, "worst-percent")
}

// BenchmarkRemoteSettings opens files with the line that explain prints, and holds its promise against the server's log.
func BenchmarkRemoteSettings(b *testing.B) {
	environments := remoteEnvironments(b)
	dir, s := servedFiles(b)
	var worst float64
	var runs, exact int
	withFsspec := startReader(b, environments, readers.BlockCache, s)
	for _, name := range readers.Names() {
		own := startReader(b, environments, name, s)
		for _, k := range remoteKinds {
			flags, parts := []string{"--read", ":,1,1 count=3"}, []string{":,0,0 :,0,1 :,0,2"}
			if slices.Contains(k.parts, "list") {
				flags, parts = nil, k.parts
			}
			files, _ := k.layouts()
			for _, file := range files {
				output := execute(b, dir, h5gauge("explain --json --no-save --remote "+name+" "+file+":data", flags...)...)
				setting := decode[struct{ Remote record.Remote }](b, output).Remote.Setting
				if !setting.Changes() {
					continue
				}
				reader := own
				if setting.BlockBytes > 0 && !readers.Named(name).FileObject { // The line replaces ros3.
					reader = withFsspec
				}
				s.Take()
				reader(readerJob{File: file, Parts: parts, Open: emit.RemoteOpen(setting)})
				requests, _ := s.TakeTotals()
				worst = max(worst, math.Abs(float64(setting.Requests)/float64(requests)-1))
				runs++
				if requests == setting.Requests {
					exact++
				} else {
					b.Logf("%s: predicted %+v, logged %d requests", file, setting, requests)
				}
			}
		}
	}
	b.Logf("%d of %d lines made exactly the requests that they promised", exact, runs)
	atMost(b, 100*worst, 2, "worst-percent")
}

// BenchmarkRemoteAdvice tunes each kind of file for each reader, and times the unedited reader at 30 ms and 90 MB/s.
func BenchmarkRemoteAdvice(b *testing.B) {
	environments := remoteEnvironments(b)
	dir, s := servedFiles(b)
	for _, k := range remoteKinds {
		b.Run(k.name, func(b *testing.B) {
			var worstOff string
			before, after := map[string]float64{}, map[string]float64{}
			for _, name := range readers.Names() {
				before[name], after[name] = holdRemoteAdvice(b, dir, s, k, name, startReader(b, environments, name, s).read)
				if before[name] > before[worstOff] {
					worstOff = name
				}
			}
			b.Logf("%s was worst off", worstOff)
			exactly(b, before[worstOff]/after[worstOff], "gain-of-the-worst-off", noLessThan(10))
		})
	}
}

// holdRemoteAdvice returns one reader's time on the original file and on the advised one.
func holdRemoteAdvice(
	b *testing.B, dir string, s *remotetest.Server, k remoteKind, name string, read func(string, ...string) float64,
) (before, after float64) {
	files, _ := k.layouts()
	const advisedName = "advised.h5"
	tuning := execute(b, dir, h5gauge("tune --no-save --apply "+advisedName+" --remote "+name, append(k.flags(), files[0]+":data")...)...)
	advised := advisedName
	if _, err := os.Stat(filepath.Join(dir, advisedName)); err != nil {
		advised = files[0]
	}
	defer os.Remove(filepath.Join(dir, advisedName)) //nolint:errcheck // there may be none

	// The best hand-made layout is found without the waits, which the server's log gives.
	s.Slow(0, 0)
	seconds := map[string]float64{}
	for _, file := range files {
		s.Take()
		seconds[file] = read(file, k.parts...)
		requests, bytes := s.TakeTotals()
		seconds[file] += readers.Typical.Seconds(readers.Traffic{Requests: requests, Bytes: bytes})
	}
	best := slices.MinFunc(files, func(a, b string) int { return cmp.Compare(seconds[a], seconds[b]) })

	s.Slow(30*time.Millisecond, readers.Typical.BytesPerSecond)
	defer s.Slow(0, 0)
	timeOf := func(file string) func() float64 { return func() float64 { return read(file, k.parts...) } }
	before = timeOf(files[0])()
	figure := strings.ReplaceAll(name, ":", "-") + "-over-the-best"
	const longSeconds = 2 // A longer time is nearly all waiting, which the server sets.
	if seconds[best] > longSeconds {
		after = timeOf(advised)()
		atMost(b, after/timeOf(best)(), 1.25, figure)
	} else {
		times := timeInRounds(fewPairs, timeOf(advised), timeOf(best))
		after = record.Median(times[0])
		relative(b, times[0], times[1]).hold(b, figure, noMoreThan(1.25))
	}
	answer, _, _ := strings.Cut(string(tuning.output), ". ")
	b.Logf("%s: %.3g s before, %.3g s after; the best by hand is %s; tune took %.0f s: %s", name, before, after, best, tuning.elapsed.Seconds(), answer)
	return before, after
}

// BenchmarkRangedGETs has each tool fetch one object in ranges of 4 MiB, from one server that waits 30 ms for each.
func BenchmarkRangedGETs(b *testing.B) {
	const objectBytes, rangeBytes = 128 << 20, 4 << 20
	rclone := filepath.Join(remoteEnvironments(b), "hdf5-1.14/bin/rclone")
	handler, contents := remotetest.S3(b)
	s := remotetest.New(b, handler)
	useDummyCredentials(b, s)
	_, err := contents.PutObject(remotetest.Bucket, "object", map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)},
		bytes.NewReader(make([]byte, objectBytes)), objectBytes, nil)
	must(b, err)
	s.Slow(30*time.Millisecond, 0)
	dir := b.TempDir()

	// A peer's time is without that of starting it.
	rateOf := func(idle []string, command ...string) func() float64 {
		return func() float64 { return objectBytes / (timer(b, dir, command...)() - timer(b, dir, idle...)()) }
	}
	for _, depth := range []string{"1", "8"} {
		curl := []string{"curl", "--parallel", "--parallel-immediate", "--parallel-max", depth}
		for offset := 0; offset < objectBytes; offset += rangeBytes {
			curl = append(curl, "--silent", "--fail", "--output", "/dev/null", "--range", fmt.Sprintf("%d-%d", offset, offset+rangeBytes-1),
				s.URL+"/bucket/object", "--next")
		}
		peers := []func() float64{rateOf([]string{"curl", "--version"}, curl[:len(curl)-1]...)}
		if depth != "1" { // With one stream, rclone does not use ranges.
			copying := rclone + " copyto --config /dev/null --ignore-times --ignore-checksum --no-check-dest --inplace --s3-provider Other --s3-endpoint " +
				s.URL + " --multi-thread-cutoff 1M --multi-thread-chunk-size 4M --multi-thread-streams " + depth + " :s3:bucket/object /dev/shm/h5gauge-bench-object"
			peers = append(peers, rateOf([]string{rclone, "version"}, strings.Fields(copying)...))
			b.Cleanup(func() { _ = os.Remove("/dev/shm/h5gauge-bench-object") })
		}
		ours := func() []float64 {
			run := h5gauge("run --json --no-save --dir s3://bucket --shape 128M --read 4M --repeat 1 --depth " + depth)
			cases := decode[runResult](b, execute(b, dir, run...)).Cases
			phase := cases[len(cases)-3].Phases[0] // The two cases of HDF5 come last.
			return []float64{phase.Bytes / phase.Seconds[0]}
		}
		fastestPeer := func() []float64 {
			var best float64
			for _, peer := range peers {
				best = max(best, peer())
			}
			return []float64{best}
		}
		prefix := "depth-" + depth + "-"
		c := comparison{figures: []string{"rate"}, peer: fastestPeer, ours: []namedTool{{prefix, ours}}}
		c.run(b, fewPairs).hold(b, prefix, "rate", noLessThan(0.95))
	}
}
