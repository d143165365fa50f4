package view

import (
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestASuiteSaysWhetherTheFileSystemIsAcceptedAndWhatMissedByHowMuch(t *testing.T) {
	checked := func(text, unit string, bound, median float64, status string) record.Requirement {
		checks := []record.Check{{Case: "posix", Status: status, Median: median}}
		return record.Requirement{Text: text, Unit: unit, Bound: bound, Status: status, Checks: checks}
	}
	met := checked("read.iops >= 10", "IOPS", 10, 20, record.Pass)
	near := checked("read.iops >= 2000", "IOPS", 2000, 2010, record.Unknown)
	slow := checked("write.mib_per_s >= 500", "MiB/s", 500, 410, record.Fail)
	late := checked("read.p99 <= 5ms", record.InSeconds, 0.005, 0.015, record.Fail)
	cached := checked("read.iops >= 10", "IOPS", 10, 20, record.Pass)
	cached.Checks[0].Note = "not all from storage"
	for _, c := range []struct {
		status, reason string
		requirements   []record.Requirement
		want           []string
	}{
		{record.Pass, "", []record.Requirement{met}, []string{"Accepted: the file system met 1 of 1 requirement."}},
		{record.Pass, "", nil, []string{"Not judged: 1 job ran to the end, but the suite sets no requirement."}},
		{record.Pass, "", []record.Requirement{cached}, []string{
			"Accepted: the file system met 1 of 1 requirement.",
			"Some reads that passed came from a cache and not from storage; they are listed under the table.",
		}},
		{record.Fail, "disk full", nil, []string{"Not accepted: 1 of 1 job failed.", `The job "j" did not run to its end.`}},
		{record.Unknown, "", []record.Requirement{met, near}, []string{
			"Undecided: nothing failed, but 1 of 2 requirements could not be judged.",
			"The job \"j\" measured 2,010 IOPS for posix, which is too uncertain to judge `read.iops >= 2000`.",
		}},
		{record.Fail, "", []record.Requirement{met, near, slow, late}, []string{
			"Not accepted: the file system failed 2 of 4 requirements.",
			"The job \"j\" measured 15.0 ms for posix, which misses `read.p99 <= 5ms` by a factor of 3.0.",
			"The job \"j\" measured 410 MiB/s for posix, which misses `write.mib_per_s >= 500` by 18%.",
		}},
	} {
		job := record.Job{Name: "j", Status: c.status, Reason: c.reason, Requirements: c.requirements}
		if got := acceptance(&record.Suite{Jobs: []record.Job{job}}).Answer(); !slices.Equal(got, c.want) {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}
