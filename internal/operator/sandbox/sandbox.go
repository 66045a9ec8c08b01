// Package sandbox lets a person try an agent without a Signal account. It runs a
// simulated daemon for a real host, and a web page that plays the other phones.
//
// Whatever is said, on a phone or by the agent, becomes a [signalsim.Message].
// That is added to the chat log, which the page follows. What a phone said also goes
// to the daemon. What an agent gets for it comes from the bridge of the sandbox's own
// agent or, since a host's bridge is out of reach, from a preview that hears the same.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/dev/signalsim"
	"signal-mcpl/internal/operator/hostconfig"
)

// Options say where a sandbox is found. Nothing comes from the environment.
type Options struct {
	// PagePort and DaemonPort are on loopback. Zero picks a free one.
	PagePort, DaemonPort uint16
	// Executable is the binary that a host should run.
	Executable string
	// Dir is where hosts are told to keep their state. The sandbox writes nothing there.
	Dir string
	// Agent names the program that [Sandbox.RunAgent] will get. It is empty if a host is awaited.
	Agent string
}

// A Sandbox is the daemon, the phones and their page.
type Sandbox struct {
	// Launch is how a host connects.
	Launch hostconfig.Launch

	program  string
	listener net.Listener
	daemon   *signalsim.Daemon
	preview  *preview // nil with a program
	chatLog  *chatLog
	// emitting keeps the chat log, the preview and what is forwarded in one order.
	emitting   sync.Mutex
	forwarding async.JobQueues
}

// Open takes the ports. Call [Sandbox.Run] or [Sandbox.RunAgent] next, which gives them back.
func Open(options Options) (*Sandbox, error) {
	s := &Sandbox{chatLog: newChatLog(), program: options.Agent}
	var err error
	if s.listener, err = net.Listen("tcp", loopback(options.PagePort)); err != nil {
		return nil, fmt.Errorf("serve the page: %w", err)
	}
	if s.program == "" {
		if s.preview, err = openPreview(s.chatLog, options.Executable); err != nil {
			return nil, errors.Join(err, s.listener.Close())
		}
	}
	sim := simOptions()
	sim.Addr, sim.OnSent = loopback(options.DaemonPort), s.handleSent
	// A host that is already waiting may send before Start has returned.
	s.emitting.Lock()
	defer s.emitting.Unlock()
	if s.daemon, err = startDaemon(sim); err != nil {
		return nil, errors.Join(err, s.closePreview(), s.listener.Close())
	}
	s.Launch = newLaunch(options, s.daemon.URL())
	return s, nil
}

func startDaemon(options signalsim.Options) (*signalsim.Daemon, error) {
	daemon, err := signalsim.Start(options)
	if err == nil {
		daemon.SetSticker(smiley(), smileyPicture().Data)
	}
	return daemon, err
}

func loopback(port uint16) string { return fmt.Sprint("127.0.0.1:", port) }

// URL returns the page's address.
func (s *Sandbox) URL() string { return "http://" + s.listener.Addr().String() }

// Run serves until ctx ends.
func (s *Sandbox) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := &http.Server{
		Handler: s.routes(ctx), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx }, // Close leaves WebSockets open
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // Serve reports what matters

	stopPreview := func() {}
	if s.preview != nil {
		stopPreview = async.Start(ctx, s.preview.core.Run, s.preview.agentView.run)
	}
	err := server.Serve(s.listener)
	if ctx.Err() != nil {
		err = nil
	}
	cancel()
	stopPreview()
	s.emitting.Lock() // a gesture may outlast the server
	s.forwarding.Wait()
	s.emitting.Unlock()
	s.daemon.Close()
	return errors.Join(err, s.closePreview())
}

func (s *Sandbox) closePreview() error {
	if s.preview == nil {
		return nil
	}
	return s.preview.close()
}

// perform carries out what somebody did on a phone. The event stays queued for a bridge until ctx ends.
func (s *Sandbox) perform(ctx context.Context, g gesture) error {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	if g.Kind == "typing" || g.Kind == "stop-typing" {
		m, _, err := g.address(s.chats())
		// An indicator that has waited for a bridge would be out of date.
		if err == nil && !isAgent(m.From) && s.daemon.Subscribers() > 0 {
			s.forward(ctx, signalsim.Typing{From: m.From, Group: m.Group, Stop: g.Kind == "stop-typing"})
		}
		return err
	}
	m, err := g.message(s.chats(), s.chatLog.find(g.Target))
	if err == nil {
		m = s.chatLog.postFromPhone(m, g.Text, g.age())
		s.forward(ctx, m)
		s.showPreview(m)
	}
	return err
}

// answer plays the agent.
func (s *Sandbox) answer(ctx context.Context, g gesture) error {
	if s.preview == nil {
		return fmt.Errorf("%s is the agent", s.program)
	}
	return s.preview.answer(ctx, g.Chat, g.Text)
}

func (s *Sandbox) showPreview(m signalsim.Message) {
	if s.preview != nil {
		s.preview.daemon.Emit(m)
	}
}

// handleSent takes what the bridge has sent to the phones.
func (s *Sandbox) handleSent(sent signalsim.Sent) {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	switch sent.Kind {
	case signalsim.KindReceipt:
		s.chatLog.markRead(sent.To.UUID, sent.Timestamps)
	case signalsim.KindTyping:
		s.chatLog.setTyping(chatID(sent.Group, sent.To), !sent.Stop)
	case signalsim.KindCreateGroup, signalsim.KindUpdateGroup, signalsim.KindJoinGroup, signalsim.KindQuitGroup:
		if s.preview != nil {
			for _, group := range s.daemon.Groups() {
				s.preview.daemon.SetGroup(group)
			}
		}
	default:
		m := reply(sent)
		s.chatLog.postFromAgent(m)
		s.showPreview(m) // it needs the agent's side too, to spell out quotes and votes
	}
}

// forward takes a phone's event to the daemon, after those before it. Like signal-cli,
// the daemon loses what it writes to a reader that has left, so that is said again.
func (s *Sandbox) forward(ctx context.Context, event signalsim.Event) {
	s.forwarding.Add(ctx, "phones", "", func() error {
		for lost := -1; lost != len(s.daemon.Lost()); {
			lost = len(s.daemon.Lost())
			s.daemon.Emit(event)
			if err := s.daemon.WaitDrained(ctx); err != nil {
				return err // ctx has ended
			}
		}
		if m, isMessage := event.(signalsim.Message); isMessage {
			s.chatLog.markDelivered(m)
		}
		return nil
	})
}
