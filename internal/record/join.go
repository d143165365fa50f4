package record

import (
	"errors"
	"slices"
)

// A Join is the advice to make one file of many. It is zero if there is no such advice.
type Join struct {
	Files    []string `json:"files" table:"joined_files" doc:"A file to join, in the order in which the program first read them"`
	Patterns []string `json:"file_patterns" table:"joined_patterns" doc:"A glob; together they match just those files. There are none if that takes many."`
	Output   string   `json:"output" doc:"A name for the joined file that is not taken"`
	Flags    []string `json:"rechunk_flags" table:"join_flags" doc:"A word of the flags with which h5gauge rechunk joins them"`
	ByName   bool     `json:"by_name" doc:"1 if no coordinate orders the files, so that they are joined in the order of the arguments"`

	Name  string   `json:"name" doc:"The costliest dataset that the program reads across them"`
	Axis  int      `json:"axis" doc:"The axis of the joined dataset along which the files follow each other"`
	Axes  []string `json:"axes" table:"joined_axes" doc:"The name of each of its axes, where known"`
	Shape Extents  `json:"shape" doc:"Its shape"`
	Chunk Extents  `json:"chunk" doc:"Its advised chunk"`

	Opens       int64 `json:"opens" doc:"Times that the program opened the files"`
	Reads       int64 `json:"reads" doc:"Its reads of that dataset and of those like it"`
	JoinedReads int64 `json:"joined_reads" doc:"The reads that take their place in the joined file"`

	ModelSeconds       float64 `json:"model_seconds" unit:"s" doc:"The model's time for the reads of the tuned datasets as they are"`
	ModelJoinedSeconds float64 `json:"model_joined_seconds" unit:"s" doc:"Its time for the reads of the joined file"`
	Program            float64 `json:"program_speedup" doc:"The whole program's gain, once it is edited to open that file once"`
	ProgramHigh        float64 `json:"program_speedup_high" doc:"Its gain if all its time between calls goes away too"`
	ProgramBasis       string  `json:"program_speedup_basis" doc:"Always modelled, since only an edited program can use the file"`

	OtherReads []OtherRead `json:"other_reads" table:"joined_other_reads" doc:"What a plain way of reading takes with the old chunk and the advised one"`
}

// Advised reports whether there is advice to join.
func (j *Join) Advised() bool { return j.Program > 0 }

func (j *Join) validate() error {
	if j.Advised() && (len(j.Files) == 0 || j.Axis < 0 || j.Axis >= len(j.Shape) || slices.Min(j.Shape) < 1) {
		return errors.New("its advice to join lacks the files or the axis")
	}
	return nil
}
