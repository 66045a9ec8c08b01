package runner

import (
	"context"
	"sync"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/logging"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/agent"
)

const (
	// idleTime is how long an agent that can load its conversation is kept running for nothing.
	idleTime = 15 * time.Minute
	maxRetry = 5 * time.Minute
)

// A chat takes the turns of one conversation.
type chat struct {
	*Runner
	inbox *delivery.Inbox
	view  access.View
	id    channels.ID

	waiting waitingList
	// arrived is notified of each addressed message and each command.
	arrived async.Signal

	mu       sync.Mutex
	commands []command
	// cancel ends the turn that is being prepared or taken, and prompted says which of the two.
	cancel   context.CancelFunc
	prompted bool
	// sentTexts has what the agent has sent to this chat with its tools, during this turn.
	sentTexts []string

	// The rest belongs to the goroutine of run.
	agent     agent.Conversation
	stopAgent func() // also stops its tools
	failures  int
	// delayNoticeSent is set once the chat knows that its messages have to wait.
	delayNoticeSent bool
}

// add takes note of a queued entry. It waits for no turn.
func (c *chat) add(ctx context.Context, e store.Entry) {
	if v, ok := readCommand(c.view, e.Message); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.commands = append(c.commands, command{v, e.Seq, c.prompted})
		c.cancel()
		c.arrived.Notify()
		return
	}
	addressed := c.view.Wakes(e.Message)
	needsText := !addressed && c.inbox.MayWakeLater(e.Message)
	c.inbox.Skip(ctx, c.waiting.add(entry{e.Seq, addressed, needsText})...)
	if addressed || needsText {
		c.arrived.Notify()
	} else {
		c.inbox.MarkAmbient(ctx, e.Seq)
	}
}

// run obeys commands and takes turns until ctx ends.
func (c *chat) run(ctx context.Context) {
	defer c.closeAgent()
	c.finishInterrupted(ctx)
	for ctx.Err() == nil {
		arrived := c.arrived.Next()
		turnCtx, cancel := context.WithCancel(ctx)
		switch commands := c.takeCommands(cancel); {
		case len(commands) > 0:
			for _, cmd := range commands {
				c.runCommand(ctx, cmd)
			}
		case c.waiting.firstNeedingText() != 0:
			c.resolveAddressed(turnCtx, c.waiting.firstNeedingText())
		case c.waiting.next() == nil:
			c.idle(ctx, arrived)
		case c.awaitTurn(turnCtx):
			c.takeTurn(ctx, turnCtx)
		}
		cancel()
	}
}

// takeCommands returns the commands so far, and has the next one call cancel.
func (c *chat) takeCommands(cancel context.CancelFunc) []command {
	c.mu.Lock()
	defer c.mu.Unlock()
	commands := c.commands
	c.commands, c.cancel = nil, cancel
	return commands
}

// resolveAddressed fetches an entry's words, to learn whether it is addressed.
func (c *chat) resolveAddressed(ctx context.Context, seq int64) {
	m, _, err := c.inbox.Read(ctx, seq, 0)
	if c.logger.LogIfError("reading the queue", err) {
		async.Sleep(ctx, logging.RetryDelay)
	} else if ctx.Err() == nil {
		c.waiting.replace(entry{seq: seq, addressed: m.Addressed()})
	}
}

func (c *chat) idle(ctx context.Context, arrived <-chan struct{}) {
	if c.agent == nil || !c.agent.Loadable() {
		async.Wait(ctx, arrived)
	} else if async.SleepUnless(ctx, arrived, idleTime) && !async.IsClosed(arrived) {
		c.closeAgent()
	}
}

// awaitTurn waits out the back-off and the debounce. It reports false if ctx ended first.
func (c *chat) awaitTurn(ctx context.Context) bool {
	if c.failures > 0 && !async.Sleep(ctx, async.Backoff(c.failures, c.Timings.Retry, maxRetry)) {
		return false
	}
	return c.inbox.AwaitQuiet(ctx, c.id, c.Debounce)
}
