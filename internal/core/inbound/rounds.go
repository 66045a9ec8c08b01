package inbound

import (
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

const maxLoops = 16

// A Loop is a sender who has had too many quick rounds with the agent in a chat.
type Loop struct {
	Chat   channels.ID
	Sender channels.UUID
	// Since is the same for as long as the loop lasts, in every process.
	Since time.Time
}

// Loops gives a loop for each of its messages. It drops those that nobody takes.
func (r *Receiver) Loops() <-chan Loop { return r.loops }

// countRound keeps a message from waking the agent if it is part of a loop.
func (in *intake) countRound(m *channels.Message) {
	if in.rounds == nil {
		var err error
		in.rounds, err = in.view.Log.Rounds()
		in.logger.LogIfError("counting rounds", err)
	}
	rounds, found := in.rounds[m.Channel]
	if !found {
		return
	}
	rounds, tooMany := in.view.CountRound(rounds, *m)
	if in.batch.Rounds == nil {
		in.batch.Rounds = map[channels.ID]store.Rounds{}
	}
	in.rounds[m.Channel], in.batch.Rounds[m.Channel] = rounds, rounds
	if tooMany {
		m.Quiet = true
		select {
		case in.loops <- Loop{m.Channel, m.Author, rounds.First}:
		default:
		}
	}
}
