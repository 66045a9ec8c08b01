package signalsim

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"
)

// link is one attempt to join a phone's account as a further device.
type link struct {
	waiting  bool // finishLink has been called
	decided  bool
	approver *Person // nil when it timed out
}

// CompleteLink waits for a finishLink call, and confirms it as owner's phone.
func (d *Daemon) CompleteLink(ctx context.Context, owner Person) error {
	return d.decideLink(ctx, &owner)
}

// TimeOutLink waits for a finishLink call, and lets it time out.
func (d *Daemon) TimeOutLink(ctx context.Context) error { return d.decideLink(ctx, nil) }

func (d *Daemon) decideLink(ctx context.Context, approver *Person) error {
	defer d.update(func() {}) // wakes the call
	return d.await(ctx, func() bool {
		for _, l := range d.links {
			if l.waiting && !l.decided {
				l.decided, l.approver = true, approver
				return true
			}
		}
		return false
	})
}

func (c *call) startLink() json.RawMessage {
	uri := "sgnl://linkdevice?uuid=" + rand.Text() + "&pub_key=" + rand.Text()
	c.links[uri] = &link{}
	return encode(map[string]string{"deviceLinkUri": uri})
}

func (c *call) finishLink() json.RawMessage {
	c.params.allowOnly("deviceLinkUri", "deviceName")
	uri := c.params.text("deviceLinkUri")
	if uri == "" {
		fail(codeUser, "Missing deviceLinkUri.")
	}
	l := c.links[uri]
	if l == nil || l.waiting {
		fail(codeUser, "Unknown device link uri.")
	}
	l.waiting = true
	c.block(2*time.Minute, func() bool { return l.decided })
	delete(c.links, uri)
	if l.approver == nil {
		fail(codeUser, "Link request timed out, please try again.")
	}
	if c.account(l.approver.Number) != nil {
		fail(codeUser, "The user "+l.approver.Number+" already exists")
	}
	c.addAccount(*l.approver)
	return encode(map[string]string{"number": l.approver.Number})
}
