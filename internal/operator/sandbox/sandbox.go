// Package sandbox lets a person try an agent without a Signal account. It runs a
// simulated daemon for a real host, and a web page that plays the other phones.
//
// Whatever is said, on a phone or by the agent, becomes a [signalsim.Message].
// That is added to the chat log, which the page follows, and shown to the preview,
// a bridge of the sandbox's own. What a phone said also goes to the host's daemon.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"signal-mcpl/internal/dev/signalsim"
)

// Options say where a sandbox is found. Nothing comes from the environment.
type Options struct {
	// PagePort and DaemonPort are on loopback. Zero picks a free one.
	PagePort, DaemonPort uint16
	// Executable is the binary that a host should run.
	Executable string
	// Dir is where hosts are told to keep their state. The sandbox writes nothing there.
	Dir string
}

// A Sandbox is the daemon, the phones and their page.
type Sandbox struct {
	launch   Launch
	listener net.Listener
	daemon   *signalsim.Daemon
	preview  *preview
	chatLog  *chatLog
	// emitting keeps the chat log and the preview in one order.
	emitting sync.Mutex
}

// Open takes the ports. Call [Sandbox.Run] next, which gives them back.
func Open(options Options) (*Sandbox, error) {
	s := &Sandbox{chatLog: newChatLog()}
	var err error
	if s.listener, err = net.Listen("tcp", loopback(options.PagePort)); err != nil {
		return nil, fmt.Errorf("serve the page: %w", err)
	}
	if s.preview, err = openPreview(s.chatLog); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	sim := simOptions()
	sim.Addr, sim.OnSent = loopback(options.DaemonPort), s.handleSent
	// A host that is already waiting may send before Start has returned.
	s.emitting.Lock()
	defer s.emitting.Unlock()
	if s.daemon, err = signalsim.Start(sim); err != nil {
		return nil, errors.Join(err, s.preview.close(), s.listener.Close())
	}
	s.launch = newLaunch(options, s.daemon.URL())
	return s, nil
}

func loopback(port uint16) string { return "127.0.0.1:" + strconv.Itoa(int(port)) }

// URL returns the page's address.
func (s *Sandbox) URL() string { return "http://" + s.listener.Addr().String() }

// Launch returns how a host connects.
func (s *Sandbox) Launch() Launch { return s.launch }

// Run serves until ctx ends.
func (s *Sandbox) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports what matters

	var workers sync.WaitGroup
	workers.Go(func() { s.preview.run(ctx) })
	workers.Go(func() { s.forward(ctx) })
	err := server.Serve(s.listener)
	if ctx.Err() != nil {
		err = nil
	}
	cancel()
	workers.Wait()
	s.daemon.Close()
	return errors.Join(err, s.preview.close())
}

// perform carries out what somebody did on a phone.
func (s *Sandbox) perform(g gesture) error {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	m, err := g.message(s.chats(), s.chatLog.find(g.Target))
	if err == nil {
		s.preview.daemon.Emit(s.chatLog.post(m, g.Text))
	}
	return err
}

// handleSent takes what the host's bridge has sent to the phones.
func (s *Sandbox) handleSent(sent signalsim.Sent) {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	switch sent.Kind {
	case signalsim.KindReceipt:
		s.chatLog.markRead(sent.To.UUID, sent.Timestamps)
	case signalsim.KindTyping:
		s.chatLog.setTyping(chatID(sent.Group, sent.To), !sent.Stop)
	case signalsim.KindCreateGroup, signalsim.KindUpdateGroup, signalsim.KindJoinGroup, signalsim.KindQuitGroup:
		for _, group := range s.daemon.Groups() {
			s.preview.daemon.SetGroup(group)
		}
	default:
		// The preview needs the agent's side too, to spell out quotes and votes.
		s.preview.daemon.Emit(s.chatLog.post(reply(sent), ""))
	}
}

// forward takes the phones' messages to the host's daemon, in order. Like signal-cli,
// the daemon loses what it writes to a reader that has left, so that is said again.
func (s *Sandbox) forward(ctx context.Context) {
	for {
		m, err := s.chatLog.nextOutgoing(ctx)
		if err != nil {
			return
		}
		for lost := -1; lost != len(s.daemon.Lost()); {
			lost = len(s.daemon.Lost())
			s.daemon.Emit(m)
			if s.daemon.WaitDrained(ctx) != nil {
				return
			}
		}
		s.chatLog.markDelivered(m)
	}
}
