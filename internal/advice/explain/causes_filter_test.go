package explain

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

func TestThePipelineThatIsNamedIsOneThatEveryReaderHasIfThatGains(t *testing.T) {
	trial := func(text string, read, write, ratio float64) filterTrial {
		filters, err := storage.ParseFilters(text)
		must(t, err)
		return filterTrial{filters, read * 1e-9, write * 1e-9, ratio}
	}
	gzip, lz4, none := trial("shuffle,gzip:1", 4, 20, 0.4), trial("shuffle,lz4", 1, 2, 0.6), trial("none", 0.1, 0.1, 1)
	writing, reading := filterWork{deflated: 1e9}, filterWork{inflated: 1e9}
	for _, c := range []struct {
		work   filterWork
		ratio  float64
		others []filterTrial
		want   string
	}{
		{writing, 0.5, []filterTrial{none, lz4, gzip}, "shuffle,gzip:1 writes 5.0x as fast, and takes 20% less space."},
		{reading, 0.5, []filterTrial{none, lz4, gzip}, "takes 20% more space. Every reader then needs lz4"},
		{reading, 0.3, []filterTrial{none, lz4, gzip}, "that time is saved, and the dataset takes 3.3x"},
		{reading, 0.1, []filterTrial{none, lz4, gzip}, ""},
		{filterWork{deflated: 1e9, otherSeconds: 1000}, 0.5, []filterTrial{gzip}, ""},
	} {
		trials := &filterTrials{current: trial("gzip:9", 5, 100, c.ratio), others: c.others}
		got := ""
		if best, found := c.work.choose(trials); found {
			got = c.work.describe(trials, best)
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v at a ratio of %v: got %q, want %q", c.work, c.ratio, got, c.want)
		}
	}
}
