package hostsim

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// session is how far the handshake has come, and what the server may do.
type session struct {
	initialized bool
	sets        map[string]FeatureSet
	inForce     *Grant // The latest grant that the server has accepted.
	receipt     Receipt
	toolsListed bool
	backlog     []Frame // Requests that wait for the tools to be listed.
}

// A Grant is the params of featureSets/update.
type Grant struct {
	Capabilities []string `json:"effectiveCapabilities,omitzero"`
	Denied       []string `json:"deniedCapabilities,omitzero"`
	Enabled      []string `json:"enabled,omitzero"`
	Disabled     []string `json:"disabled,omitzero"`
}

// A Receipt is a server's answer to a [Grant].
type Receipt struct {
	Accepted    bool                 `json:"accepted"`
	Mode        string               `json:"mode"`
	Unavailable []UnavailableFeature `json:"unavailableFeatures"`
	Fallback    string               `json:"fallback"`
	Reason      string               `json:"reason"`
}

// An UnavailableFeature is a set that a server can't offer under a grant.
type UnavailableFeature struct {
	FeatureSet          string   `json:"featureSet"`
	MissingCapabilities []string `json:"missingCapabilities"`
	Effect              string   `json:"effect"`
}

func (g *Grant) allows(capability string) bool {
	segments := func(s string) string { return strings.ReplaceAll(s, ".", "/") }
	return slices.ContainsFunc(g.Capabilities, func(pattern string) bool {
		matched, _ := path.Match(segments(pattern), segments(capability))
		return matched
	})
}

func (g *Grant) enables(name string, set FeatureSet) bool {
	return len(set.Uses) > 0 &&
		!slices.ContainsFunc(set.Uses, func(capability string) bool { return !g.allows(capability) }) &&
		(g.Enabled == nil || slices.Contains(g.Enabled, name)) &&
		!slices.Contains(g.Disabled, name)
}

// GrantOf returns a grant of the capabilities that enables every feature set
// which they suffice for.
func (h *Host) GrantOf(capabilities []string) Grant {
	sets, granted := h.FeatureSets(), Grant{Capabilities: capabilities}
	granted.Enabled = slices.DeleteFunc(slices.Sorted(maps.Keys(sets)), func(name string) bool {
		return !granted.enables(name, sets[name])
	})
	return granted
}

// Grant replaces the server's grant. It binds from the receipt on.
func (h *Host) Grant(ctx context.Context, grant Grant) (Receipt, error) {
	return resultOf[Receipt](ctx, h.begin("featureSets/update", grant, func(result json.RawMessage) {
		var receipt Receipt
		if json.Unmarshal(result, &receipt) == nil && receipt.Accepted {
			h.update(func() { h.session.inForce, h.session.receipt = &grant, receipt })
		}
	}))
}

// NotifyGrant sends featureSets/update as a notification, as 0.4 hosts do.
func (h *Host) NotifyGrant(grant Grant) error { return h.Notify("featureSets/update", grant) }

// Receipt returns the server's answer to the grant that is in force.
func (h *Host) Receipt() Receipt { return get(h, &h.session.receipt) }

// capabilityFor names what a server must be granted to send each method.
var capabilityFor = map[string]string{
	"channels/register": "channels.register",
	"channels/changed":  "channels.register",
	"channels/incoming": "channels.incoming",
	"push/event":        "pushEvents",
}

// admit reports whether to serve a frame now. Otherwise it has been rejected or put off.
func (h *Host) admit(frame Frame) bool {
	capability, privileged := capabilityFor[frame.Method]
	if !privileged {
		return true
	}
	h.mu.Lock()
	objection := h.denialReason(capability)
	putOff := objection == "" && h.profile.waitsForTools && !h.session.toolsListed
	if putOff {
		h.session.backlog = append(h.session.backlog, frame)
	}
	h.mu.Unlock()

	if objection != "" {
		h.reject(frame, CodeCapabilityDenied, objection)
	}
	return objection == "" && !putOff
}

// denialReason says why the server may not use a capability now. The caller holds h.mu.
func (h *Host) denialReason(capability string) string {
	switch {
	case h.profile.MCPL == "":
		return "sent to a host without MCPL"
	case !h.session.initialized:
		return "sent before notifications/initialized"
	case !h.profile.grants():
		return ""
	case h.session.inForce == nil:
		return "sent before the policy receipt"
	case !h.session.inForce.allows(capability):
		return "sent without the capability " + capability
	}
	return ""
}

func (h *Host) setEnabled(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	set, declared := h.session.sets[name]
	return declared && (h.session.inForce == nil || h.session.inForce.enables(name, set))
}

func (h *Host) serveBacklog() {
	var backlog []Frame
	h.update(func() {
		backlog = h.session.backlog
		h.session.backlog, h.session.toolsListed = nil, true
	})
	for _, frame := range backlog {
		h.serve(frame)
	}
}
