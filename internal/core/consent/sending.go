package consent

import (
	"time"

	"signal-mcpl/internal/core/store"
)

// sendTimeout bounds how long replies wait for a send to report its id.
const sendTimeout = time.Minute

// A pendingSend is the sending of a question or a card. It is zero once that has reported back.
type pendingSend struct {
	Process string    `json:"process"`
	Until   time.Time `json:"until"`
}

func beginSend(tx store.RecordTx) pendingSend {
	return pendingSend{tx.Process(), tx.Now().Add(sendTimeout)}
}

func (p pendingSend) inProgress(tx store.RecordTx) bool {
	return tx.Now().Before(p.Until) && tx.IsRunning(p.Process)
}
