package record

// A Rerun is a way in which the program was run again.
type Rerun struct {
	Role string `json:"role" doc:"The role of the candidate that it ran on"`
}
