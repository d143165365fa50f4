package resultfile

import "github.com/h5gauge/h5gauge/internal/record"

// migrations has, for each earlier format, the step to the next. A step spells out the names
// that it uses, so that it stays right when the record's types change.
var migrations = [record.Format]func(*contents) error{
	1: fromFormat1,
	2: fromFormat2,
}

// migrate brings the tables up to record.Format. The contents keep their file's Format.
func migrate(c *contents) error {
	for _, step := range migrations[c.Format:] {
		if err := step(c); err != nil {
			return err
		}
	}
	return nil
}
