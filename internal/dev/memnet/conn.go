package memnet

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
)

// A Conn is one end of a connection. Unlike with [net.Pipe], a write never waits
// for the reader: the buffer has no limit.
type Conn struct {
	in, out *buffer
	address netip.AddrPort
}

// A buffer is one direction of a connection.
type buffer struct {
	changed                    *sync.Cond // its lock guards the rest
	data                       bytes.Buffer
	readerClosed, writerClosed bool
	deadline                   time.Time
}

// Pipe returns the two ends of a connection.
func Pipe() (*Conn, *Conn) {
	a, b := &buffer{changed: sync.NewCond(new(sync.Mutex))}, &buffer{changed: sync.NewCond(new(sync.Mutex))}
	return &Conn{in: a, out: b}, &Conn{in: b, out: a}
}

func (b *buffer) update(change func()) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	change()
	b.changed.Broadcast()
}

// wait returns at the next change or at the deadline. The caller holds the lock.
func (b *buffer) wait() {
	if !b.deadline.IsZero() {
		defer time.AfterFunc(time.Until(b.deadline), func() { b.update(func() {}) }).Stop()
	}
	b.changed.Wait()
}

// Read returns [io.EOF] once the other end has closed and all that it wrote is read.
func (c *Conn) Read(p []byte) (int, error) {
	b := c.in
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	for ; ; b.wait() {
		switch {
		case b.readerClosed:
			return 0, net.ErrClosed
		case !b.deadline.IsZero() && !time.Now().Before(b.deadline):
			return 0, os.ErrDeadlineExceeded
		case b.data.Len() > 0:
			return b.data.Read(p)
		case b.writerClosed:
			return 0, io.EOF
		}
	}
}

// Write fails as soon as the other end has closed, as it does after a TCP reset.
func (c *Conn) Write(p []byte) (n int, err error) {
	c.out.update(func() {
		switch {
		case c.out.writerClosed:
			err = net.ErrClosed
		case c.out.readerClosed:
			err = syscall.EPIPE
		default:
			n, err = c.out.data.Write(p)
		}
	})
	return n, err
}

// CloseWrite ends what this end writes, and lets it go on reading.
func (c *Conn) CloseWrite() error {
	c.out.update(func() { c.out.writerClosed = true })
	return nil
}

// Close ends both directions, and interrupts a read.
func (c *Conn) Close() error {
	c.in.update(func() { c.in.readerClosed = true })
	return c.CloseWrite()
}

// SetReadDeadline applies to a read under way too.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.in.update(func() { c.in.deadline = t })
	return nil
}

// SetWriteDeadline does nothing, since a write never waits.
func (c *Conn) SetWriteDeadline(time.Time) error { return nil }

// SetDeadline is [Conn.SetReadDeadline].
func (c *Conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// LocalAddr is the address that was dialled, at both ends.
func (c *Conn) LocalAddr() net.Addr { return net.TCPAddrFromAddrPort(c.address) }

// RemoteAddr is [Conn.LocalAddr].
func (c *Conn) RemoteAddr() net.Addr { return c.LocalAddr() }
