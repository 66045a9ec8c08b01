package access

import (
	"signal-mcpl/channels"
)

// Reader returns what writes a message's text and tags for an agent.
func (v View) Reader() channels.Reader {
	return channels.Reader{Self: v.Dir.Self().UUID, WakeWords: v.rules.wakeWords, Name: v.Dir.Name}
}

// Wakes reports whether a message is addressed to the agent.
func (v View) Wakes(m channels.Message) bool { return v.Reader().Addressing(m) != nil }
