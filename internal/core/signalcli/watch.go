package signalcli

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// maxSilence is three keep-alives, 15 seconds apart, and some slack.
	maxSilence = 48 * time.Second
	// On shutdown, reading goes on until a pause of drainPause, or for drainLimit.
	drainPause = 15 * time.Millisecond
	drainLimit = 400 * time.Millisecond
)

var errSilent = errors.New("the daemon missed three keep-alives")

// A watchedConn is the stream's connection. Only the bytes that it reads
// show that it is alive: a daemon can answer every call while its stream is dead.
type watchedConn struct {
	net.Conn
	unwatch func() bool

	mu       sync.Mutex
	drainEnd time.Time // zero until shutdown
}

func watch(ctx context.Context, conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		// Close with a reset, even when killed. After an ordinary close the
		// daemon's next write would seem to succeed, and lose one more message.
		_ = tcp.SetLinger(0)
	}
	w := &watchedConn{Conn: conn}
	w.unwatch = context.AfterFunc(ctx, func() {
		w.mu.Lock()
		w.drainEnd = time.Now().Add(drainLimit)
		w.mu.Unlock()
		w.resetDeadline()
	})
	return w
}

func (w *watchedConn) resetDeadline() {
	w.mu.Lock()
	defer w.mu.Unlock()
	timeout := maxSilence
	if !w.drainEnd.IsZero() {
		timeout = min(drainPause, time.Until(w.drainEnd))
	}
	// This fails only on a closed connection, which the next read reports.
	_ = w.SetReadDeadline(time.Now().Add(timeout))
}

func (w *watchedConn) Read(p []byte) (int, error) {
	w.resetDeadline()
	n, err := w.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errSilent
	}
	return n, err
}

func (w *watchedConn) Close() error {
	w.unwatch()
	return w.Conn.Close()
}
