package signalcli

import (
	"context"

	"signal-mcpl/channels"
)

// A GroupChange is a change to a group. People are named as in [Target].
// None at all accepts an invitation.
type GroupChange struct {
	Name   string   `json:"name,omitempty"`
	Add    []string `json:"member,omitempty"`
	Remove []string `json:"removeMember,omitempty"`
}

// UpdateGroup changes a group or, given no id, creates one. For all calls on
// groups, the change stands whatever the results say of who could be told, and
// the timestamp is zero if there was nothing to change.
func (c *Client) UpdateGroup(ctx context.Context, group channels.ID, change GroupChange) (Sent, error) {
	return send(ctx, c, "updateGroup", struct {
		onAccount
		Group string `json:"groupId,omitempty"`
		GroupChange
	}{c.on(), group.Group(), change})
}

// JoinGroup joins a group by its link, or asks to.
func (c *Client) JoinGroup(ctx context.Context, link string) (Sent, error) {
	return send(ctx, c, "joinGroup", struct {
		onAccount
		URI string `json:"uri"`
	}{c.on(), link})
}

// QuitGroup leaves a group. Its last admin has to name successors.
func (c *Client) QuitGroup(ctx context.Context, group channels.ID, successors []string) (Sent, error) {
	return send(ctx, c, "quitGroup", struct {
		onAccount
		Group  string   `json:"groupId"`
		Admins []string `json:"admin,omitempty"`
	}{c.on(), group.Group(), successors})
}
