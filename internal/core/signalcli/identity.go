package signalcli

import (
	"context"

	"signal-mcpl/channels"
)

// An Identity is the key that the daemon holds for a person.
type Identity struct {
	channels.Person
	SafetyNumber string
	// Trusted is false after the key has changed. Nothing then passes to or from the person.
	Trusted bool
}

// Identities lists the daemon's own records of a person or, with an empty UUID, of
// everybody, which is slow on a large account. It takes no number, since the
// daemon would spend a rate-limited lookup on one that it doesn't know.
func (c *Client) Identities(ctx context.Context, person channels.UUID) ([]Identity, error) {
	found, err := call[[]struct {
		address
		SafetyNumber string `json:"safetyNumber"`
		TrustLevel   string `json:"trustLevel"`
	}](ctx, c, "listIdentities", struct {
		onAccount
		Person channels.UUID `json:"number,omitempty"`
	}{c.on(), person})
	var identities []Identity
	for _, entry := range found {
		if person := entry.person(); person.UUID != "" {
			identities = append(identities, Identity{person, entry.SafetyNumber, entry.TrustLevel != "UNTRUSTED"})
		}
	}
	return identities, err
}

// Trust marks a person's key as verified. It fails unless the key still has that safety number.
func (c *Client) Trust(ctx context.Context, person channels.UUID, safetyNumber string) error {
	_, err := call[struct{}](ctx, c, "trust", struct {
		onAccount
		Recipient    channels.UUID `json:"recipient"`
		SafetyNumber string        `json:"verifiedSafetyNumber"`
	}{c.on(), person, safetyNumber})
	return err
}
