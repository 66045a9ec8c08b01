package store

import (
	"cmp"
	"time"

	"signal-mcpl/channels"
)

// An Override is what an operator or an owner has stored about a chat. A zero field is not set.
type Override struct {
	// Address is a chat's id, a number whose owner is not known, or a name for all chats.
	Address                channels.ID
	Mode                   string
	MutedUntil, GuestUntil time.Time
}

const selectOverride = "SELECT address, mode, muted_until, guest_until FROM overrides WHERE account = ? "

func scanOverride(r row) (o Override) {
	var muted, guest int64
	r.scan(&o.Address, &o.Mode, &muted, &guest)
	o.MutedUntil, o.GuestUntil = timeOrZero(muted), timeOrZero(guest)
	return o
}

// Overrides returns all that is stored.
func (rt RecordTx) Overrides() []Override {
	return collect(rt.t.rows(selectOverride, rt.log.account), scanOverride)
}

// ChangeOverride edits what is stored under an address. A number stands for its owner's chat, once that is known.
func (rt RecordTx) ChangeOverride(address channels.ID, change func(*Override)) {
	l, t := rt.log, rt.t
	address = cmp.Or(value[channels.ID](t,
		"SELECT channel FROM chats WHERE account = ? AND number = ? ORDER BY revision DESC", l.account, address), address)
	l.changeOverride(t, address, change)
	// What a consumer passed over under the old mode is judged again.
	t.exec(`UPDATE queue INDEXED BY queue_unheard SET state = 'waiting', refusal = '' WHERE state = 'unheard' AND channel = ?`, address)
	l.requeueUnheard(t, address.Person())
}

func (l *Log) changeOverride(t *tx, address channels.ID, change func(*Override)) {
	o := scanOverride(t.row(selectOverride+"AND address = ?", l.account, address))
	change(&o)
	revision := value[int64](t, "UPDATE accounts SET revision = revision + 1 WHERE id = ? RETURNING revision", l.account)
	t.exec("INSERT OR REPLACE INTO overrides VALUES (?, ?, ?, max(?, 0), max(?, 0), ?)",
		l.account, address, o.Mode, o.MutedUntil.UnixMilli(), o.GuestUntil.UnixMilli(), revision)
}

// addOverride sets the fields that an update has.
func (l *Log) addOverride(t *tx, address channels.ID, update Override) {
	l.changeOverride(t, address, func(o *Override) {
		o.Mode = cmp.Or(update.Mode, o.Mode)
		o.MutedUntil, o.GuestUntil = cmp.Or(update.MutedUntil, o.MutedUntil), cmp.Or(update.GuestUntil, o.GuestUntil)
	})
}

// moveOverride moves what is stored under a number to the chat of its owner.
func (l *Log) moveOverride(t *tx, number string, chat channels.ID) {
	if o := scanOverride(t.row(selectOverride+"AND address = ?", l.account, number)); o != (Override{Address: o.Address}) {
		l.addOverride(t, chat, o)
		l.changeOverride(t, o.Address, func(o *Override) { *o = Override{} })
	}
}

func (l *Log) mergeOverridesInto(t *tx, into *Log) {
	for _, o := range collect(t.rows(selectOverride, l.account), scanOverride) {
		into.addOverride(t, o.Address, o)
		into.moveIfResolved(t, o.Address)
	}
	t.exec("DELETE FROM overrides WHERE account = ?", l.account)
}
