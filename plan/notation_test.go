package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

var climate = storage.Dataset{
	Shape: []int64{730, 180, 360},
	Type:  storage.Type{Class: storage.Float, Size: 4},
	Chunk: []int64{1, 90, 360},
	Axes:  []string{"step", "Lat", "lon"},
}

func TestNotationsBecomePlainPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"tas[:,10,20]":                      ":,1,1 at=0,10,20 count=1",
		" d [ : , 10 , -1 ] weight=2":       ":,1,1 at=0,10,359 count=1 weight=2",
		"d[0:30]":                           "30,:,: count=1",
		"0:30,5":                            "30,1,: at=0,5,0 count=1",
		"[...,5:9]":                         ":,:,4 at=0,0,5 count=1",
		"d[::2]":                            ":,:,: stride=2,1,1 count=1",
		"d[-30:9999:7, ..., :-350]":         "30,:,10 stride=7,1,1 at=700,0,0 count=1",
		"d[()]":                             ":,:,: count=1",
		"flush[3] flush":                    "1,:,: at=3,0,0 count=1 flush",
		"d[:,0,0] walk=random count=5":      ":,1,1 walk=random count=5",
		"[:,:,:]":                           ":,:,:",
		"(:,10,20)":                         ":,10,20",
		"step=:,Lat=1,lon=1":                ":,1,1",
		"step=2 step=5,1,1":                 "2,:,: step=5,1,1",
		"Lat = 1, lon = 2, COUNT=3":         ":,1,2 count=3",
		"lon=2 Lat=1 flush reopen":          ":,1,2 flush reopen",
		"Lat=1 flush count=2":               ":,1,: count=2 flush",
		"4KiB":                              "1,2,:",
		"4K":                                "1,2,:",
		"1g":                                ":,:,:",
		"1 kb walk=random":                  "1,1,256 walk=random step=1,1,256",
		"1.5MiB walk=random":                "6,:,: walk=random step=6,180,360",
		"512B walk=random step=1,1,1":       "1,1,128 walk=random step=1,1,1",
		"1TiB":                              ":,:,:",
		"1,1,1K FIELD=Flush Batch=4":        "1,1,1024 batch=4 field=Flush",
		"1,1,1 field='a count=1' count=2":   `1,1,1 count=2 field="a count=1"`,
		"1,1,1 field=wind speed; reopen":    `1,1,1 field="wind speed" reopen`,
		`1,1,1 field="caf\xe9" walk=chunks`: `1,1,1 walk=chunks field="caf\xe9"`,
	} {
		p, warnings, err := plan.ParseFor(text, climate)
		if err != nil || warnings != nil || p.String() != want {
			t.Errorf("%q gives %q, %q, %v; want %q", text, p, warnings, err, want)
		}
		if again, err := plan.Parse(want); err != nil || again.String() != want {
			t.Errorf("%q is read again as %q, %v", want, again, err)
		}
	}
}

func TestDoubtfulNotationsAreWarnedOf(t *testing.T) {
	p, warnings, err := plan.ParseFor("d[:,10,20] walk=random", climate)
	if err != nil || p.String() != ":,1,1 walk=random count=1" || !strings.Contains(fmt.Sprint(warnings), "its position is ignored") {
		t.Errorf("got %q, %q, %v", p, warnings, err)
	}
}

func TestParseRefusesWhatNeedsADataset(t *testing.T) {
	for _, text := range []string{"4K", "4KiB walk=random", "[1,2]"} {
		if p, err := plan.Parse(text); err == nil {
			t.Errorf("%q gives %q", text, p)
		}
	}
}

func TestBadNotationsAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"d[730]":          "outside the dataset",
		"d[-731]":         "outside the dataset",
		"d[5:5]":          "selects nothing",
		"d[::-1]":         "steps of 1 or more",
		"d[1,2,3,4]":      "rank 3",
		"d[...,1,...]":    "one ellipsis",
		"d[[1,5,9]]":      "batch=",
		"d['x'][0:5]":     "field=",
		"d[i,:]":          "whole number",
		"d[1,,2]":         "whole number",
		"d[0:5":           "bracket",
		"d[1] at=1,1,1":   "leave out at=",
		"[:,0,0]":         "d[:,0,0]",
		"[:,10,20]":       "':,10,20' for selections of that shape, or 'd[:,10,20]'",
		"[1, 180, 360]":   "'1,180,360'",
		"1,1,4KiB":        "write 4K",
		"1,1,1 count=1MB": "write 1M",
		"lon=1KiB":        "write 1K",
		"[5]":             "d[5]",
		"lat=1":           "choose from step, Lat, lon",
		"Lat=1,Lat=2":     "twice",
		"Lat=0:5":         "not a position",
		"Lat=1,5":         "name every axis",
		"Lat=1, long=5":   "choose from step, Lat, lon",
		"walk=random":     "starts with the shape of each selection",
		"3B":              "less than one element",
		"1,1,1 flush=yes": "takes no value",
		"1,1,1 batch=0":   "at least 1",
		"1,1,1 field=":    "name is missing",
	} {
		if p, _, err := plan.ParseFor(text, climate); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v; want an error with %q", text, p, err, want)
		}
	}
}

func TestShapesAndChunks(t *testing.T) {
	spell := func(extents []int64, err error) string {
		return fmt.Sprint(extents, err)
	}
	for text, want := range map[string]string{
		"1GiB":           "[268435456] <nil>",
		"1G":             "[268435456] <nil>",
		"1024":           "[1024] <nil>",
		"2,1K":           "[2 1024] <nil>",
		"(1K,)":          "[1024] <nil>",
		"2,1KiB":         "[] 1kib is a size in bytes, but a count is needed here; write 1K to count 1,024",
		"step=10, lon=:": "[10 180 360] <nil>",
	} {
		if got := spell(plan.ParseShape(text, climate)); got != want {
			t.Errorf("the shape %q is %s, want %s", text, got, want)
		}
	}
	contiguous := climate
	contiguous.Chunk = nil
	for text, want := range map[string][2]string{
		"step=365,lon=8": {"[365 90 8] <nil>", "[365 180 8] <nil>"},
		"{Lat=:}":        {"[1 180 360] <nil>", "[730 180 360] <nil>"},
		"64,:,:":         {"[64 180 360] <nil>", "[64 180 360] <nil>"},
		"4K":             {"[1 2 360] <nil>", "[1 2 360] <nil>"},
	} {
		got := [2]string{spell(plan.ParseChunk(text, climate)), spell(plan.ParseChunk(text, contiguous))}
		if got != want {
			t.Errorf("the chunk %q is %s, want %s", text, got, want)
		}
	}
}

func TestTheDefaultBoxCutsNoChunk(t *testing.T) {
	for want, chunk := range map[string][]int64{
		"4,:,:":   nil,
		":,10,30": {730, 10, 10},
		":,90,:":  {730, 90, 360},
		"1,11,:":  {1, 1, 1},
	} {
		d := climate
		d.Chunk = chunk
		if got := plan.DefaultBox(d).String(); got != want {
			t.Errorf("chunk %v gives the box %s, want %s", chunk, got, want)
		}
	}
}
