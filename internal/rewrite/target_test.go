package rewrite

import (
	"strings"
	"testing"
)

func TestAChunkFarPastTheEndOfAGrowingAxisIsNoted(t *testing.T) {
	request := markedRequest(t)
	editFile(t, request.In, `f.create_dataset('growing', (30, 1000), 'f4', maxshape=(None, 1000))`)
	for length, noted := range map[int64]bool{59: false, 60: true} {
		request.Changes = []Change{{Dataset: "/growing", Chunk: []int64{length, 10}}}
		job, err := Prepare(t.Context(), request)
		must(t, err)
		job.Close()
		if got := strings.Contains(strings.Join(job.notes, " "), "has only 30 elements now"); got != noted {
			t.Errorf("a chunk of %d gives the notes %q", length, job.notes)
		}
	}
}
