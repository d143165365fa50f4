package requests

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// FullEffort logs a few hundred thousand reads of chunks, in a few seconds.
const FullEffort = 20e6

// maxCacheBytes is the chunk cache that explain tries as a setting.
const maxCacheBytes = 256 * units.MiB

// Explain adds the remote costs and causes to an explanation, whose patterns are the accesses. If the user described
// none, it judges the file as a whole. It returns notes on what it assumes.
func (f *File) Explain(
	ctx context.Context, e *record.Explanation, contents *source.Contents, accesses []model.Access, described bool,
) (notes []string, err error) {
	opening, err := f.Opening()
	if err != nil {
		return nil, err
	}
	e.Remote = record.Remote{
		Readers: f.Readers, LatencySeconds: f.LatencySeconds, BytesPerSecond: f.BytesPerSecond, FileBytes: opening.File.Bytes,
	}
	e.Remote.PageBytes = opening.File.PageBytes
	e.Remote.Opening, _ = f.diagnose(opening, "opening the file")
	notes = []string{f.assumptions()}
	if !f.NoListing {
		err = f.explainListing(e, contents, described)
	}
	if err != nil && !h5.IsReadFailure(err) {
		notes = append(notes, fmt.Sprintf("The cost of listing the file is not known: %v.", err))
	} else if err != nil {
		return nil, err
	}
	for i := range accesses {
		if err := cmp.Or(context.Cause(ctx), f.explainAccess(&e.Patterns[i], &accesses[i], described)); err != nil {
			return nil, err
		}
	}
	e.Remote.Lists = (f.Lists || !described) && f.listing != nil
	w := Workload{Accesses: accesses, Lists: e.Remote.Lists}
	e.Remote.Setting, err = f.BestSetting(w, worstOff(e, w), maxCacheBytes)
	return notes, err
}

// diagnose returns each reader's cost for a log that is the same for all, and the diagnoses.
func (f *File) diagnose(log *Log, doing string) (costs []record.RemoteCost, diagnoses []diagnosis) {
	for _, name := range f.Readers {
		r := readers.Named(name)
		d := diagnosis{File: f, reader: r, log: log, cost: f.Cost(log, r), doing: doing}
		costs = append(costs, d.cost)
		diagnoses = append(diagnoses, d)
	}
	return costs, diagnoses
}

// ListingCauses returns what makes listing the file slow.
func (f *File) ListingCauses() ([]record.Finding, error) {
	listing, err := f.Listing()
	if err != nil {
		return nil, err
	}
	_, diagnoses := f.diagnose(listing, "listing the file")
	return findings(diagnoses), nil
}

// explainListing adds the cost of listing the file, and the causes that lie in the file as a whole.
func (f *File) explainListing(e *record.Explanation, contents *source.Contents, described bool) error {
	listing, err := f.Listing()
	if err != nil {
		return err
	}
	placement, err := h5.PlacementOf(f.Path, false)
	if err != nil {
		return err
	}
	e.Remote.FileLayout = placement.FileLayout
	var diagnoses []diagnosis
	e.Remote.Listing, diagnoses = f.diagnose(listing, "listing the file")
	found := findings(diagnoses)
	if described && f.Lists {
		e.Findings = slices.Concat(found, e.Findings)
	}
	if small := f.smallChunksInFile(contents); small != nil {
		found = append(found, *small)
	}
	sortBySeconds(found)
	inFile := func(f record.Finding) bool { return f.Cause != record.WastedReadAhead }
	e.Remote.Fit = !slices.ContainsFunc(found, inFile)
	if !described {
		e.Findings = append(found, e.Findings...)
	}
	return nil
}

func (f *File) explainAccess(p *record.Pattern, access *model.Access, described bool) error {
	var diagnoses []diagnosis
	for _, name := range f.Readers {
		r := readers.Named(name)
		log, err := f.Access(access, r)
		if err != nil {
			return err
		}
		d := diagnosis{File: f, reader: r, log: log, cost: f.Cost(log, r), doing: "reading this way", access: access}
		p.Remote = append(p.Remote, d.cost)
		p.RemoteSimulated = min(cmp.Or(p.RemoteSimulated, 1), log.Simulated)
		diagnoses = append(diagnoses, d)
	}
	if !described {
		return nil
	}
	found := findings(diagnoses)
	if slices.ContainsFunc(found, func(f record.Finding) bool { return f.Cause == record.SmallChunks }) {
		// These would propose another chunk, which suits a local disk.
		p.Findings = slices.DeleteFunc(p.Findings, func(f record.Finding) bool {
			return f.Cause == record.ShapeAcrossAccess || f.Cause == record.TinyChunks
		})
	}
	p.Findings = append(found, p.Findings...)
	return nil
}

// worstOff returns the reader for which a workload takes longest.
func worstOff(e *record.Explanation, w Workload) string {
	seconds := map[string]float64{}
	for i, access := range w.Accesses {
		for _, cost := range e.Patterns[i].Remote {
			seconds[cost.Reader] += access.Weight * cost.Seconds
		}
	}
	for _, cost := range e.Remote.Listing {
		if w.Lists {
			seconds[cost.Reader] += cost.Seconds
		}
	}
	return slices.MaxFunc(e.Remote.Readers, func(a, b string) int { return cmp.Compare(seconds[a], seconds[b]) })
}

// Assumption begins the note on the network and the program for which remote figures hold.
const Assumption = "The remote times assume"

func (o Options) assumptions() string {
	note := fmt.Sprintf("%s %s for each request, and then %s/s; `--latency` and `--bandwidth` change that.",
		Assumption, units.Seconds(o.LatencySeconds), units.Bytes(int64(o.BytesPerSecond)))
	if o.ReadsAllHeaders || o.usesNetCDF() {
		return note + " The open is taken to read the attributes of every object."
	}
	if o.Library != nil {
		return note
	}
	return note + " The program is taken to open only what it reads, as h5py does, with HDF5's default chunk cache. " +
		"netCDF and xarray read every header first; for those, add `--library netcdf`."
}
