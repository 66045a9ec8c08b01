package mcpl

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A Peer is what a host said about itself in its handshake.
type Peer struct {
	Name string
	// Version is the MCPL version to speak with it, or empty for plain MCP.
	Version    string
	Coalescing Coalescing
}

const legacyVersion, currentVersion = "0.4", "0.5"

// SpeaksMCPL reports whether the host takes more than tools.
func (p Peer) SpeaksMCPL() bool { return p.Version != "" }

// Coalescing says for which methods a host lets one event replace another.
type Coalescing struct {
	Push        bool `json:"pushEvents"`
	Incoming    bool `json:"channelsIncoming"`
	ChannelPush bool `json:"channelScopedPush"`
}

// UnmarshalJSON also takes a plain boolean, which stands for all methods.
func (c *Coalescing) UnmarshalJSON(data []byte) error {
	var all bool
	if json.Unmarshal(data, &all) == nil {
		*c = Coalescing{all, all, all}
		return nil
	}
	type methods Coalescing
	return json.Unmarshal(data, (*methods)(c))
}

// Peer returns the host, which is zero before its handshake.
func (c *Conn) Peer() Peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.peer
}

// observe follows the handshake on its way to the SDK.
func (c *Conn) observe(request *jsonrpc.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case request.Method == "initialize" && c.peer == Peer{}:
		c.peer = readPeer(request.Params)
		c.policy.legacy = c.peer.Version == legacyVersion
	case request.Method == "notifications/initialized" && c.policy.legacy:
		next := c.policy
		next.active = true // 0.4 has no grant to wait for
		c.replacePolicy(next)
	}
}

func readPeer(params json.RawMessage) Peer {
	var hello struct {
		ClientInfo   struct{ Name string }
		Capabilities struct {
			Experimental struct {
				MCPL *struct {
					Version         string
					EventCoalescing Coalescing
				}
			}
		}
	}
	_ = json.Unmarshal(params, &hello) // the SDK answers a malformed handshake
	peer := Peer{Name: hello.ClientInfo.Name}
	if offer := hello.Capabilities.Experimental.MCPL; offer != nil {
		peer.Version, peer.Coalescing = currentVersion, offer.EventCoalescing
		var major, minor int
		_, _ = fmt.Sscanf(offer.Version, "%d.%d", &major, &minor) // no version at all is an old host's
		if major == 0 && minor < 5 {
			peer.Version = legacyVersion
		}
	}
	return peer
}

// A FeatureSet is a group of capabilities that a host grants or withholds together.
type FeatureSet struct {
	Name        string       `json:"name,omitempty"`
	Description string       `json:"description"`
	Uses        []Capability `json:"uses"`
	Ontology    *Ontology    `json:"tagOntology,omitempty"`
	// Optional capabilities are served if they are granted, and the set is in force without them.
	Optional []Capability `json:"-"`
}

// An Ontology tells a host which tags to expect, and suggests what to do on them.
type Ontology struct {
	CoreTags  []string    `json:"coreTags"`
	Treatment []Treatment `json:"suggestedTreatment"`
}

// A Treatment is a suggested wake rule.
type Treatment struct {
	TagsAny  []string `json:"tagsAny"`
	Behavior string   `json:"behavior"`
}

// A Manifest is the server's side of the handshake, under experimental.mcpl.
type Manifest struct {
	Version    string `json:"version"`
	PushEvents bool   `json:"pushEvents"`
	// Channels lists leaves, since true would also ask for streamed output.
	Channels    map[string]bool `json:"channels"`
	FeatureSets featureSets     `json:"featureSets"`
}

// Manifest returns what to tell this host.
func (c *Conn) Manifest() Manifest {
	peer, sets := c.Peer(), c.Policy().sets
	m := Manifest{
		Version: peer.Version, Channels: map[string]bool{},
		FeatureSets: featureSets{sets, strings.HasPrefix(peer.Name, "mcpl-harness")},
	}
	for _, set := range sets {
		m.PushEvents = m.PushEvents || slices.Contains(set.Uses, PushEvents)
		for _, use := range slices.Concat(set.Uses, set.Optional) {
			if leaf, ok := strings.CutPrefix(string(use), "channels."); ok {
				m.Channels[leaf] = true
			}
		}
	}
	return m
}

// featureSets is an object by name, as the specification says, except for the
// one host that throws on anything but an array.
type featureSets struct {
	sets    []FeatureSet
	asArray bool
}

func (f featureSets) MarshalJSON() ([]byte, error) {
	if f.asArray {
		return json.Marshal(f.sets)
	}
	byName := map[string]FeatureSet{}
	for _, set := range f.sets {
		name := set.Name
		set.Name = ""
		byName[name] = set
	}
	return json.Marshal(byName)
}
