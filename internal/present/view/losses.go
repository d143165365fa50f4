package view

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A PhaseFinding is a part of a phase's loss against POSIX, or settings that were found to remove some of it.
type PhaseFinding struct {
	Cause   record.Cause     `json:"cause"`
	Text    string           `json:"text"`
	Share   float64          `json:"share,omitempty"` // of the lost time
	Setting string           `json:"setting,omitempty"`
	Gain    *record.Contrast `json:"gain,omitempty"`
	H5py    string           `json:"h5py,omitempty"`
	C       string           `json:"c,omitempty"`
}

// notablePart is the least part of a loss that is a finding.
const notablePart = 0.1

// PhaseFindings returns the parts of a phase's loss, the largest first, and then its remedies.
func PhaseFindings(rec *record.Record, c *record.Case, phase int) (findings []PhaseFinding) {
	if c.HDF5() && c.Baseline < 0 && writesTwice(c, phase) {
		return []PhaseFinding{{Cause: record.ExtraIO, Text: describeDoubleWrite(c, phase)}}
	}
	loss := rec.Loss(c, phase)
	if loss == nil {
		return nil
	}
	for _, cause := range record.LossCauses {
		if share := loss.Shares[cause]; share >= notablePart {
			text := fmt.Sprintf("Of the lost time, %s %s.", percent(share), describeLossPart(loss, cause))
			if cause == record.ExtraIO && writesTwice(c, phase) {
				text += " " + describeDoubleWrite(c, phase)
			}
			findings = append(findings, PhaseFinding{Cause: cause, Text: text, Share: share})
		}
	}
	slices.SortStableFunc(findings, func(a, b PhaseFinding) int { return cmp.Compare(b.Share, a.Share) })
	for _, remedy := range rec.Remedies(c, phase) {
		f := PhaseFinding{
			Cause: loss.MainCause(), Text: describeRemedy(rec, remedy, ""),
			Setting: emit.SettingFlags(remedy.Changes), Gain: new(rec.Gain(remedy, phase)),
		}
		f.H5py, f.C = emit.SettingCode(c, remedy.Changes)
		findings = append(findings, f)
	}
	return findings
}

// describeLossPart returns what follows a share of the lost time in a sentence.
func describeLossPart(loss *record.Loss, cause record.Cause) string {
	switch cause {
	case record.LibraryCPU:
		return "is HDF5's own CPU time"
	case record.ExtraIO:
		if loss.MostlyFromStorage {
			return fmt.Sprintf("goes to reading more from storage: %s, against POSIX's %s",
				units.Bytes(loss.Own.StorageReadBytes), units.Bytes(loss.Base.StorageReadBytes))
		}
		return fmt.Sprintf("goes to extra system calls and bytes: %s in %s, against POSIX's %s in %s",
			units.Bytes(loss.Own.Bytes()), units.Plural(loss.Own.Calls(), "call"),
			units.Bytes(loss.Base.Bytes()), units.Plural(loss.Base.Calls(), "call"))
	}
	return "is spent in the kernel or the device"
}

// writesTwice reports whether the library seems to fill the chunks of a new dataset before it writes their data.
func writesTwice(c *record.Case, phase int) bool {
	p := c.Phase(phase)
	if p == nil || p.Op != record.Write || c.Chunk == nil || c.Backend == "core" || c.Settings["fill-time"] == "never" {
		return false
	}
	s := p.Summary()
	return float64(s.OS.WrittenBytes) > 1.5*float64(max(s.Bytes, c.FileBytes)) && s.OS.WrittenBytes < 3*c.FileBytes
}

func describeDoubleWrite(c *record.Case, phase int) string {
	s := c.Phases[phase].Summary()
	return fmt.Sprintf("HDF5 wrote %s for %s of data, probably because it fills each chunk first; `--fill-time never` skips that.",
		units.Bytes(s.OS.WrittenBytes), units.Bytes(s.Bytes))
}

// describeRemedy gives a remedy's gain, and what it does to the case's other phases. It names the case by its variant,
// which may be "".
func describeRemedy(rec *record.Record, remedy record.Remedy, variant string) string {
	c := &rec.Cases[remedy.Case]
	effect := func(phase int, variant, other string) string {
		return cost{c: c, phase: phase, variant: variant}.work() + " is " + statementAgainst(rec.Gain(remedy, phase), other)
	}
	text := fmt.Sprintf("With `%s`, %s", emit.SettingFlags(remedy.Changes), effect(remedy.Phase, variant, "before"))
	for phase := 0; c.Phase(phase) != nil; phase++ {
		if phase != remedy.Phase {
			text += "; " + effect(phase, "", "")
		}
	}
	return text + "."
}

