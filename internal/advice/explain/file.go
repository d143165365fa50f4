package explain

import (
	"github.com/h5gauge/h5gauge/internal/advice/survey"
	"github.com/h5gauge/h5gauge/internal/record"
)

const variableLengthNote = "The values have variable length, so HDF5 stores them outside the dataset. " +
	"The figures cover only the references to them, and reading the values takes extra time."

// addFileFindings adds what was seen of the user's file beyond the dataset's layout.
func (q *Question) addFileFindings(e *record.Explanation) error {
	if q.synthetic() || q.origin().Contents() == nil {
		return nil
	}
	return survey.Examine(q.origin().Contents(), e)
}

// nameParts gives the subject the names of its type, its axes and its fields.
func (q *Question) nameParts(s *record.Subject) {
	s.TypeName = s.Type
	if !q.synthetic() && q.origin().Type == q.Dataset.Type {
		s.TypeName = q.origin().TypeName
		s.VariableLength = q.origin().VariableLength
	}
	s.Axes = q.Dataset.Axes
	for _, field := range q.Dataset.Fields {
		s.Fields = append(s.Fields, record.Field{Name: field.Name, Offset: field.Offset, Type: field.Type.String()})
	}
}
