package group

import "time"

// A Poster is the part of MPI that a Mailbox needs.
type Poster interface {
	Post(to int, message []byte)
	Posting() bool
	Poll() (from int, message []byte)
}

// A Mailbox lets ranks send each other values while they run one task. No call waits for another rank, since a rank
// that waits in MPI keeps a core busy. Values from one rank arrive in order.
type Mailbox[T any] struct {
	poster         Poster
	sent, received map[int]*gobStream // by the other rank
	active         time.Time          // when the last value came or went
}

// NewMailbox returns this rank's Mailbox. It must be closed.
func NewMailbox[T any](poster Poster) *Mailbox[T] {
	return &Mailbox[T]{poster: poster, sent: map[int]*gobStream{}, received: map[int]*gobStream{}, active: time.Now()}
}

func streamOf(streams map[int]*gobStream, rank int) *gobStream {
	if streams[rank] == nil {
		streams[rank] = new(gobStream)
	}
	return streams[rank]
}

// Send sends a value to a rank.
func (m *Mailbox[T]) Send(to int, value T) error {
	message, err := streamOf(m.sent, to).encode(value)
	if err == nil {
		m.poster.Post(to, message)
	}
	m.active = time.Now()
	return err
}

// Receive returns a value that has arrived, or nil.
func (m *Mailbox[T]) Receive() (*T, error) {
	from, message := m.poster.Poll()
	if message == nil {
		return nil, nil
	}
	m.active = time.Now()
	value := new(T)
	return value, streamOf(m.received, from).decode(message, value)
}

// Pause returns how long to sleep before the next Receive. It grows while nothing happens.
func (m *Mailbox[T]) Pause() time.Duration {
	const shortest, longest = 200 * time.Microsecond, 10 * time.Millisecond
	return min(max(time.Since(m.active)/8, shortest), longest)
}

// Close waits until all that was sent has left.
func (m *Mailbox[T]) Close() {
	for m.poster.Posting() {
		time.Sleep(m.Pause())
	}
}
