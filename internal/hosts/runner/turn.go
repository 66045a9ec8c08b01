package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/agent"
)

// takeTurn has the agent answer what waits. Ending turnCtx cancels the turn, and ending ctx abandons it.
func (c *chat) takeTurn(ctx, turnCtx context.Context) {
	defer c.account.KeepTyping(c.id)()
	select {
	case c.turns <- struct{}{}:
	case <-turnCtx.Done():
		return
	}
	release := sync.OnceFunc(func() { <-c.turns })
	defer release()

	before, err := c.load()
	if err == nil {
		err = c.openAgent(ctx, turnCtx, before.Conversation)
	}
	var prompt agent.Prompt
	record := &turnRecord{ID: rand.Text()}
	if err == nil {
		prompt, record.Entries, err = c.compose(turnCtx)
	}
	if turnCtx.Err() != nil || (err == nil && record.Entries == nil) {
		return
	}
	if err == nil {
		err = store.Update(c.view.Log, func(tx store.RecordTx) { c.put(tx, state{c.agent.ID(), record}) })
	}
	if err != nil {
		release()
		c.postpone(ctx, err)
		return
	}
	if before.Conversation != "" && before.Conversation != c.agent.ID() && !c.Exec {
		before.Conversation = ""
		c.sendNotice(turnCtx, "", "The agent could not load the earlier conversation, so this is a new one.")
	}

	reply, err := c.prompt(ctx, turnCtx, prompt, record.Entries)
	release()
	if errors.Is(err, agent.ErrNotTaken) {
		c.updateState(ctx, func(s *state) { *s = before })
		c.postpone(ctx, err)
		return
	}
	c.waiting.remove(record.Entries...)
	c.inbox.Accept(ctx, record.Entries...)
	c.finish(ctx, turnCtx, *record, reply, err)
}

// prompt runs the agent's turn, and returns what is left to send.
func (c *chat) prompt(ctx, turnCtx context.Context, p agent.Prompt, entries []int64) (string, error) {
	c.mu.Lock()
	c.prompted, c.sentTexts = len(c.commands) == 0, nil
	prompted := c.prompted
	c.mu.Unlock()
	if !prompted || turnCtx.Err() != nil {
		c.endPrompt()
		return "", errors.Join(agent.ErrNotTaken, context.Canceled)
	}

	taken, toolCalls := make(chan struct{}), new(atomic.Int64)
	showProgress := func(working context.Context) { c.showProgress(ctx, working, toolCalls) }
	stop := async.Start(ctx, showProgress, func(working context.Context) {
		if async.Wait(working, taken) {
			c.inbox.Accept(working, entries...)
		}
	})
	p.OnStarted, p.OnToolCall, p.Permit = sync.OnceFunc(func() { close(taken) }), func() { toolCalls.Add(1) }, c.permit
	textBlocks, err := c.agent.Answer(turnCtx, p)
	sent := c.endPrompt()
	stop()
	return withoutRepeats(textBlocks, sent), err
}

func (c *chat) endPrompt() (sent []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompted = false
	return slices.Clone(c.sentTexts)
}

// finish tells the chat the outcome of a turn that the agent took.
func (c *chat) finish(ctx, turnCtx context.Context, record turnRecord, reply string, err error) {
	c.delayNoticeSent = false
	var done bool
	switch {
	case err == nil && reply == "":
		c.failures, done = 0, true
	case err == nil:
		c.failures, record.Reply = 0, reply
		c.updateState(ctx, func(s *state) { s.Turn = &record })
		done = c.sendReply(ctx, record)
	case turnCtx.Err() == nil:
		c.fail(err)
		done = c.sendNotice(ctx, record.ID, describe(err)+", and may have done part of the work. Write again to go on.")
	}
	c.closeTurn(ctx, done)
}

// finishInterrupted deals with a turn that an earlier process left open.
func (c *chat) finishInterrupted(ctx context.Context) {
	var stored state
	c.logger.RetryWrite(ctx, "reading a turn", func() (err error) {
		stored, err = c.load()
		return err
	})
	switch turn := stored.Turn; {
	case turn == nil:
	case turn.Reply != "":
		c.closeTurn(ctx, c.sendReply(ctx, *turn))
	default:
		c.closeTurn(ctx, c.sendNotice(ctx, turn.ID, "The agent was interrupted, and may have done part of the work. Write again to go on."))
	}
}

// closeTurn deletes the turn's record, unless shutdown came before the chat was told all.
func (c *chat) closeTurn(ctx context.Context, done bool) {
	if ctx.Err() == nil || done {
		c.updateState(ctx, func(s *state) { s.Turn = nil })
	}
}

// postpone leaves the messages waiting, and says so once.
func (c *chat) postpone(ctx context.Context, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	c.fail(err)
	if !c.delayNoticeSent {
		c.delayNoticeSent = true
		c.sendNotice(ctx, "", describe(err)+". Your message is kept, and will be answered once it works.")
	}
}

func (c *chat) fail(err error) {
	c.logger.LogIfError("running the agent", err)
	c.failures++
	c.closeAgent()
}

// describe names a failure for a chat, which is not to learn what the agent or the system said.
func describe(err error) string {
	switch {
	case errors.Is(err, agent.ErrLogin):
		return "The agent needs its operator to log in"
	case errors.Is(err, agent.ErrTimeout):
		return "The agent took too long"
	case errors.Is(err, agent.ErrTooLong):
		return "The agent wrote too much to send"
	}
	return "The agent failed"
}
