package mcpl

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A Capability is a path that a host can grant.
type Capability string

// The capabilities of a channel server.
const (
	Tools       Capability = "tools"
	PushEvents  Capability = "pushEvents"
	Register    Capability = "channels.register"
	Lifecycle   Capability = "channels.lifecycle"
	Incoming    Capability = "channels.incoming"
	Publish     Capability = "channels.publish"
	Typing      Capability = "channels.typing"
	Acknowledge Capability = "channels.acknowledge"
)

// A Policy is what a host allows at one moment.
type Policy struct {
	sets   []FeatureSet
	legacy bool
	// active is set once there is a grant, or on 0.4 once none is to be expected.
	active   bool
	granted  []string
	enabled  *[]string // nil enables all
	disabled []string
	// receiptSent is closed once the host has been sent the receipt for this grant.
	receiptSent chan struct{}
	replaced    chan struct{}
}

// Policy returns the current policy.
func (c *Conn) Policy() Policy {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.policy
}

// Replaced is closed when the host has sent another policy.
func (p Policy) Replaced() <-chan struct{} { return p.replaced }

// AllowsTools reports whether tools may be used. A connection is tools-only until its host sends a policy.
func (p Policy) AllowsTools() bool { return !p.active || p.Allows(Tools) }

// Allows reports whether a feature set that uses the capability is in force.
func (p Policy) Allows(capability Capability) bool { return p.check(capability) == nil }

func (p Policy) check(capability Capability) error {
	if (!p.active && !p.legacy) || !p.grants(capability) {
		return Errorf(CodeDenied, "the capability %s is not granted", capability)
	}
	for _, set := range p.sets {
		chosen := (p.enabled == nil || matchesAny(*p.enabled, set.Name)) && !matchesAny(p.disabled, set.Name)
		if chosen && slices.Contains(slices.Concat(set.Uses, set.Optional), capability) && len(p.Lacks(set)) == 0 {
			return nil
		}
	}
	return Errorf(CodeSetDisabled, "the feature set that uses %s is disabled", capability)
}

func (p Policy) grants(capability Capability) bool {
	return p.legacy || matchesAny(p.granted, string(capability))
}

// Lacks returns what a feature set needs and is not granted.
func (p Policy) Lacks(set FeatureSet) []Capability {
	return slices.DeleteFunc(slices.Clone(set.Uses), p.grants)
}

// matchesAny takes "*" for exactly one segment of a dotted path.
func matchesAny(patterns []string, path string) bool {
	segmentMatches := func(want, got string) bool { return want == "*" || want == got }
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == path || (strings.Contains(pattern, "*") &&
			slices.EqualFunc(strings.Split(pattern, "."), strings.Split(path, "."), segmentMatches))
	})
}

func (c *Conn) replacePolicy(next Policy) {
	close(c.policy.replaced)
	next.replaced = make(chan struct{})
	c.policy = next
}

// Await blocks until the host allows a capability.
func (c *Conn) Await(ctx context.Context, capability Capability) error {
	for {
		policy := c.Policy()
		if policy.active && policy.Allows(capability) {
			return nil
		}
		if err := c.wait(ctx, policy.replaced); err != nil {
			return err
		}
	}
}

func (c *Conn) wait(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-c.ctx.Done():
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

type policyUpdate struct {
	Effective []string  `json:"effectiveCapabilities"`
	Denied    []string  `json:"deniedCapabilities"`
	Enabled   *[]string `json:"enabled"`
	Disabled  []string  `json:"disabled"`
}

type receipt struct {
	Accepted    bool          `json:"accepted"`
	Mode        string        `json:"mode,omitempty"`
	Unavailable []unavailable `json:"unavailableFeatures,omitempty"`
}

type unavailable struct {
	FeatureSet string       `json:"featureSet"`
	Missing    []Capability `json:"missingCapabilities"`
	Effect     string       `json:"effect"`
}

// update applies featureSets/update before the next frame is read. Calls to the
// host wait for its receipt to be written.
func (c *Conn) update(request *jsonrpc.Request) (work func()) {
	if !c.Peer().SpeaksMCPL() {
		return nil
	}
	update, err := decodeParams[policyUpdate](request.Params)
	if err == nil && slices.ContainsFunc(update.Denied, func(path string) bool { return slices.Contains(update.Effective, path) }) {
		err = Errorf(jsonrpc.CodeInvalidParams, "a capability is both effective and denied")
	}
	if err != nil {
		update = policyUpdate{} // a grant that can't be read grants nothing
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	earlier := c.policy.receiptSent
	next := c.policy.with(update, request.IsCall())
	if !request.IsCall() {
		c.replacePolicy(next)
		return func() {}
	}
	next.receiptSent = make(chan struct{})
	c.replacePolicy(next)
	return func() {
		defer close(next.receiptSent)
		if earlier != nil {
			<-earlier
		}
		Done(next.receipt(), err).answer(c, request)
	}
}

func (p Policy) with(update policyUpdate, isRequest bool) Policy {
	switch {
	case p.legacy:
		// On 0.4 each update changes only the sets that it names.
		var disabled []string
		for _, set := range p.sets {
			stays := matchesAny(p.disabled, set.Name) && (update.Enabled == nil || !matchesAny(*update.Enabled, set.Name))
			if stays || matchesAny(update.Disabled, set.Name) {
				disabled = append(disabled, set.Name)
			}
		}
		p.disabled = disabled
	case isRequest:
		p.active, p.granted, p.enabled, p.disabled = true, update.Effective, update.Enabled, update.Disabled
	default:
		p.disabled = slices.Concat(p.disabled, update.Disabled) // a notification can only take away
	}
	return p
}

func (p Policy) receipt() receipt {
	r := receipt{Accepted: true}
	for _, set := range p.sets {
		if missing := p.Lacks(set); len(missing) > 0 {
			r.Mode, r.Unavailable = "degraded", append(r.Unavailable, unavailable{set.Name, missing, "disabled"})
		}
	}
	return r
}
