package app

import (
	"fmt"
	"os"
	"testing"

	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// A partRecorder keeps the parts that are shown.
type partRecorder struct {
	recorder
	parts []any
}

func (c *partRecorder) ShowPart(part any) error {
	c.parts = append(c.parts, part)
	return nil
}

func TestManyLikeFilesShareOneTable(t *testing.T) {
	withLinkedFiles(t)
	var inputs []string
	for i := range 5 {
		inputs = append(inputs, fmt.Sprintf("%d.h5", i))
		if err := os.Link("plain.h5", inputs[i]); err != nil {
			t.Fatal(err)
		}
	}
	request := rechunkInto("new/", "3")
	order := newRewriteOrder(request.Options)
	order.Spec = request.Spec
	b, _, err := newFolderBatch(order, inputs, "new/")
	if err != nil {
		t.Fatal(err)
	}
	console := new(partRecorder)
	if err := b.runUntilFailure(t.Context(), console); err != nil || len(console.parts) != 1 {
		t.Fatalf("got %v, and the parts %+v", err, console.parts)
	}
	if summary := console.parts[0].(*rewrite.Batch); len(summary.Files) != len(inputs) || !summary.Verified {
		t.Errorf("the summary is %+v", summary)
	}
}
