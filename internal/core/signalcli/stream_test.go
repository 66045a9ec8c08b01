package signalcli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/short"
)

const keepAlive = 15 * time.Second

// A subscription is a running Subscribe, with the test as its daemon. They talk
// over a pipe, so that synctest's clock governs the deadlines.
type subscription struct {
	t      *testing.T
	daemon net.Conn
	cancel context.CancelFunc
	ended  chan error

	mu       sync.Mutex
	messages []channels.Timestamp
	skipped  []error
}

// dialled returns a subscription whose request has no answer yet.
func dialled(t *testing.T) *subscription {
	ours, theirs := net.Pipe()
	t.Cleanup(func() { ours.Close() })
	client := New("http://daemon.invalid", "")
	client.dial = func(context.Context, string, string) (net.Conn, error) { return theirs, nil }
	ctx, cancel := context.WithCancel(t.Context())
	s := &subscription{t: t, daemon: ours, cancel: cancel, ended: make(chan error, 1)}
	go func() { s.ended <- client.Subscribe(ctx, Subscriber{"", func() {}, s.noteEvent, s.noteSkipped}) }()
	_, err := http.ReadRequest(bufio.NewReader(ours))
	require.NoError(t, err)
	return s
}

func subscribed(t *testing.T) *subscription {
	s := dialled(t)
	s.answer(http.StatusOK)
	return s
}

func (s *subscription) noteEvent(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = append(s.messages, e.Message.Timestamp)
}

func (s *subscription) noteSkipped(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped = append(s.skipped, why)
}

func (s *subscription) answer(status int) {
	_, err := fmt.Fprintf(s.daemon, "HTTP/1.1 %d \r\nContent-type: text/event-stream\r\nTransfer-encoding: chunked\r\n\r\n", status)
	require.NoError(s.t, err)
}

// write sends a chunk. An empty one ends the stream.
func (s *subscription) write(chunk string) {
	_, err := fmt.Fprintf(s.daemon, "%x\r\n%s\r\n", len(chunk), chunk)
	require.NoError(s.t, err)
}

// expect checks what the subscriber has heard, and that the stream is still up.
func (s *subscription) expect(messages []channels.Timestamp, skipped ...error) {
	s.t.Helper()
	synctest.Wait()
	assert.Equal(s.t, messages, s.messages)
	assert.Equal(s.t, skipped, s.skipped)
	assert.Empty(s.t, s.ended, "the stream ended")
}

func messageData(timestamp, padding int) string {
	return fmt.Sprintf(`{"envelope":{"sourceUuid":"aaaaaaaa-0000-4000-8000-000000000002","timestamp":%d,"dataMessage":{"message":"hi"}}%s}`,
		timestamp, strings.Repeat(" ", padding))
}

func event(data string) string { return "event:receive\ndata:" + data + "\n\n" }

func message(timestamp int) string { return event(messageData(timestamp, 0)) }

func TestQuietStreamStaysUpForAMonth(t *testing.T) {
	short.Skip(t)
	synctest.Test(t, func(t *testing.T) {
		s := dialled(t)
		time.Sleep(keepAlive) // the daemon's headers may come with its first keep-alive
		s.answer(http.StatusOK)

		for end := time.Now().AddDate(0, 1, 0); time.Now().Before(end); time.Sleep(keepAlive) {
			s.write(":\n")
		}
		s.write(message(1))

		s.expect([]channels.Timestamp{1})
	})
}

func TestStreamEndsAtTheThirdMissedKeepAlive(t *testing.T) {
	for name, before := range map[string]func(*subscription){
		"before the headers": func(*subscription) {},
		"after the headers":  func(s *subscription) { s.answer(http.StatusOK) },
		"within an event":    func(s *subscription) { s.answer(http.StatusOK); s.write(message(1)[:30]) },
		"after missing two": func(s *subscription) {
			s.answer(http.StatusOK)
			time.Sleep(3 * keepAlive)
			s.write(":\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := dialled(t)
				before(s)
				lastByte := time.Now()

				require.ErrorIs(t, <-s.ended, errSilent)

				assert.WithinRange(t, time.Now(), lastByte.Add(3*keepAlive), lastByte.Add(4*keepAlive-time.Second))
			})
		})
	}
}

func TestSubscribeSaysWhyTheStreamEnded(t *testing.T) {
	for want, end := range map[error]func(*subscription){
		errEnded:                           func(s *subscription) { s.answer(http.StatusOK); s.write("") },
		io.ErrUnexpectedEOF:                func(s *subscription) { s.answer(http.StatusOK); s.daemon.Close() },
		StatusError(http.StatusBadGateway): func(s *subscription) { s.answer(http.StatusBadGateway) },
	} {
		t.Run(want.Error(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := dialled(t)

				end(s)

				assert.ErrorIs(t, <-s.ended, want)
			})
		})
	}
}

func TestEventsPassUpToTheLimit(t *testing.T) {
	short.Skip(t)
	for excess, passes := range map[int]bool{0: true, 1: false, framingBytes: false, maxEventBytes: false} {
		t.Run(fmt.Sprint(excess, " bytes over"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := subscribed(t)

				s.write(message(1) + event(messageData(2, maxEventBytes+excess-len(messageData(2, 0)))) + message(3))

				if passes {
					s.expect([]channels.Timestamp{1, 2, 3})
				} else {
					s.expect([]channels.Timestamp{1, 3}, errOversized)
				}
			})
		})
	}
}

func TestKeepAlivesDoNotCountTowardsTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := subscribed(t)

		s.write(strings.Repeat(": keep-alive, with a comment\n", maxEventBytes/16) + message(1))

		s.expect([]channels.Timestamp{1})
	})
}

func TestMalformedEventIsSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := subscribed(t)

		s.write(message(1) + event(`{"envelope":`) + "event:other\ndata:{}\n\n" + message(2))

		s.expect([]channels.Timestamp{1, 2}, errMalformed)
	})
}

func TestEventThatAFailedReadCutsOffIsNotSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := subscribed(t)

		s.write(message(1) + message(2)[:50])
		s.daemon.Close()

		require.ErrorIs(t, <-s.ended, io.ErrUnexpectedEOF)
		assert.Equal(t, []channels.Timestamp{1}, s.messages)
		assert.Empty(t, s.skipped)
	})
}

func TestEventsMayBeCutAnywhereAndEndTheirLinesEitherWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := subscribed(t)

		for piece := range strings.SplitSeq(message(1)+":\n"+strings.ReplaceAll(message(2), "\n", "\r\n")+message(3), "") {
			s.write(piece)
		}

		s.expect([]channels.Timestamp{1, 2, 3})
	})
}

func TestShutdownPassesOnWhatIsArrivingButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := subscribed(t)
		s.cancel()
		began := time.Now()

		var written []channels.Timestamp
		for next := 1; ; next++ {
			time.Sleep(drainPause / 2)
			if _, err := fmt.Fprintf(s.daemon, "%x\r\n%s\r\n", len(message(next)), message(next)); err != nil {
				break
			}
			written = append(written, channels.Timestamp(next))
		}

		require.ErrorIs(t, <-s.ended, context.Canceled)
		assert.Equal(t, written, s.messages)
		assert.WithinRange(t, time.Now(), began.Add(drainLimit), began.Add(drainLimit+drainPause))
	})
}
