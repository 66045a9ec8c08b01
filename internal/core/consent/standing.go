package consent

import (
	"slices"
	"strings"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/store"
)

// Approves implements [core.Supervisor].
func (s *Service) Approves(chat channels.ID) bool {
	approved, _ := store.Read(s.log(), func(tx store.RecordTx) bool { return standingApprovals.Has(tx, string(chat)) }) // in doubt, no
	return approved
}

// moveStandingApproval moves a standing approval from a number to the chat that it turned out to be.
func moveStandingApproval(tx store.RecordTx, address, chat channels.ID) {
	if r, found := standingApprovals.Get(tx, string(address)); found && chat != "" && chat != address {
		standingApprovals.Delete(tx, r.Key)
		r.Key, r.Channel = string(chat), chat
		standingApprovals.Put(tx, r)
	}
}

func listStandingApprovals(tx store.RecordTx) string {
	lines := []string{`These chats need no approval. "revoke" and a name, number or id undoes that.`}
	for _, r := range standingApprovals.All(tx) {
		lines = append(lines, r.Value)
	}
	if len(lines) == 1 {
		return "There are no standing approvals."
	}
	return strings.Join(lines, "\n")
}

// revoke ends every standing approval that a name fits, since that errs on the safe side.
func revoke(tx store.RecordTx, name string) string {
	var ended []string
	for _, r := range standingApprovalsNamed(tx, name) {
		standingApprovals.Delete(tx, r.Key)
		ended = append(ended, r.Value)
	}
	if ended == nil {
		return `No standing approval fits that, and the agent has not seen it. "approvals" lists them.`
	}
	return "From now on, these need approval again:\n" + strings.Join(ended, "\n")
}

func standingApprovalsNamed(tx store.RecordTx, name string) []store.Record[string] {
	return slices.DeleteFunc(standingApprovals.All(tx), func(r store.Record[string]) bool { return !matchesApproval(r, name) })
}

// matchesApproval reports whether what an owner typed is a chat's id, number, name or whole label.
func matchesApproval(approval store.Record[string], typed string) bool {
	typed = strings.Trim(typed, `."“”`)
	if chat, err := channels.ParseChat(typed); err == nil {
		return chat == approval.Channel
	}
	name, ids, _ := strings.Cut(approval.Value, " [")
	if number, err := contacts.ParseNumber(typed); err == nil {
		return number == approval.Key || number == name || strings.HasPrefix(ids, number+" ")
	}
	key := channels.NameKey(typed)
	return key != "" && slices.Contains([]string{
		channels.NameKey(approval.Value), channels.NameKey(name), channels.NameKey(strings.TrimPrefix(name, "the group ")),
	}, key)
}
