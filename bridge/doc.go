// Package bridge is the running pipeline between a signal-cli daemon and AI
// agents. It knows no host protocol.
//
// # Receiving
//
// [Open] prepares a [Bridge], and [Bridge.Run] receives. Whatever arrives from
// somebody who is heard is written to a log, and queued for every consumer,
// before anything else happens to it.
//
// # Reading
//
// [Bridge.Agent] gives one host its view of that log. An [Agent] drains its
// consumer's queue in one of three ways:
//
//   - [Agent.Push] offers each message to a [Host], and again if it is refused.
//   - [Agent.Wait] leases messages to a host that asks, until [Agent.Ack].
//   - [Agent.Announce] tells a host that acknowledges nothing.
//
// [Agent.History] reads what was said, and leaves the queue alone. Access is
// checked again on every read, since processes with other settings may share the log.
//
// # Sending
//
// Every [Action] goes through [Agent.Do], which applies the send policy, records
// the send before it makes it, and never repeats one that may have gone out. A
// [Supervisor] can hold an action until an owner approves. Only read receipts and
// the typing indicator go another way.
//
// # Errors
//
// A method that returns an error fails if the log can't be read or written, and as its comment says.
package bridge
