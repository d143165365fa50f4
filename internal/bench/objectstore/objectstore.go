// Package objectstore measures reading HDF5 from S3, against ranged GETs of the same bytes.
package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/plan"
)

// The limits of a run. A pass is held in memory, so that it can be checked after its time is taken.
const (
	MaxPassBytes = units.GiB
	MaxRequests  = 1_000_000
)

// A File is a local HDF5 file to upload, and the ways in which to read it.
type File struct {
	Path  string
	Reads []plan.Sequence
}

// A Benchmark is a run under a fresh prefix.
type Benchmark struct {
	Client  *remote.Client
	Scratch *remote.Scratch
	Depths  []int // of the ranged GETs, from 1 up
	Repeats int
	Verify  bool

	objects []*object
	cases   []*benchCase
	buffer  []byte
}

// An object is a File on the server.
type object struct {
	name      string
	local     *os.File
	workloads []*workload
	remote    *remote.Object
}

// A benchCase is one way to read one object.
type benchCase struct {
	*object
	backend string
	depth   int
}

// Add rehearses a file's reads locally, to learn which bytes they need. It makes no request.
func (b *Benchmark) Add(ctx context.Context, f File) error {
	local, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	o := &object{name: fmt.Sprintf("data%d.h5", len(b.objects)+1), local: local}
	b.objects = append(b.objects, o)
	for _, sequence := range f.Reads {
		b.reserve(sequence.Totals().Bytes())
		w, err := rehearse(ctx, f.Path, sequence, b.buffer)
		if err != nil {
			return err
		}
		if w.rawBytes > MaxPassBytes {
			return fmt.Errorf("for '%v', HDF5 fetches %s, and the limit on object storage is %s; give a count=, or a smaller --shape",
				sequence, units.Bytes(w.rawBytes), units.Bytes(MaxPassBytes))
		}
		b.reserve(w.rawBytes)
		if err := w.sumRaw(local, b.buffer); err != nil {
			return err
		}
		o.workloads = append(o.workloads, w)
	}
	for _, depth := range b.Depths {
		b.cases = append(b.cases, &benchCase{o, record.RangedGET, depth})
	}
	b.cases = append(b.cases, &benchCase{o, record.OwnDriver, 1}, &benchCase{o, record.ROS3, 1})
	return nil
}

func (b *Benchmark) reserve(bytes int64) {
	if int64(len(b.buffer)) < bytes {
		b.buffer = make([]byte, bytes)
	}
}

// Close releases the local files.
func (b *Benchmark) Close() {
	for _, o := range b.objects {
		_ = o.local.Close() // read-only
	}
}

// linkedROS3 returns the reader that the linked library's ros3 is.
func linkedROS3() readers.Reader {
	switch version := h5.Library().Version; {
	case strings.HasPrefix(version, "1.10."), strings.HasPrefix(version, "1.12."):
		return readers.Named(readers.Plain)
	case strings.HasPrefix(version, "1."), strings.HasPrefix(version, "2.0."), strings.HasPrefix(version, "2.1."):
		return readers.Named(readers.ROS3v114)
	}
	return readers.Named(readers.ROS3v2)
}

// traffic returns what one pass of a case asks for.
func (c *benchCase) traffic(w *workload) readers.Traffic {
	switch c.backend {
	case record.RangedGET:
		return readers.Traffic{Requests: int64(len(w.raw)), Bytes: w.rawBytes}
	case record.ROS3:
		return w.traffic(linkedROS3())
	}
	t := w.traffic(readers.Named(readers.Plain))
	t.Bytes += int64(len(w.opens)) // An open asks for one byte.
	return t
}

// Plan returns the requests and the downloaded bytes of the whole run, if none has to be repeated, and the uploaded bytes.
func (b *Benchmark) Plan(ctx context.Context) (t readers.Traffic, uploadBytes int64) {
	for _, o := range b.objects {
		t.Requests += 3 // It is written, opened and deleted.
		t.Bytes++
		uploadBytes += o.workloads[0].extent.Bytes
	}
	for _, c := range b.cases {
		for _, w := range c.workloads {
			if b.whySkipped(ctx, c) == "" {
				pass := c.traffic(w)
				t.Requests += int64(b.Repeats) * pass.Requests
				t.Bytes += int64(b.Repeats) * pass.Bytes
			}
		}
	}
	return t, uploadBytes
}

func (b *Benchmark) ros3Access(ctx context.Context, name string) (url string, credentials h5.S3Credentials, err error) {
	url, region, keys, err := b.Scratch.Direct(ctx, name)
	credentials = h5.S3Credentials{Region: region, KeyID: keys.AccessKeyID, Secret: keys.SecretAccessKey, Token: keys.SessionToken}
	return url, credentials, cmp.Or(err, h5.CheckROS3(credentials))
}

func (b *Benchmark) whySkipped(ctx context.Context, c *benchCase) string {
	if _, _, err := b.ros3Access(ctx, c.name); err != nil && c.backend == record.ROS3 {
		return err.Error()
	}
	return ""
}

