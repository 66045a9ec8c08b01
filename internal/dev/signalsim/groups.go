package signalsim

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

const inviteLinkPrefix = "https://signal.group/#"

func (c *call) updateGroup() json.RawMessage {
	if !c.params.has("groupId") {
		return c.createGroup()
	}
	group := c.knownGroup(c.params.text("groupId"), "")
	next := group.clone()
	if slices.Contains(next.Pending, c.self.UUID) {
		next.admit(c.self.UUID)
	}
	c.requireMember(&next, "")
	accepted := next.clone()
	c.applyChanges(&next)
	if !slices.Contains(group.Admins, c.self.UUID) && needsAdmin(accepted, next) {
		fail(codeInternal, "Failed to update group: [403] Authorization failed! (AuthorizationFailedException) (UnexpectedErrorException)")
	}
	if reflect.DeepEqual(*group, next) {
		return json.RawMessage("{}")
	}
	return encode(c.commit(KindUpdateGroup, group, next))
}

// needsAdmin reports whether a change goes beyond what the group allows every member.
func needsAdmin(before, after Group) bool {
	if !before.OnlyAdminsEdit {
		before.Name, before.Description, before.ExpiresIn = after.Name, after.Description, after.ExpiresIn
	}
	if !before.OnlyAdminsAdd && len(without(before.Members, after.Members...)) == 0 {
		before.Members, before.Pending = after.Members, after.Pending
	}
	return !reflect.DeepEqual(before, after)
}

func (c *call) createGroup() json.RawMessage {
	id := make([]byte, 32)
	_, _ = rand.Read(id)
	group := &Group{ID: base64.StdEncoding.EncodeToString(id), Members: []string{c.self.UUID}, Admins: []string{c.self.UUID}}
	next := group.clone()
	c.applyChanges(&next)
	c.addGroup(group)
	results := c.commit(KindCreateGroup, group, next)
	results.Group = group.ID
	return encode(results)
}

func (c *call) applyChanges(group *Group) {
	p := c.params
	if p.has("name") {
		group.Name = p.text("name")
	}
	if p.has("description") {
		group.Description = p.text("description")
	}
	if p.has("expiration") {
		group.ExpiresIn = scalar[int](p, "expiration")
	}
	for _, uuid := range c.uuids("member") {
		c.addMember(group, c.person(uuid))
	}
	banned := c.uuids("ban")
	for _, uuid := range append(c.uuids("removeMember"), banned...) {
		group.removeMember(uuid)
	}
	group.Banned = without(including(group.Banned, banned...), c.uuids("unban")...)
	group.Admins = without(including(group.Admins, c.uuids("admin")...), c.uuids("removeAdmin")...)
	c.applyPermission("setPermissionAddMember", &group.OnlyAdminsAdd)
	c.applyPermission("setPermissionEditDetails", &group.OnlyAdminsEdit)
	c.applyPermission("setPermissionSendMessages", &group.OnlyAdminsSend)
	c.applyLink(group)
}

// addMember can only invite somebody whose profile key the account lacks.
func (c *call) addMember(group *Group, person Person) {
	byUntiedNumber := c.seen(person).UUID == ""
	if slices.Contains(group.Members, person.UUID) || slices.Contains(group.Requesting, person.UUID) ||
		(c.hasProfileKey(person) && !byUntiedNumber) {
		group.admit(person.UUID)
		return
	}
	group.Pending = including(group.Pending, person.UUID)
	c.recipientState(person.UUID).invitedByNumber = byUntiedNumber
}

func (c *call) applyPermission(name string, onlyAdmins *bool) {
	switch value := c.params.text(name); value {
	case "":
	case "onlyAdmins", "only-admins":
		*onlyAdmins = true
	case "everyMember", "every-member":
		*onlyAdmins = false
	default:
		fail(codeUser, "Invalid group permission: "+value)
	}
}

