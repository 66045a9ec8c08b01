package sandbox

import "signal-mcpl/internal/dev/signalsim"

// reply returns the message that the agent has sent.
func reply(sent signalsim.Sent) signalsim.Message {
	m := signalsim.Message{
		From: agent(), To: sent.To, Group: sent.Group, Timestamp: sent.Timestamp,
		Text: sent.Text, Styles: sent.Styles, Mentions: sent.Mentions, Quote: sent.Quote, Attachments: sent.Files, Poll: sent.Poll,
	}
	switch sent.Kind {
	case signalsim.KindEdit:
		m.EditOf = sent.Target
	case signalsim.KindDelete:
		m.Delete = sent.Target
	case signalsim.KindReaction:
		m.Reaction = &signalsim.Reaction{Emoji: sent.Emoji, Author: sent.TargetAuthor, Timestamp: sent.Target, Remove: sent.Remove}
	case signalsim.KindVote:
		m.Vote = &signalsim.Vote{Author: sent.TargetAuthor, Timestamp: sent.Target, Options: sent.Votes, Count: sent.VoteCount}
	case signalsim.KindClosePoll:
		m.ClosePoll = sent.Target
	case signalsim.KindPin:
		m.Pin = &signalsim.Ref{Author: sent.TargetAuthor, Timestamp: sent.Target}
	}
	return m
}
