package links

// An Order lets each of a command's copies be written after those that it points to, so that none points to an output
// that then fails. Several copies may be under way at once. Copies go by their numbers, and the cost of all calls
// together grows only with the copies and their links.
//
// What a copy points to is known only once it is tried. So an attempt must write nothing if it finds a need that
// Known does not list, and must Postpone the copy.
type Order struct {
	copies  []ordered
	numbers map[string]int // by output
	ready   []int
	begun   int   // the attempts that are under way
	first   int   // no copy before this one waits
	chain   []int // each of these waits for the next; it is kept between the searches for a circle
}

// An ordered is what an Order knows of one copy.
type ordered struct {
	output  string
	state   state
	needs   []int        // all that its attempts have found
	awaited map[int]bool // those of the needs that it still waits for
	passed  int          // none of the needs before this index is awaited
	users   []int        // the copies that have waited for this one
	inChain bool
	points  []string // the outputs that it points to as it was written
}

type state int

const (
	unsettled state = iota
	written
	kept // its output was there already
	failed
)

// NewOrder returns an Order that first tries the copies in the given sequence of all their numbers.
func NewOrder(copies []Copy, sequence []int) *Order {
	o := &Order{copies: make([]ordered, len(copies)), numbers: make(map[string]int, len(copies)), ready: sequence}
	for i, c := range copies {
		o.copies[i].output = c.To
		o.numbers[c.To] = i
	}
	return o
}

// Peek returns the copy to try next. It returns false if none can be tried until an attempt ends, or if all are settled.
func (o *Order) Peek() (int, bool) {
	for len(o.ready) == 0 {
		if o.begun > 0 || !o.openCircle() {
			return 0, false
		}
	}
	return o.ready[0], true
}

// Begin starts an attempt on the copy that Peek has returned. It ends with Postpone, Written, Kept or Failed.
func (o *Order) Begin() {
	o.ready = o.ready[1:]
	o.begun++
}

// Known returns the outputs that a copy was found to need: those that it may point to, and those that have failed.
func (o *Order) Known(i int) (expected, missing []string) {
	for _, need := range o.copies[i].needs {
		if other := o.copies[need]; other.state == failed {
			missing = append(missing, other.output)
		} else {
			expected = append(expected, other.output)
		}
	}
	return expected, missing
}

// Postpone has a copy tried again, after the outputs that it was newly found to need. There may be none.
func (o *Order) Postpone(i int, needs []string) {
	o.begun--
	c := &o.copies[i]
	c.awaited = map[int]bool{}
	for _, output := range needs {
		need := o.numbers[output]
		c.needs = append(c.needs, need)
		if other := &o.copies[need]; other.state == unsettled {
			c.awaited[need] = true
			other.users = append(other.users, i)
		}
	}
	if len(c.awaited) == 0 {
		o.ready = append(o.ready, i)
	}
}

// Written settles a copy that was written, and points to the given outputs.
func (o *Order) Written(i int, needs []string) {
	o.copies[i].points = needs
	o.settle(i, written)
}

// Kept settles a copy whose output was there already.
func (o *Order) Kept(i int) { o.settle(i, kept) }

// Failed settles a copy that will not be written.
func (o *Order) Failed(i int) { o.settle(i, failed) }

func (o *Order) settle(i int, s state) {
	o.begun--
	o.copies[i].state = s
	for _, user := range o.copies[i].users {
		o.release(user, i)
	}
}

// release ends a copy's wait for one of its needs.
func (o *Order) release(i, need int) {
	c := &o.copies[i]
	if !c.awaited[need] {
		return
	}
	delete(c.awaited, need)
	if len(c.awaited) == 0 {
		o.ready = append(o.ready, i)
	}
}

// openCircle is for the moment at which every unsettled copy waits for another. It follows them until one comes up
// again, and lets the last go before that one. It returns false if all copies are settled.
func (o *Order) openCircle() bool {
	for len(o.chain) > 0 && o.copies[o.chain[len(o.chain)-1]].state != unsettled {
		o.chain = o.chain[:len(o.chain)-1]
	}
	for o.first < len(o.copies) && o.copies[o.first].state != unsettled {
		o.first++
	}
	if o.first == len(o.copies) {
		return false
	}
	if len(o.chain) == 0 {
		o.chain = append(o.chain, o.first)
	}
	for {
		i := o.chain[len(o.chain)-1]
		c := &o.copies[i]
		c.inChain = true
		for !c.awaited[c.needs[c.passed]] {
			c.passed++
		}
		need := c.needs[c.passed]
		if o.copies[need].inChain {
			o.release(i, need)
			return true
		}
		o.chain = append(o.chain, need)
	}
}

// Broken returns each written copy that points, at any distance, to an output that never was written, with the output
// that it points to. That happens only in a circle. The caller must remove them.
func (o *Order) Broken() map[int]string {
	var missing []string
	users := map[string][]int{}
	for i, c := range o.copies {
		if c.state != written && c.state != kept {
			missing = append(missing, c.output)
		}
		for _, output := range c.points {
			users[output] = append(users[output], i)
		}
	}
	broken := map[int]string{}
	for ; len(missing) > 0; missing = missing[1:] {
		for _, i := range users[missing[0]] {
			if broken[i] == "" {
				broken[i] = missing[0]
				missing = append(missing, o.copies[i].output)
			}
		}
	}
	return broken
}
