package record

// VirtualAdvice is tune's answer for a program that uses only virtual datasets. It is about the costliest of them.
// It holds no measurement, and so is never saved.
type VirtualAdvice struct {
	File    string  `json:"file"`
	Opened  string  `json:"-"` // the name by which the program opened the file
	Name    string  `json:"virtual_dataset"`
	Chunk   Extents `json:"chunk"`             // for a real copy; nil if the program could not be given one
	Mapping string  `json:"mapping,omitempty"` // the trace's finding, if the mapping itself is slow
	Program string  `json:"-"`
}
