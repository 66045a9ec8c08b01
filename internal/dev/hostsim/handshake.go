package hostsim

import (
	"context"
	"encoding/json"
	"fmt"
)

// A Server is what a server says of itself in answer to initialize.
type Server struct {
	ProtocolVersion string         `json:"protocolVersion"`
	Info            Implementation `json:"serverInfo"`
	Instructions    string         `json:"instructions"`
	Capabilities    struct {
		Tools        json.RawMessage `json:"tools"`
		Experimental struct {
			MCPL             *Manifest       `json:"mcpl"`
			ClaudeChannel    json.RawMessage `json:"claude/channel"`
			ClaudePermission json.RawMessage `json:"claude/channel/permission"`
		} `json:"experimental"`
	} `json:"capabilities"`
}

// An Implementation names a host or a server.
type Implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// A Manifest is a server's MCPL capabilities.
type Manifest struct {
	Version     string          `json:"version"`
	PushEvents  bool            `json:"pushEvents"`
	Channels    json.RawMessage `json:"channels"`
	FeatureSets json.RawMessage `json:"featureSets"`
}

// A FeatureSet is a part of a server that a host enables as a whole.
type FeatureSet struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Uses        []string `json:"uses"`
	Ontology    Ontology `json:"tagOntology"`
}

// An Ontology lists the tags that a feature set sends, and suggests wake rules.
type Ontology struct {
	CoreTags  []string    `json:"coreTags"`
	Treatment []Treatment `json:"suggestedTreatment"`
}

// A Treatment is a suggested wake rule.
type Treatment struct {
	TagsAny  []string `json:"tagsAny"`
	Behavior string   `json:"behavior"`
}

type initializeParams struct {
	ProtocolVersion string         `json:"protocolVersion"`
	ClientInfo      Implementation `json:"clientInfo"`
	Capabilities    struct {
		Experimental struct {
			MCPL hostManifest `json:"mcpl"`
		} `json:"experimental,omitzero"`
	} `json:"capabilities"`
}

type hostManifest struct {
	Version         string          `json:"version"`
	EventCoalescing json.RawMessage `json:"eventCoalescing,omitempty"`
}

const eventCoalescing = `{"pushEvents":true,"channelsIncoming":true,"deferred":true,"channelScopedPush":true,"retryWindowMs":3600000}`

// Handshake does all that the profile's host does on connecting: it
// initializes, makes its grant and lists the tools.
func (h *Host) Handshake(ctx context.Context) error {
	if _, err := h.Initialize(ctx); err != nil {
		return err
	}
	if h.profile.grants() {
		receipt, err := h.Grant(ctx, h.GrantOf(h.profile.Capabilities))
		if err != nil {
			return err
		}
		if !receipt.Accepted {
			return fmt.Errorf("the server refused the grant: %s", receipt.Reason)
		}
	}
	_, err := h.ListTools(ctx)
	return err
}

// Initialize is the first step of [Host.Handshake]: initialize and
// notifications/initialized.
func (h *Host) Initialize(ctx context.Context) (Server, error) {
	params := initializeParams{
		ProtocolVersion: h.profile.ProtocolVersion,
		ClientInfo:      Implementation{Name: h.profile.ClientName, Version: "1.0.0"},
	}
	params.Capabilities.Experimental.MCPL.Version = h.profile.MCPL
	if h.profile.Coalesces {
		params.Capabilities.Experimental.MCPL.EventCoalescing = json.RawMessage(eventCoalescing)
	}
	server, err := resultOf[Server](ctx, h.Begin("initialize", params))
	if err != nil {
		return server, err
	}
	sets, err := h.profile.readManifest(server)
	if err != nil {
		return server, fmt.Errorf("initialize: %w", err)
	}
	h.update(func() { h.session.sets, h.session.initialized = sets, true })
	return server, h.Notify("notifications/initialized", nil)
}

// FeatureSets returns the sets that the server declared, by name.
func (h *Host) FeatureSets() map[string]FeatureSet { return get(h, &h.session.sets) }

// readManifest returns the server's feature sets, if this host can work with it.
func (p Profile) readManifest(server Server) (map[string]FeatureSet, error) {
	manifest := server.Capabilities.Experimental.MCPL
	switch {
	case p.MCPL == "":
		return nil, nil
	case server.ProtocolVersion != p.ProtocolVersion:
		return nil, fmt.Errorf("the server answered with protocol %q, not %q", server.ProtocolVersion, p.ProtocolVersion)
	case manifest == nil:
		return nil, fmt.Errorf("%s does not speak MCPL", server.Info.Name)
	}

	sets := map[string]FeatureSet{}
	if !p.wantsSetsAsArray {
		if err := json.Unmarshal(manifest.FeatureSets, &sets); err != nil {
			return nil, fmt.Errorf("featureSets must be an object: %w", err)
		}
		return sets, nil
	}
	var list []FeatureSet
	if err := json.Unmarshal(manifest.FeatureSets, &list); err != nil {
		return nil, fmt.Errorf("featureSets must be an array: %w", err)
	}
	for _, set := range list {
		sets[set.Name] = set
	}
	return sets, nil
}
