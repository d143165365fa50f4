package source

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/storage"
)

// withConventions opens a file for the length of a call.
func withConventions(filename string, use func(*input.Conventions) error) error {
	file, err := input.Open(filename)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // read-only
	return use(input.NewConventions(file, filename))
}

// CheckLayout returns an input.Refusal if the file's producer could not use the dataset with this chunk
// and these filters. Otherwise it returns what the user should know about them.
func (s *Source) CheckLayout(chunk []int64, filters []storage.Filter) (notes []string, err error) {
	err = withConventions(s.File, func(c *input.Conventions) error {
		if err := c.Check(&s.Description, chunk, filters); err != nil {
			return err
		}
		terms, err := c.Terms(&s.Description, chunk, filters)
		notes = terms.Notes
		return err
	})
	return notes, err
}

// Rechunkable returns those of the entries that may be given another chunk, in their order.
func Rechunkable(entries []*Entry) ([]*Entry, error) {
	var allowed []*Entry
	for len(entries) > 0 {
		filename := entries[0].File
		err := withConventions(filename, func(c *input.Conventions) error {
			for len(entries) > 0 && entries[0].File == filename {
				e := shift(&entries)
				rule, err := c.ChunkRule(&e.Description)
				if err != nil {
					return fmt.Errorf("dataset %s: %w", e.Label(), err)
				}
				if rule.Fixed == "" {
					allowed = append(allowed, e)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return allowed, nil
}
