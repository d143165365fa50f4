package suite

import (
	"bytes"
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Limits of a suite.
const (
	MaxFileBytes = units.MiB
	MaxJobs      = 1000

	// No usable suite comes near these. Without them, reading takes memory and time in proportion to the
	// square of the file's size.
	maxKeyBytes = 200    // of a key or a table's name, with all its dots
	maxKeys     = 25_000 // in the file
	maxNesting  = 8      // of arrays and inline tables
)

// checkSize refuses a text that is too costly to decode. It leaves a syntax error to the decoder.
func (f *File) checkSize(text []byte) error {
	var parser unstable.Parser
	parser.Reset(text)
	var keys int
	for parser.NextExpression() {
		expression := parser.Expression()
		if err := checkNode(expression, 0, &keys); err != nil {
			first := expression.Key()
			first.Next()
			return f.at(1+bytes.Count(text[:first.Node().Raw.Offset], []byte("\n")), err)
		}
	}
	return nil
}

// checkNode adds the keys of a node, and of the values in it, to keys.
func checkNode(node *unstable.Node, depth int, keys *int) error {
	switch node.Kind {
	case unstable.Table, unstable.ArrayTable, unstable.KeyValue:
		length := -1
		for part := node.Key(); part.Next(); {
			length += 1 + len(part.Node().Data)
			*keys++
		}
		switch {
		case length > maxKeyBytes:
			return fmt.Errorf("a key is too long; the limit is %d bytes", maxKeyBytes)
		case *keys > maxKeys:
			return fmt.Errorf("too many keys; the limit is %s", units.Count(maxKeys))
		case node.Kind == unstable.KeyValue:
			return checkNode(node.Value(), depth, keys)
		}
	case unstable.Array, unstable.InlineTable:
		if depth == maxNesting {
			return fmt.Errorf("values are nested too deeply; the limit is %d levels", maxNesting)
		}
		for member := node.Children(); member.Next(); {
			if err := checkNode(member.Node(), depth+1, keys); err != nil {
				return err
			}
		}
	}
	return nil
}

// bytes returns about how long the table's values are as text.
func (t table) bytes() (n int) {
	for _, s := range t.settings {
		n += len(fmt.Sprint(s.value))
	}
	return n
}
