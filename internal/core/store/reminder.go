package store

import "signal-mcpl/channels"

// AppendFor stores a message that the bridge has made, under an id of the present
// time. It is queued for the consumer of that name or, if there is none, for all.
func (rt RecordTx) AppendFor(consumer string, m channels.Message) {
	for m.Timestamp = channels.Timestamp(rt.t.millis()); rt.Has(m); {
		m.Timestamp++
	}
	rt.log.appendAll(rt.t, []channels.Message{m}, true)
	rt.t.exec(`DELETE FROM queue WHERE consumer IN (SELECT id FROM consumers WHERE id != ?1) AND seq = ?2
		AND EXISTS (SELECT 1 FROM consumers WHERE id = ?1)`, consumerID(rt.log.account, consumer), rt.seqOf(m))
}
