package consent

import (
	"context"
	"errors"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

// A Permission is a host's own prompt about a tool call. All of it is untrusted.
type Permission struct {
	Tool, Description, Input string
}

// AskPermission puts a prompt to the owners, and waits. An error means that nobody decided.
func (s *Service) AskPermission(ctx context.Context, p Permission) (allowed bool, err error) {
	tool := channels.OneLine(p.Tool, 100)
	details := "Run the tool: " + tool + "\nDescribed as:" + quoteBlock(p.Description) + "\nInput:" + quoteBlock(p.Input)
	if len(details) > maxCardBytes {
		return false, errTooLong
	}
	r, err := store.Write(s.log(), func(tx store.RecordTx) cardRecord {
		// Nothing tells of an answer at the terminal, so the oldest prompt is evicted.
		prompts := slices.DeleteFunc(openCards(tx), func(r cardRecord) bool { return r.Value.WaitingProcess == "" })
		if len(prompts) >= maxOpenCards {
			closeCard(tx, prompts[0], outbound.Refusal(errGone))
		}
		return s.addCard(tx, card{Summary: "run the tool " + tool, WaitingProcess: tx.Process(), Sending: beginSend(tx)})
	})
	if err != nil {
		return false, err
	}
	if err := s.show(ctx, r, cardText(r, details), nil); err != nil {
		return false, err
	}
	if _, err := s.awaitCard(ctx, r.Value.ID); err != nil {
		return false, err
	}
	decided, err := store.Write(s.log(), func(tx store.RecordTx) card {
		now := cardWithID(tx, r.Value.ID)
		if now.Value.State == cardOpen {
			closeCard(tx, now, outbound.Refusal(errGone)) // nobody is left to tell
		}
		return now.Value
	})
	if err == nil && decided.DecidedIn == "" {
		err = errors.New("no owner decided")
	}
	return decided.Allowed, err
}