// remedyAgainstPOSIX estimates where a remedy leaves its phase, from the loss and the gain, which were measured apart.
// The sentence begins with lead, which names the phase.
func remedyAgainstPOSIX(rec *record.Record, remedy record.Remedy, lead string) string {
	versus := rec.VersusPOSIX(&rec.Cases[remedy.Case], remedy.Phase)
	if versus == nil {
		return ""
	}
	ratio := versus.Ratio * rec.Gain(remedy, remedy.Phase).Ratio
	standing := "an estimated " + difference(ratio, "POSIX")
	if math.Abs(ratio-1) <= rec.Margin() {
		standing = "about as fast as POSIX"
	}
	return fmt.Sprintf("%s is %s.", lead, standing)
}

// addLosses adds the table that splits each loss against POSIX, and notes the cases that wrote their chunks twice.
func addLosses(d *doc.Document, rec *record.Record) {
	var rows [][]string
	var twice []string
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		for phase := 0; c.HDF5() && c.Phase(phase) != nil; phase++ {
			if writesTwice(c, phase) {
				twice = append(twice, name+": "+describeDoubleWrite(c, phase))
			}
			loss := rec.Loss(c, phase)
			if loss == nil {
				continue
			}
			row := []string{name, phaseName(c, phase), units.Seconds(loss.Seconds)}
			for _, cause := range record.LossCauses {
				row = append(row, percent(loss.Shares[cause]))
			}
			own, base := loss.Own.Bytes(), loss.Base.Bytes()
			if loss.MostlyFromStorage {
				own, base = loss.Own.StorageReadBytes, loss.Base.StorageReadBytes
			}
			rows = append(rows, append(row, units.Times(float64(own)/float64(max(base, 1)))))
		}
	}
	if len(rows) > 0 {
		d.AddTable("Where HDF5 loses time against POSIX, as shares of the lost time", 2, "configuration", "I/O", "time\nlost",
			"in the\nlibrary", "extra calls\nand bytes", "in the kernel\nor device", "bytes moved\nvs POSIX").Rows = rows
		d.Add(doc.Text, "Extra calls and bytes are those beyond POSIX's, in system calls or read from storage. "+
			"The rest of the lost time, outside the library, is put down to the kernel or device.")
	}
	const mostNamed = 3
	for _, text := range twice[:min(len(twice), mostNamed)] {
		d.Add(doc.Item, text)
	}
	if len(twice) > mostNamed {
		d.Addf(doc.Item, "So did %s.", units.Plural(len(twice)-mostNamed, "other configuration"))
	}
}

// addRemedies adds each setting that helped, with its code.
func addRemedies(d *doc.Document, rec *record.Record) {
	run := record.SectionOf[record.Run](rec)
	if run == nil || len(run.Remedies) == 0 {
		return
	}
	d.Add(doc.Heading, "Settings that help")
	names := rec.Names()
	for i, remedy := range run.Remedies {
		sameSettings := func(other record.Remedy) bool {
			return other.Case == remedy.Case && maps.Equal(other.Changes, remedy.Changes)
		}
		if slices.ContainsFunc(run.Remedies[:i], sameSettings) { // It was shown for another phase, with its effect on this one.
			continue
		}
		h5py, c := emit.SettingCode(&rec.Cases[remedy.Case], remedy.Changes)
		slow := &rec.Cases[remedy.Case]
		lead := "With that setting, " + strings.ToLower(verbs[slow.Phases[remedy.Phase].Op].doing) + whichPattern(slow, remedy.Phase)
		d.Addf(doc.Item, "%s: %s %s", names[remedy.Case], describeRemedy(rec, remedy, ""), remedyAgainstPOSIX(rec, remedy, lead))
		d.Addf(doc.Code, "# In Python, with h5py\n%s\n\n/* In C */\n%s\n",
			strings.ReplaceAll(h5py, "; ", "\n"), strings.ReplaceAll(c, "; ", ";\n"))
	}
}
