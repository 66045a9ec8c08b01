package server_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
)

// A droppingConn drops the requests of a method that name a chat.
type droppingConn struct {
	hostsim.Conn
	method, chat string
	dropped      atomic.Int32
}

func (c *droppingConn) ReadFrame() ([]byte, error) {
	for {
		frame, err := c.Conn.ReadFrame()
		if err != nil || !bytes.Contains(frame, []byte(`"`+c.method+`"`)) || !bytes.Contains(frame, []byte(c.chat)) {
			return frame, err
		}
		c.dropped.Add(1)
	}
}

func TestUnansweredRegistrationHoldsUpNoOtherChat(t *testing.T) {
	t.Parallel()
	for method, heardFromB := range map[string]int{"channels/register": 0, "channels/changed": 2} {
		FakeClockRun(t, method, func(t *testing.T) {
			w := NewWorld(t)
			conn := &droppingConn{method: method, chat: SenderB.UUID}
			b := w.Start(Setup{WrapConn: func(c hostsim.Conn) hostsim.Conn { conn.Conn = c; return conn }})
			b.Signal.Emit(signalsim.Text(SenderB, "first"))
			b.Signal.Emit(signalsim.Text(SenderA, "beside it"))
			time.Sleep(time.Second)
			b.Signal.Emit(signalsim.Text(w.Rename(SenderB, "Renamed"), "second"))
			b.Signal.Emit(signalsim.GroupText(SenderA, GroupOne, "in a new chat"))
			time.Sleep(time.Second)

			assert.Len(t, b.Accepted(), 2+heardFromB)
			dropped := conn.dropped.Load()
			assert.Positive(t, dropped)
			time.Sleep(10 * time.Second)
			assert.Equal(t, dropped, conn.dropped.Load(), "it isn't asked again and again")
		})
	}
}

func TestNewChatsShareAPassOverManyChannelsAndMessagesDoNotWaitForIt(t *testing.T) {
	short.Skip(t)
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		var entries []string
		for i := range 2000 {
			entries = append(entries, fmt.Sprintf(`"00000000-0000-4000-8000-%012d": "Person %[1]d"`, i+1))
		}
		b := w.Start(Setup{Env: Settings{"SIGNAL_CONTACTS_FILE": w.WriteFile("contacts.json", "{"+strings.Join(entries, ",")+"}")}})
		b.Send(SenderA.UUID, "hello")
		b.AwaitChannel(DM(SenderA))
		passed := time.Now()

		b.Hear(signalsim.Text(SenderB, "hello"))
		assert.Less(t, time.Since(passed), 100*time.Millisecond)
		b.Send(SenderC.UUID, "hello")
		b.AwaitChannel(DM(SenderC))
		assert.GreaterOrEqual(t, time.Since(passed), 400*time.Millisecond)
	})
}
