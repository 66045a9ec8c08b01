package contacts

import (
	"fmt"
	"slices"
	"strings"

	"signal-mcpl/channels"
)

// A SendPolicy says who may be written to.
type SendPolicy string

// The send policies. The zero SendPolicy is SendToAnyone.
const (
	SendToAnyone SendPolicy = "anyone"
	// SendToListed allows only those for whom [Directory.Trusts] holds.
	SendToListed SendPolicy = "allowlist"
	// SendOnApproval allows the others too, if an owner approves.
	SendOnApproval SendPolicy = "ask"
)

// ParseSendPolicy reads a policy's name in any letter case, and fails for any other text.
func ParseSendPolicy(s string) (SendPolicy, error) {
	policy := SendPolicy(strings.ToLower(strings.TrimSpace(s)))
	if !slices.Contains([]SendPolicy{SendToAnyone, SendToListed, SendOnApproval}, policy) {
		return "", fmt.Errorf("%q is not a policy: use anyone, allowlist or ask", s)
	}
	return policy, nil
}

// Trusts reports whether the mode and the send policy allow a chat without an approval. For
// a direct chat, peer is its person, and chat may be empty if they have no UUID yet.
func (d *Directory) Trusts(chat channels.ID, peer channels.Person) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	mode := d.chosenMode(chat, peer)
	switch {
	case !mode.Writable():
		return false
	case d.policy.Sending == "" || d.policy.Sending == SendToAnyone:
		return true
	case chat.IsGroup():
		return (mode != ModeDefault && !d.excludes(chat)) || d.trustsGroup(chat)
	case d.excludes(chat): // which nothing stored widens
		return slices.ContainsFunc(d.policy.Users, d.complete(peer).Is) || d.owns(peer)
	}
	return d.lists(peer) || d.owns(peer)
}

// Owner returns [Heard] for an owner and [Unlisted] for anybody else, unless it is [Undecided].
func (d *Directory) Owner(person channels.Person) Verdict {
	d.mu.RLock()
	defer d.mu.RUnlock()
	switch {
	case d.owns(person):
		return Heard
	case d.mayHaveListedNumber(person, d.policy.Owners):
		return Undecided
	}
	return Unlisted
}

func (d *Directory) owns(person channels.Person) bool {
	return slices.ContainsFunc(d.policy.Owners, d.complete(person).Is)
}
