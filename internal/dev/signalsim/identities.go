package signalsim

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

const (
	untrusted         = "UNTRUSTED"
	trustedUnverified = "TRUSTED_UNVERIFIED"
	trustedVerified   = "TRUSTED_VERIFIED"
)

// identity is a person's key. The zero value is their first, which is trusted on first use.
type identity struct {
	changes int
	trust   string
}

// heldEvent waits in the daemon's cache for its sender to be trusted.
type heldEvent struct {
	account *account
	event   Emitted
}

// ChangeSafetyNumber gives a person a new key, and returns the new safety number as listIdentities shows it. Until
// trust is called, a send to them is an IDENTITY_FAILURE, and what they send arrives as [UntrustedIdentity]. After
// that it arrives again, whole, once the daemon stops waiting for the server: behind the next event, or else after
// four times [Options.KeepAlive], which makes the real daemon's minute.
func (d *Daemon) ChangeSafetyNumber(person Person) (safetyNumber string) {
	d.update(func() {
		id := identity{changes: d.identities[person.UUID].changes + 1, trust: untrusted}
		d.identities[person.UUID] = id
		_, safetyNumber = id.codes(person)
	})
	return safetyNumber
}

func (d *Daemon) distrusts(uuid string) bool { return d.identities[uuid].trust == untrusted }

func (id identity) codes(p Person) (fingerprint, safetyNumber string) {
	key := sha256.Sum256(fmt.Append(nil, p.UUID, id.changes))
	digits := fmt.Appendf(nil, "%060d", new(big.Int).SetBytes(key[:]))[:60]
	blocks := slices.Collect(slices.Chunk(digits, 5))
	return fmt.Sprintf("05 % x", key), string(bytes.Join(blocks, []byte(" ")))
}

type listedIdentity struct {
	listedAddress
	Fingerprint  string  `json:"fingerprint"`
	SafetyNumber string  `json:"safetyNumber"`
	Scannable    *string `json:"scannableSafetyNumber"`
	TrustLevel   string  `json:"trustLevel"`
	Added        int64   `json:"addedTimestamp"`
}

func (c *call) listIdentities() json.RawMessage {
	people := c.recipients()
	if c.params.has("number") {
		people = []Person{c.seen(c.resolve(c.params.text("number")))}
	}
	identities := []listedIdentity{}
	for _, p := range people {
		if p.Unregistered || p.UUID == "" {
			continue
		}
		id := c.identities[p.UUID]
		listed := listedIdentity{listedAddress: address(p), TrustLevel: cmp.Or(id.trust, trustedUnverified), Added: c.clock}
		listed.Fingerprint, listed.SafetyNumber = id.codes(p)
		identities = append(identities, listed)
	}
	return encode(identities)
}

func (c *call) trust() json.RawMessage {
	c.params.require("recipient")
	person := c.seen(c.resolveRegistered(c.params.text("recipient")))
	id, hasKey := c.identities[person.UUID], person.UUID != "" && !person.Unregistered
	bare := strings.NewReplacer(" ", "").Replace
	fingerprint, safetyNumber := id.codes(person)
	switch code := strings.ToLower(bare(c.params.text("verifiedSafetyNumber"))); {
	case c.params.flag("trustAllKnownKeys") && hasKey:
		id.trust = trustedUnverified
	case c.params.flag("trustAllKnownKeys"):
		fail(codeUser, "Failed to set the trust for this number, make sure the number is correct.")
	case !c.params.has("verifiedSafetyNumber"):
		fail(codeUser, "You need to specify the fingerprint/safety number you have verified with -v SAFETY_NUMBER")
	case hasKey && (code == bare(safetyNumber) || code == bare(fingerprint)):
		id.trust = trustedVerified
	default:
		fail(codeUser, "Failed to set the trust for this number, make sure the number and the fingerprint/safety number are correct.")
	}
	c.identities[person.UUID] = id
	time.AfterFunc(4*c.opts.KeepAlive, func() { c.update(c.retryTrusted) })
	return json.RawMessage("{}")
}

// retryTrusted queues the held events whose senders have been trusted since. The caller holds the lock.
func (d *Daemon) retryTrusted() {
	var waiting []heldEvent
	for _, held := range d.held {
		if d.process == nil || d.distrusts(held.event.sender) {
			waiting = append(waiting, held)
		} else {
			d.enqueue(held.account, held.event)
		}
	}
	d.held = waiting
}
