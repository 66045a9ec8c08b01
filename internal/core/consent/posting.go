package consent

import (
	"time"

	"signal-mcpl/internal/core/store"
)

// postingTime bounds how long replies wait for a send to report its id.
const postingTime = time.Minute

// A posting is the sending of a question or a card. It is zero once that has reported back.
type posting struct {
	Process string    `json:"process"`
	Until   time.Time `json:"until"`
}

func beginPosting(tx store.RecordTx) posting { return posting{tx.Process(), tx.Now().Add(postingTime)} }

func (p posting) isUnderWay(tx store.RecordTx) bool {
	return tx.Now().Before(p.Until) && tx.IsRunning(p.Process)
}