// Run uploads the files, measures the cases into the record in interleaved rounds, and deletes its objects. If ctx
// ends, they are deleted at once, even while the library waits for the server.
func (b *Benchmark) Run(ctx context.Context, rec *record.Record, progress func(done float64, doing string)) (err error) {
	stop := context.AfterFunc(ctx, func() { _ = b.Scratch.Clean() }) // The second call below reports a failure.
	defer func() {
		stop()
		if failure := b.Scratch.Clean(); failure != nil {
			left := fmt.Errorf("cannot delete the objects under %s, so delete them yourself: %w", b.Scratch.URL, failure)
			if err != nil {
				left = fmt.Errorf("%w; also %w", err, left)
			}
			err = left
		}
	}()
	for _, o := range b.objects {
		progress(0, "uploading "+o.name)
		err := b.Scratch.Put(ctx, o.name, o.local)
		if err == nil {
			o.remote, err = b.Client.Open(ctx, b.Scratch.URL+o.name, make([]byte, 1))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", b.Scratch.URL+o.name, err)
		}
	}
	for _, c := range b.cases {
		rec.Cases = append(rec.Cases, b.describe(ctx, c))
	}
	firstBytes := map[*record.Phase][]float64{}
	for repeat := range b.Repeats {
		for n := range b.cases {
			i := (n + repeat) % len(b.cases) // No case always follows the same one.
			progress(float64(repeat*len(b.cases)+n)/float64(b.Repeats*len(b.cases)), b.cases[i].backend)
			if err := b.measure(ctx, b.cases[i], &rec.Cases[i], firstBytes); err != nil {
				return cmp.Or(context.Cause(ctx), fmt.Errorf("%s: %w", b.Scratch.URL+b.cases[i].name, err))
			}
		}
	}
	return nil
}

func (b *Benchmark) describe(ctx context.Context, c *benchCase) record.Case {
	d := c.workloads[0].sequence.Dataset()
	described := record.Case{
		Backend: c.backend, Shape: d.Shape, Type: d.Type.String(), Layout: d.Layout(), Workers: 1, Depth: c.depth, Baseline: -1,
		Status: record.OK, Reason: b.whySkipped(ctx, c), Verified: b.Verify, FileBytes: c.remote.Size(),
	}
	if c.backend != record.RangedGET {
		described.Library = record.LibHDF5
	}
	if described.Reason != "" {
		described.Status = record.Skipped
		described.Verified = false
	}
	for _, w := range c.workloads {
		described.Phases = append(described.Phases, record.Phase{
			Op: record.Read, Pattern: w.sequence.String(), BoxBytes: w.sequence.Totals().LargestBytes, PageCache: record.Cold,
		})
	}
	return described
}

// measure makes one repeat of a case. A failure of ros3 ends only its own case.
func (b *Benchmark) measure(ctx context.Context, c *benchCase, into *record.Case, firstBytes map[*record.Phase][]float64) error {
	for i, w := range c.workloads {
		if into.Status != record.OK {
			break
		}
		phase := &into.Phases[i]
		before := b.Client.Traffic()
		b.Client.TakeFirstBytes()
		t, err := b.pass(ctx, c, w)
		if err != nil && (c.backend != record.ROS3 || ctx.Err() != nil) {
			return err
		}
		if err != nil {
			into.Status, into.Reason, into.Verified = record.Failed, err.Error(), false
			break
		}
		t.Repeat = len(phase.Observations)
		phase.Observations = append(phase.Observations, t.Observation)
		phase.Latency = latency.Merge(phase.Latency, t.histogram.Buckets())
		phase.LeaderSeconds += t.Seconds
		if c.backend == record.ROS3 { // Its requests cannot be seen from here.
			modelled := c.traffic(w)
			phase.Fetched = record.Fetched{Requests: modelled.Requests, Bytes: modelled.Bytes}
			continue
		}
		traffic := b.Client.Traffic().Since(before)
		firstBytes[phase] = append(firstBytes[phase], b.Client.TakeFirstBytes()...)
		phase.Fetched = record.Fetched{
			Requests: traffic.Requests - traffic.Retries, Bytes: traffic.Bytes, Retries: phase.Fetched.Retries + traffic.Retries,
			FirstByteSeconds: record.Median(slices.Clone(firstBytes[phase])),
		}
	}
	return nil
}

// pass times one pass through a workload, and then checks what it read.
func (b *Benchmark) pass(ctx context.Context, c *benchCase, w *workload) (*timings, error) {
	t := new(timings)
	t.Bytes = w.sequence.Totals().Bytes()
	read, want := b.buffer[:t.Bytes], w.valuesSum
	if c.backend == record.RangedGET {
		read, want = b.buffer[:w.rawBytes], w.rawSum
	}
	clear(read)
	var err error
	began := time.Now()
	if c.backend == record.RangedGET {
		err = w.getRaw(ctx, read, t, c.remote, c.depth)
	} else {
		err = w.readValues(ctx, read, t, func() (*h5.File, error) { return b.open(ctx, c) })
	}
	t.Seconds = time.Since(began).Seconds()
	t.Scopes = t.scopes()
	if err == nil && b.Verify && sum(read) != want {
		err = errors.New("what was read differs from what was written")
	}
	return t, err
}

// open has libhdf5 open a case's object.
func (b *Benchmark) open(ctx context.Context, c *benchCase) (*h5.File, error) {
	if c.backend == record.ROS3 {
		url, credentials, err := b.ros3Access(ctx, c.name)
		if err != nil {
			return nil, err
		}
		return h5.OpenROS3(url, credentials)
	}
	url := b.Scratch.URL + c.name
	object, err := b.Client.Open(ctx, url, make([]byte, 1))
	if err != nil {
		return nil, err
	}
	return h5.OpenReader(url, object.Size(), func(p []byte, offset int64, _ bool) (int, error) {
		return len(p), object.ReadAt(ctx, p, offset)
	})
}
