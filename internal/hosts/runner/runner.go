// Package runner makes an agent answer the chats, as one more consumer of the log.
//
// Each chat has a goroutine, which takes one turn at a time. A turn is recorded
// before the agent gets its messages, and they leave the queue only after that.
// So after a crash a message is either still queued, or part of a recorded turn,
// which is never repeated: the chat is told of it instead.
package runner

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/server"
)

// maxTurns is how many chats are answered side by side.
const maxTurns = 4

// A Timings has the times that a [Runner] goes by. Each has a default for zero.
type Timings struct {
	// Progress is when a turn gets its progress message.
	Progress time.Duration
	// Retry is the first pause after a failure.
	Retry time.Duration
}

// A Command is the program that answers.
type Command struct {
	Args []string
	// Exec starts it for each turn, instead of speaking ACP to it.
	Exec bool
	// Environ is its environment, from which the bridge's settings are taken out.
	Environ []string
	Stderr  io.Writer
	// Timings is zero, except in tests.
	Timings Timings
}

// Options say what a [Runner] runs.
type Options struct {
	Command
	// Consumer is the name under which progress and conversations are kept.
	Consumer string
	// Debounce is how long a chat must be quiet before a turn starts.
	Debounce time.Duration
	// Server serves the agent's tools.
	Server server.Options
	// Relay is a command that calls [Relay] with the path that is added to it.
	Relay []string
}

// A Runner answers the chats of one consumer.
type Runner struct {
	Options
	account *core.Agent
	system  *outbound.Sender
	logger  *logging.Logger
	// turns has an element for each turn under way.
	turns chan struct{}
}

// New connects a runner, whose consumer misses nothing from now on. It fails only if the log does.
func New(options Options) (*Runner, error) {
	c, timings := options.Server.Tools.Core, &options.Timings
	timings.Progress, timings.Retry = cmp.Or(timings.Progress, 30*time.Second), cmp.Or(timings.Retry, time.Second)
	options.Environ = slices.DeleteFunc(slices.Clone(options.Environ), isBridgeVariable)
	account, err := c.Agent(core.AgentOptions{SessionOptions: delivery.SessionOptions{Consumer: options.Consumer}})
	return &Runner{
		Options: options, account: account, logger: c.Logger, turns: make(chan struct{}, maxTurns),
		system: c.Outbound.Sender(outbound.SenderOptions{Role: outbound.System}),
	}, err
}

// isBridgeVariable reports whether an entry of the environment is a setting, or systemd's variable to the bridge.
func isBridgeVariable(entry string) bool {
	return slices.ContainsFunc([]string{"SIGNAL_", "NOTIFY_SOCKET=", "WATCHDOG_", "STATE_DIRECTORY=", "CREDENTIALS_DIRECTORY="},
		func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(entry), prefix) })
}

// Run answers until ctx ends. When it returns, the agent and its children have ended.
func (r *Runner) Run(ctx context.Context) {
	defer r.account.Close()
	for {
		inbox, err := r.account.Inbox(ctx)
		if err != nil {
			return
		}
		r.answer(ctx, inbox)
	}
}

// answer hands an account's messages to their chats, until ctx ends or the account is replaced.
func (r *Runner) answer(ctx context.Context, inbox *delivery.Inbox) {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chats := map[channels.ID]*chat{}
	open := func(id channels.ID) *chat {
		if chats[id] == nil {
			c := &chat{Runner: r, inbox: inbox, view: inbox.View(), id: id, cancel: func() {}}
			chats[id] = c
			running.Go(func() { c.run(ctx) })
		}
		return chats[id]
	}
	var records []store.Record[state]
	r.logger.RetryWrite(ctx, "reading the turns", func() (err error) {
		records, err = store.Read(inbox.View().Log, states.All)
		return err
	})
	for _, record := range records {
		if record.Value.Turn != nil && record.Key == r.key(record.Channel) {
			inbox.Accept(ctx, record.Value.Turn.Entries...)
			open(record.Channel)
		}
	}
	inbox.Watch(ctx, func(e store.Entry) { open(e.Channel).add(ctx, e) })
}
