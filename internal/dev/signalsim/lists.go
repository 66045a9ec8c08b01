package signalsim

import (
	"encoding/json"
	"slices"
)

type listedAddress struct {
	Number *string `json:"number"`
	UUID   *string `json:"uuid"`
}

func address(p Person) listedAddress { return listedAddress{orNull(p.visibleNumber()), orNull(p.UUID)} }

// listedContact has no name of the owner's choosing: people in this world go by their profiles.
type listedContact struct {
	listedAddress
	Username       *string        `json:"username"`
	Name           string         `json:"name"`
	GivenName      *string        `json:"givenName"`
	FamilyName     *string        `json:"familyName"`
	NickName       *string        `json:"nickName"`
	NickGivenName  *string        `json:"nickGivenName"`
	NickFamilyName *string        `json:"nickFamilyName"`
	Note           *string        `json:"note"`
	Color          *string        `json:"color"`
	Archived       bool           `json:"isArchived"`
	Blocked        bool           `json:"isBlocked"`
	Hidden         bool           `json:"isHidden"`
	ExpiresIn      int            `json:"messageExpirationTime"`
	ProfileSharing bool           `json:"profileSharing"`
	Unregistered   bool           `json:"unregistered"`
	Profile        *listedProfile `json:"profile"`
}

type listedProfile struct {
	Updated    int64   `json:"lastUpdateTimestamp"`
	GivenName  *string `json:"givenName"`
	FamilyName *string `json:"familyName"`
	About      *string `json:"about"`
	AboutEmoji *string `json:"aboutEmoji"`
	HasAvatar  bool    `json:"hasAvatar"`
	Wallet     *string `json:"mobileCoinAddress"`
}

func (c *call) listContacts() json.RawMessage {
	people := c.recipients()
	if names := c.params.texts("recipient"); len(names) > 0 {
		people = nil
		for _, name := range names {
			if person := c.resolve(name); person.UUID != "" {
				person.NumberHidden = person.NumberHidden && name != person.Number // the lookup has resolved them
				people = including(people, c.seen(person))
			}
		}
		c.profileFetches += len(people)
	}
	all, onlyBlocked, name := c.params.flag("allRecipients"), c.params.flag("blocked"), c.params.text("name")
	contacts := []listedContact{}
	for _, p := range people {
		isContact := !p.Stranger && !p.Unresolved && p.UUID != c.self.UUID
		if (onlyBlocked && !p.Blocked) || (!isContact && !all) || (name != "" && name != p.Name) {
			continue
		}
		contact := listedContact{
			listedAddress: address(p), Name: p.SavedName, Username: orNull(p.Username), ExpiresIn: p.ExpiresIn,
			ProfileSharing: isContact, Blocked: p.Blocked, Unregistered: p.Unregistered,
		}
		if p.Name != "" || p.UUID == "" {
			contact.Profile = &listedProfile{Updated: c.clock, GivenName: orNull(p.Name)}
		}
		contacts = append(contacts, contact)
	}
	return encode(contacts)
}

type listedGroup struct {
	ID          string          `json:"id"`
	Name        *string         `json:"name"`
	Description *string         `json:"description"`
	IsMember    bool            `json:"isMember"`
	Blocked     bool            `json:"isBlocked"`
	ExpiresIn   int             `json:"messageExpirationTime"`
	Members     []listedMember  `json:"members"`
	Pending     []listedAddress `json:"pendingMembers"`
	Requesting  []listedAddress `json:"requestingMembers"`
	Admins      []listedAddress `json:"admins"`
	Banned      []listedAddress `json:"banned"`
	WhoAdds     string          `json:"permissionAddMember"`
	WhoEdits    string          `json:"permissionEditDetails"`
	WhoSends    string          `json:"permissionSendMessage"`
	InviteLink  *string         `json:"groupInviteLink"`
}

type listedMember struct {
	listedAddress
	IsAdmin bool `json:"isAdmin"`
}

func (c *call) listGroups() json.RawMessage {
	wanted := c.params.texts("groupId")
	for _, id := range wanted {
		checkGroupID(id)
	}
	groups := []listedGroup{}
	for _, g := range c.groups {
		if g.Unknown || (len(wanted) > 0 && !slices.Contains(wanted, g.ID)) {
			continue
		}
		member := func(uuid string) listedMember {
			return listedMember{c.addressOf(uuid), slices.Contains(g.Admins, uuid)}
		}
		groups = append(groups, listedGroup{
			ID: g.ID, Name: orNull(g.Name), Description: &g.Description, ExpiresIn: g.ExpiresIn,
			IsMember: slices.Contains(g.Members, c.self.UUID), Members: mapped(g.Members, member),
			Admins: mapped(g.Admins, c.addressOf), Pending: mapped(g.Pending, c.invitee),
			Requesting: mapped(g.Requesting, c.addressOf), Banned: mapped(g.Banned, c.addressOf),
			WhoAdds: permission(g.OnlyAdminsAdd), WhoEdits: permission(g.OnlyAdminsEdit), WhoSends: permission(g.OnlyAdminsSend),
			InviteLink: orNull(g.InviteLink),
		})
	}
	return encode(groups)
}

func (c *call) addressOf(uuid string) listedAddress { return address(c.seenByUUID(c.person(uuid))) }

// invitee is the address of a pending member. One who was invited by an untied number has no UUID.
func (c *call) invitee(uuid string) listedAddress {
	if p := c.person(uuid); c.unresolved(p) && c.recipientState(uuid).invitedByNumber {
		return address(seenByNumber(p))
	}
	return c.addressOf(uuid)
}

func permission(onlyAdmins bool) string {
	if onlyAdmins {
		return "ONLY_ADMINS"
	}
	return "EVERY_MEMBER"
}

type userStatus struct {
	Recipient  string  `json:"recipient"`
	Number     string  `json:"number,omitempty"`
	Username   string  `json:"username,omitempty"`
	UUID       *string `json:"uuid"`
	Registered bool    `json:"isRegistered"`
}

func (c *call) getUserStatus() json.RawMessage {
	statuses := []userStatus{}
	add := func(status userStatus, uuid string, found bool) {
		if found {
			status.UUID, status.Registered = &uuid, true
		}
		statuses = append(statuses, status)
	}
	numbers := c.params.texts("recipient")
	if len(numbers) > 0 {
		switch c.lookUp() {
		case LookupsUnreachable:
			fail(codeIO, "Unable to check if users are registered: "+connectionFailure+" (PushNetworkException)")
		case LookupsRateLimited:
			fail(codeRateLimit, "Rate limit reached")
		case LookupsWork:
		}
	}
	for _, number := range numbers {
		person := c.ownerOf(number)
		found, uuid := c.discover(person), person.UUID
		if c.unresolved(person) {
			uuid = person.PNI()
		}
		add(userStatus{Recipient: number, Number: person.Number}, uuid, found)
	}
	for _, username := range c.params.texts("username") {
		person := c.resolveUsername(username)
		add(userStatus{Recipient: username, Username: username}, person.UUID, !person.Unregistered)
	}
	return encode(statuses)
}
