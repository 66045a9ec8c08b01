package signalsim

import (
	"encoding/json"
	"slices"
)

// SetOffline cuts the daemon off from Signal's servers, or connects it again. While it is offline, events wait, and
// sends, uploads and lookups fail. A multi-account daemon that restarts meanwhile is as with [Options.StartedOffline].
func (d *Daemon) SetOffline(offline bool) { d.update(func() { d.offline = offline }) }

// Unlink is the phone removing this device. A multi-account daemon that is receiving notices at once, as with
// [Daemon.RemoveAccount]. On any other nothing arrives, listDevices gives -3 with [401], and a send is a NETWORK_FAILURE.
func (d *Daemon) Unlink(owner Person) {
	d.update(func() {
		a := d.accountOf(owner)
		if a == nil {
			return
		}
		if d.opts.MultiAccount && d.receiving(a) {
			d.accounts = without(d.accounts, a)
		}
		a.unlinked = true
	})
}

// ChangeNumber gives an account a new number, and returns its owner as they are now. The UUID and open streams stay,
// and the old number names no account any more.
func (d *Daemon) ChangeNumber(owner Person, number string) Person {
	d.update(func() {
		if a := d.accountOf(owner); a != nil {
			a.Number = number
			owner = a.Person
			d.setPerson(owner)
		}
	})
	return owner
}

// accountOf finds an owner's account, whatever its number is by now. The zero Person finds the first.
func (d *Daemon) accountOf(owner Person) *account {
	if a := d.account(owner.Number); a != nil || owner.UUID == "" {
		return a
	}
	return d.account(owner.UUID)
}

func (d *Daemon) online(a *account) bool { return !d.offline && !a.unlinked }

func (d *Daemon) loadedAccounts() []*account {
	return slices.DeleteFunc(slices.Clone(d.accounts), func(a *account) bool { return a.skipped })
}

// loadAccount finds the account that a request names. One that was skipped at the start loads now, if it can log in.
func (d *Daemon) loadAccount(name string) *account {
	a := d.account(name)
	if name == "" || a == nil || (a.skipped && !d.online(a)) {
		return nil
	}
	a.skipped = false
	return a
}

func (c *call) listAccounts() json.RawMessage {
	return encode(mapped(c.loadedAccounts(), func(a *account) map[string]string { return map[string]string{"number": a.Number} }))
}

type listedDevice struct {
	ID       int     `json:"id"`
	Name     *string `json:"name"`
	Created  int64   `json:"createdTimestamp"`
	LastSeen int64   `json:"lastSeenTimestamp"`
}

func (c *call) listDevices() json.RawMessage {
	switch {
	case c.offline:
		fail(codeIO, "Failed to get linked devices: "+connectionFailure)
	case c.self.unlinked:
		fail(codeIO, "Failed to get linked devices: [401] Authorization failed!")
	}
	now := c.now()
	return encode([]listedDevice{{1, nil, now, now}, {2, new("cli"), now, now}})
}
