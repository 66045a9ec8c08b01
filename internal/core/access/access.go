// Package access is the one place that answers who is heard (heard.go), what
// wakes the agent (wake.go), what an agent may read (read.go), and whom it may
// write to (write.go). No other part judges by the settings, the stored modes
// (modes.go) or a token's scope.
//
// It builds on two released sets of rules: what the lists say of a person, in
// [contacts.Directory], and what addresses the account, in [channels.Reader].
//
// Processes with other settings may share the log, so a message is judged on the
// way in, and again on every read.
package access

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/account"
)

// Rules are one process's access settings. They are safe for concurrent use.
type Rules struct {
	accounts  *account.Manager
	policy    contacts.Policy
	wakeWords []string
	approved  func(channels.ID) bool
}

// NewRules returns the rules of a policy. Wake words address the account in a group, like a mention.
func NewRules(accounts *account.Manager, policy contacts.Policy, wakeWords []string) *Rules {
	return &Rules{accounts: accounts, policy: policy, wakeWords: wakeWords}
}

// SetApprovals lets owners approve sends, and gives the test for a chat that they
// have approved for good. Call it before anything else uses the rules.
func (r *Rules) SetApprovals(approved func(channels.ID) bool) { r.approved = approved }

// A Scope limits an agent. The zero Scope doesn't.
type Scope struct {
	Chats channels.Patterns
	// ReadOnly lets nothing out to Signal: no typing, and no read receipts.
	ReadOnly bool
}

// Limited reports whether the scope takes anything away.
func (s Scope) Limited() bool { return s.ReadOnly || len(s.Chats) > 0 }

// MaySend reports whether anything may go out to Signal for the agent.
func (s Scope) MaySend() bool { return !s.ReadOnly }

// MaySeeTotals reports whether the agent may see counts that cover all chats.
func (s Scope) MaySeeTotals() bool { return len(s.Chats) == 0 }

// MaySeeOthers reports whether the agent may learn who else is connected.
func (s Scope) MaySeeOthers() bool { return !s.Limited() }

// A View is an account as the rules and a scope let it be seen. Take one for each operation.
type View struct {
	*account.Account
	rules *Rules
	scope Scope
}

// View returns the view of the current account.
func (r *Rules) View(scope Scope) View { return View{r.accounts.Current(), r, scope} }

// ScopeOfChat limits an agent that `run` starts for a chat. Only an owner's reaches the others.
func (v View) ScopeOfChat(chat channels.ID) Scope {
	if v.IsOwnersChat(chat) {
		return Scope{}
	}
	return Scope{Chats: channels.Patterns{channels.Pattern(chat)}}
}

// Fingerprint is the same for agents that hear the same. Consumers' queues store it.
func (r *Rules) Fingerprint(scope Scope) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.policy, scope.Chats)))
}

// IntakeFingerprint is the same for processes that keep the same of what
// arrives, in whatever order their settings list it.
func (r *Rules) IntakeFingerprint() string {
	p := r.policy
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, sorted(p.Users), sorted(p.Owners),
		sorted(p.OpenGroups), sorted(p.OnlyGroups), sorted(p.WatchGroups), sorted(p.ActiveGroups), p.SharedAccount)))
}

func sorted[T any](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
