package record

import "slices"

// WithParts returns the record and then its parts.
func (r *Record) WithParts() []*Record { return append([]*Record{r}, r.Parts...) }

// Joined returns the record with the cases of its parts after its own, each labelled with its part's title.
func (r *Record) Joined() *Record {
	if len(r.Parts) == 0 {
		return r
	}
	joined := *r
	joined.Cases = slices.Clone(r.Cases)
	for _, part := range r.Parts {
		first := len(joined.Cases)
		for _, c := range part.Cases {
			if c.Baseline >= 0 {
				c.Baseline += first
			}
			if c.Label != "" {
				c.Label = ": " + c.Label
			}
			c.Label = part.Title + c.Label
			joined.Cases = append(joined.Cases, c)
		}
		if len(part.Hosts) > len(joined.Hosts) {
			joined.Hosts = part.Hosts
		}
	}
	return &joined
}

// Rewritable returns those among the record and its parts that advise a new layout for a file that exists. It leaves
// out a dataset that the traced program creates itself.
func (r *Record) Rewritable() []*Record {
	return slices.DeleteFunc(r.WithParts(), func(part *Record) bool {
		return part.Candidate(Rechunk) == nil || part.Explanation().Created()
	})
}

// RewritableUses returns one traced dataset, the first, for each file that Rewritable has advice for.
func (r *Record) RewritableUses() (uses []Use) {
	seen := map[string]bool{}
	for _, part := range r.Rewritable() {
		for _, u := range part.Explanation().Uses {
			if !seen[u.Path] {
				uses = append(uses, u)
			}
			seen[u.Path] = true
		}
	}
	return uses
}

// Part returns the part with a title, or nil.
func (r *Record) Part(title string) *Record {
	if i := slices.IndexFunc(r.Parts, func(part *Record) bool { return part.Title == title }); i >= 0 {
		return r.Parts[i]
	}
	return nil
}
