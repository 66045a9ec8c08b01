package bridge

import (
	"go.mau.fi/util/exslices"

	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
)

// The released types are declared in this package, so that the parts behind it
// can change. This file turns them into the parts' own types, and back.

// convertAll keeps a nil slice nil, as the released API does.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	return exslices.CastFunc(items, convert)
}

func (o Options) internal() core.Options {
	return core.Options{
		DaemonURL: o.DaemonURL, Self: o.Self, Policy: o.Policy, WakeWords: o.WakeWords,
		ContactsFile: o.ContactsFile, StateDir: o.StateDir, HistoryMax: o.HistoryMax, OneShot: o.Brief, Logger: o.Logger,
		Enrich:   enrich.Options{AttachDir: o.AttachDir, ImageBytes: o.ImageBytes},
		Delivery: delivery.Options{ReadReceipts: o.ReadReceipts},
		Outbound: outbound.Options{SplitBytes: o.SplitBytes, SendPerMinute: o.SendPerMinute},
	}
}

func (o AgentOptions) internal() core.AgentOptions {
	return core.AgentOptions{
		Name: o.Name, Role: outbound.Role(o.Role),
		SessionOptions: delivery.SessionOptions{
			Consumer: o.Consumer, Since: o.Since, Scope: access.Scope(o.Scope), Detached: o.Detached,
		},
	}
}

func (a Action) internal() outbound.Action {
	return outbound.Action{
		Verb: outbound.Verb(a.Verb), Text: a.Text, Files: a.Files, Target: a.Target, TargetAuthor: a.TargetAuthor,
		Emoji: a.Emoji, Remove: a.Remove, Options: a.Options, Multiple: a.Multiple, Members: a.Members,
		Key: a.Key, SharedKey: a.SharedKey, Due: a.Due, Phone: a.Phone,
	}
}

func actionOf(a outbound.Action) Action {
	return Action{
		Verb: Verb(a.Verb), Text: a.Text, Files: a.Files, Target: a.Target, TargetAuthor: a.TargetAuthor,
		Emoji: a.Emoji, Remove: a.Remove, Options: a.Options, Multiple: a.Multiple, Members: a.Members,
		Key: a.Key, SharedKey: a.SharedKey, Due: a.Due, Phone: a.Phone,
	}
}

func (o Outcome) internal() outbound.Outcome {
	return outbound.Outcome{
		Status: outbound.Status(o.Status), Chat: o.Chat, MessageID: o.MessageID, Parts: o.Parts, OtherParts: o.OtherParts,
		Missed: o.Missed, Reason: o.Reason, RetryAfterSeconds: o.RetryAfterSeconds, Repeat: o.Repeat,
		Temporary: o.Temporary, Approval: o.Approval,
	}
}

func outcomeOf(o outbound.Outcome) Outcome {
	return Outcome{
		Status: Status(o.Status), Chat: o.Chat, MessageID: o.MessageID, Parts: o.Parts, OtherParts: o.OtherParts,
		Missed: o.Missed, Reason: o.Reason, RetryAfterSeconds: o.RetryAfterSeconds, Repeat: o.Repeat,
		Temporary: o.Temporary, Approval: o.Approval,
	}
}

func recipientOf(r outbound.Recipient) Recipient { return Recipient(r) }

func traceOf(t outbound.SentLogEntry) Trace {
	return Trace{
		At: t.At, Chat: t.Chat, Verb: Verb(t.Verb), Status: Status(t.Status), MessageID: t.MessageID,
		Members: (*Counts)(t.Members), Reason: t.Reason, Due: t.Due, Late: t.Late,
	}
}

func deliveryOf(m delivery.Message) Delivery {
	return Delivery{m.Message, m.AuthorName, m.ChatName, m.Text, m.Tags, m.Images, m.LastRefusal}
}

func (b Budget) internal() delivery.Budget {
	budget := delivery.Budget{Total: b.Total}
	if b.Cost != nil {
		budget.Cost = func(m delivery.Message) int { return b.Cost(deliveryOf(m)) }
	}
	return budget
}

func (o WaitOptions) internal() delivery.WaitOptions {
	return delivery.WaitOptions{
		Timeout: o.Timeout, Chats: o.Chats, AddressedOnly: o.AddressedOnly, Budget: o.Budget.internal(),
	}
}

func (q Query) internal() delivery.Query {
	return delivery.Query{
		Chat: q.Chat, Sender: q.Sender, Words: q.Words, Before: q.Before, After: q.After, Limit: q.Limit, Budget: q.Budget.internal(),
	}
}

func (v Verdict) internal() delivery.Result {
	return delivery.Result{Status: delivery.Status(v.Answer), Reason: v.Reason, RetryAfter: v.RetryAfter}
}

func leaseOf(l delivery.Lease) Lease { return Lease{l.ID, convertAll(l.Messages, deliveryOf), l.More} }

func pageOf(p delivery.Page) Page { return Page{convertAll(p.Messages, deliveryOf), p.More} }

func conversationOf(c delivery.Conversation) Conversation { return Conversation{c.Chat, c.Latest} }

func groupOf(g access.Group) Group { return Group(g) }

func rosterEntryOf(e access.RosterEntry) RosterEntry {
	return RosterEntry{e.ID, RosterKind(e.Kind), e.Admitted, e.Name, e.Number}
}

func arrivalOf(a inbound.Arrival) Arrival {
	return Arrival{a.Message, a.AuthorName, a.Markdown, a.Account, a.Owner, a.ServerTime}
}

func proposalOf(p outbound.Proposal) Proposal {
	return Proposal{
		Agent: p.Agent, Action: actionOf(p.Action), To: Recipient(p.To),
		Members: convertAll(p.Members, recipientOf), Untrusted: convertAll(p.Untrusted, recipientOf),
	}
}
