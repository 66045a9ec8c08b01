package inbound

import "signal-mcpl/internal/core/signalcli"

// DeferAll is for a time when it isn't known yet who is to be heard. Each message is then offered to
// consume, and one that it takes reaches no agent. All others are committed as undecided, for the
// next receiver's settings to judge. Call it before [Receiver.Run]; consume must not block.
func (r *Receiver) DeferAll(consume func(signalcli.Event) bool) { r.consume = consume }

func (r *Receiver) defersAll() bool { return r.consume != nil }

func (in *intake) deferEvent(e signalcli.Event) {
	if !in.consume(e) {
		in.batch.Undecided = append(in.batch.Undecided, undecidedOf(e, deferred))
		return
	}
	in.learnSpeaker(e)
	in.batch.Consumed = append(in.batch.Consumed, *e.Message)
}
