package consent

import (
	"context"
	"slices"
	"strings"
	"time"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// A slash command may need the daemon, for which intake can't wait long. So it is
// stored in the transaction that claims its message, and carried out from there.

const (
	maxQueuedCommands = 64
	// commandWait is how long later messages wait for a command. After that, the old modes judge them.
	commandWait = 3 * time.Second
)

const queuedCommands store.Records[queuedCommand] = "command"

type queuedCommand struct {
	slashCommand
	// Done is set in the transaction that makes its change. Only Reply is then left to send.
	Done  bool   `json:"done,omitempty"`
	Reply string `json:"reply,omitempty"`
}

// queueSlashCommand takes an owner's slash command.
func queueSlashCommand(tx store.RecordTx, a inbound.Arrival) response {
	cmd, isCommand := readSlashCommand(a)
	if !isCommand || quotesQuestion(tx, a) {
		return response{}
	}
	taken := response{handling: inbound.Taken}
	switch {
	case !tx.StoreMarker(a.Message):
	case tx.MayBeEcho(a.Message):
		taken.text = "Nothing was done: that can't be told from a message that the bridge may have just sent here. Send it again in two minutes."
	case len(queuedCommands.Channels(tx)) >= maxQueuedCommands:
		taken.text = "Nothing was done: too many commands are waiting."
	default:
		queuedCommands.Put(tx, store.Record[queuedCommand]{
			Key: a.EventID(), Channel: a.Channel, Due: tx.Now(), Value: queuedCommand{slashCommand: cmd},
		})
	}
	return taken
}

// AwaitCommands implements [inbound.Interceptor].
func (s *Service) AwaitCommands(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	willChange := func(r store.Record[queuedCommand]) bool {
		return !r.Value.Done && !slices.Contains(reportVerbs, r.Value.Verb)
	}
	for {
		changed := s.log().Changed()
		queue, err := store.Read(s.log(), queuedCommands.All)
		if err != nil || !slices.ContainsFunc(queue, willChange) || !s.wait(ctx, changed) {
			return
		}
	}
}

// unescape lets "//allow" through as "/allow".
func unescape(_ store.RecordTx, a inbound.Arrival) response {
	text, escaped := strings.CutPrefix(strings.TrimLeftFunc(a.Body.Plain, isBlank), "/")
	if _, isCommand := parseSlashCommand(text); escaped && isCommand {
		return response{handling: inbound.Unescaped}
	}
	return response{}
}

// runCommands carries out the queued commands in each owner's order. Several
// processes may be at the same one: the first makes the change, and the reply has a key.
func (s *Service) runCommands(ctx context.Context, queues *async.JobQueues) error {
	queue, err := store.Read(s.log(), queuedCommands.All)
	for _, r := range queue {
		queues.Add(ctx, string(r.Channel), r.Key, func() error { return s.runCommand(ctx, r) })
	}
	return err
}

func (s *Service) runCommand(ctx context.Context, r store.Record[queuedCommand]) error {
	apply := replyWith("")
	if !r.Value.Done {
		apply = s.prepare(ctx, r.Channel, r.Value.slashCommand)
	}
	if ctx.Err() != nil { // a lookup that was cut short is no answer
		return ctx.Err()
	}
	reply, err := store.Write(s.log(), func(tx store.RecordTx) string {
		r, found := queuedCommands.Get(tx, r.Key)
		if found && !r.Value.Done {
			r.Value = queuedCommand{Done: true, Reply: apply(tx)}
			queuedCommands.Put(tx, r)
		}
		return r.Value.Reply
	})
	if err != nil {
		return err
	}
	s.view().Sync()
	if reply != "" {
		s.sendAsSystem(ctx, string(r.Channel), outbound.Action{
			Verb: outbound.Send, Text: inbound.NoticeMark + " " + reply, Key: "command:" + r.Key, SharedKey: true,
		}, nil)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return store.Update(s.log(), func(tx store.RecordTx) { queuedCommands.Delete(tx, r.Key) })
}
