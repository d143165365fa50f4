package plan

import (
	"bytes"
	"encoding/gob"
)

// A sequence is sent to worker processes as the arguments that it was made from.
func init() {
	gob.Register(new(Patterned))
	gob.Register(new(List))
}

// GobEncode implements gob.GobEncoder.
func (p *Patterned) GobEncode() ([]byte, error) { return encode(p.from) }

// GobDecode implements gob.GobDecoder.
func (p *Patterned) GobDecode(data []byte) error {
	return decode(data, p, func(a applyArgs) (*Patterned, error) { return Apply(a.Layout, a.Source, a.Kind, a.Seed) })
}

// GobEncode implements gob.GobEncoder.
func (l *List) GobEncode() ([]byte, error) { return encode(l.from) }

// GobDecode implements gob.GobDecoder.
func (l *List) GobDecode(data []byte) error {
	return decode(data, l, func(a listArgs) (*List, error) { return NewList(a.Layout, a.Name, a.Ops) })
}

// decode reads the arguments of a sequence from data, and sets *into to the sequence that build makes of them.
func decode[Args, S any](data []byte, into *S, build func(Args) (*S, error)) error {
	var args Args
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&args); err != nil {
		return err
	}
	built, err := build(args)
	if err == nil {
		*into = *built
	}
	return err
}

func encode(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}