func (c *call) applyLink(group *Group) {
	enabled := group.InviteLink != ""
	switch state := c.params.text("link"); state {
	case "":
	case "enabled", "enabledWithApproval", "enabled-with-approval":
		enabled, group.NeedsApproval = true, state != "enabled"
	case "disabled":
		enabled, group.InviteLink = false, ""
	default:
		fail(codeUser, "Invalid group link state: "+state)
	}
	if enabled && (group.InviteLink == "" || c.params.flag("resetLink")) {
		group.InviteLink = inviteLinkPrefix + rand.Text()
	}
}

func (c *call) uuids(name string) []string {
	return mapped(c.params.texts(name), func(text string) string { return c.resolveRegistered(text).UUID })
}

func (c *call) joinGroup() json.RawMessage {
	c.params.require("uri")
	uri := c.params.text("uri")
	if !strings.HasPrefix(uri, inviteLinkPrefix) {
		fail(codeUser, "Link is not a signal group invitation link")
	}
	i := slices.IndexFunc(c.groups, func(g *Group) bool { return g.InviteLink == uri && !slices.Contains(g.Banned, c.self.UUID) })
	if i < 0 {
		fail(codeUser, "Group link is not valid: Group link inactive")
	}
	next := c.groups[i].clone()
	next.Unknown = false
	onlyRequested := next.NeedsApproval && !slices.Contains(next.Members, c.self.UUID)
	if onlyRequested {
		next.Requesting = including(next.Requesting, c.self.UUID)
	} else {
		next.admit(c.self.UUID)
	}
	results := c.commit(KindJoinGroup, c.groups[i], next)
	results.Group, results.OnlyRequested = next.ID, onlyRequested
	return encode(results)
}

func (c *call) quitGroup() json.RawMessage {
	c.params.require("groupId")
	group := c.knownGroup(c.params.text("groupId"), "Failed to send to group: ")
	next := group.clone()
	next.removeMember(c.self.UUID)
	next.Admins = including(next.Admins, c.uuids("admin")...)
	next.Unknown = c.params.flag("delete")
	if !slices.Contains(group.Members, c.self.UUID) && !slices.Contains(group.Pending, c.self.UUID) {
		group.Unknown = next.Unknown
		return json.RawMessage("{}")
	}
	if slices.Contains(group.Admins, c.self.UUID) && len(next.Admins) == 0 && len(next.Members) > 0 {
		fail(codeUser, "You need to specify a new admin with --admin: User is last admin in group: "+group.Name+" ("+group.ID+")")
	}
	return encode(c.commit(KindQuitGroup, group, next))
}

// commit makes a change, and tells everybody who was or is a member. It stands whoever could be told.
func (c *call) commit(kind Kind, group *Group, next Group) sendResults {
	record := Sent{
		Kind: kind, Timestamp: c.now(), Group: next.ID, GroupName: next.Name, ExpiresIn: next.ExpiresIn,
		Added: without(next.Members, group.Members...), Removed: without(group.Members, next.Members...),
		Invited: without(next.Pending, group.Pending...),
	}
	told := c.others(slices.Concat(next.Members, record.Removed, record.Invited))
	if slices.Contains(next.Requesting, c.self.UUID) {
		told = nil
	}
	var groupID string
	if kind == KindJoinGroup {
		groupID = next.ID
	}
	results := sendResults{Results: c.reach(&record, told, groupID), Timestamp: record.Timestamp}
	next.Revision++
	*group = next
	c.record(record)
	return results
}

func (g *Group) admit(uuid string) {
	g.Members, g.Pending, g.Requesting = including(g.Members, uuid), without(g.Pending, uuid), without(g.Requesting, uuid)
}

func (g *Group) removeMember(uuid string) {
	for _, list := range []*[]string{&g.Members, &g.Admins, &g.Pending, &g.Requesting} {
		*list = without(*list, uuid)
	}
}
