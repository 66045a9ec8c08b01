package outbound

import (
	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/logging"
)

// A Role says with whose authority a sender acts.
type Role int

// The roles. A host only ever gets [Assistant].
const (
	// Assistant is bound by the send policy.
	Assistant Role = iota
	// Approved carries out what an owner has approved.
	Approved
	// System is the bridge itself. Its text is sent unchanged, under no
	// policy or limit, and is kept out of the history.
	System
)

// SenderOptions say who a [Sender] is.
type SenderOptions struct {
	// Name marks the sender's actions as its own.
	Name  string
	Role  Role
	Scope access.Scope
	// StillNeeded, if set, is asked once a chat's earlier sends are done. If it says no, nothing is sent.
	StillNeeded func() bool
	// Done, if set, is told of each action that did not fail.
	Done func(channels.ID, Action)
}

// A Sender acts on Signal for one agent. It is safe for concurrent use, and needs no closing.
type Sender struct {
	service *Service
	options SenderOptions
	logger  *logging.Logger
}

// Sender returns a sender.
func (s *Service) Sender(options SenderOptions) *Sender { return &Sender{s, options, s.logger} }

// Name returns the name that the sender goes by.
func (s *Sender) Name() string { return s.options.Name }

// Role returns with whose authority the sender acts.
func (s *Sender) Role() Role { return s.options.Role }

// Scope returns what limits the sender.
func (s *Sender) Scope() access.Scope { return s.options.Scope }

// MayKnowOf reports whether the sender may see what a sender of some name sends to an address.
func (s *Sender) MayKnowOf(address channels.ID, name string) bool {
	return s.currentView().MayKnowOf(address, name == s.Name())
}

func (s *Sender) currentView() access.View { return s.service.rules.View(s.options.Scope) }
