package signalsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// resolve reads a recipient string. Somebody who can't be found is Unregistered.
func (c *call) resolve(text string) Person {
	if isUUID(text) {
		return c.person(strings.ToLower(text))
	}
	if strings.HasPrefix(text, "PNI:") {
		return Person{UUID: text, Unregistered: true} // nobody in this world has shared one
	}
	if username, ok := strings.CutPrefix(text, "u:"); ok {
		return c.resolveUsername(username)
	}
	return c.resolveNumber(text)
}

func (c *call) resolveUsername(username string) Person {
	return c.findPerson(Person{Username: username, Unregistered: true}, func(p *Person) bool {
		return p.Username != "" && (strings.EqualFold(p.Username, username) || p.UsernameLink == username)
	})
}

// ownerOf makes a phone number of anything that holds a digit, assuming the country of the ready-made cast, and returns
// who really has it.
func (c *call) ownerOf(text string) Person {
	number := strings.Map(func(r rune) rune {
		if r == '+' || (r >= '0' && r <= '9') {
			return r
		}
		return -1
	}, text)
	switch {
	case number == "" || strings.Contains(text, "@"):
		fail(codeUser, fmt.Sprintf("Invalid phone number '%s': No valid characters found.", text))
	case number[0] == '+':
	case len(number) == 11 && number[0] == '1':
		number = "+" + number
	default:
		number = "+1" + number
	}
	return c.findPerson(Person{Number: number, Unregistered: true}, func(p *Person) bool { return p.Number == number })
}

// resolveRegistered reads an author, a mention or a member. A UUID is taken on trust; the rest need a lookup.
func (c *call) resolveRegistered(text string) Person {
	person := c.resolve(text)
	if person.Unregistered && !isUUID(text) {
		fail(codeUser, "The user "+cmp.Or(person.Number, person.Username, person.UUID)+" is not registered.")
	}
	return person
}

func isUUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

func checkGroupID(id string) string {
	if bytes, err := decodeBase64(id); err != nil || (len(bytes) != 16 && len(bytes) != 32) {
		fail(codeUser, "Invalid group id: Failed to decode groupId (must be base64) \""+id+"\"")
	}
	return id
}

// knownGroup returns a group that the daemon has heard of.
func (c *call) knownGroup(id, errorPrefix string) *Group {
	group := c.byID[checkGroupID(id)]
	if group == nil || group.Unknown {
		fail(codeUser, errorPrefix+"Group not found: "+id)
	}
	return group
}

func (c *call) requireMember(group *Group, errorPrefix string) {
	if !slices.Contains(group.Members, c.self.UUID) {
		fail(codeUser, fmt.Sprintf("%sUser is not a member in group: %s (%s)", errorPrefix, group.Name, group.ID))
	}
}

// targets are the chats that one call goes to.
type targets struct {
	people []Person
	groups []string
}

func (c *call) targets() targets {
	var to targets
	if c.method != "sendTyping" {
		if c.params.flag("noteToSelf") {
			to.people = append(to.people, c.person(c.self.UUID))
		}
		for _, username := range c.params.texts("username") {
			to.people = including(to.people, c.resolveUsername(username))
		}
	}
	for _, recipient := range c.params.texts("recipient") {
		to.people = including(to.people, c.resolve(recipient))
	}
	for _, id := range c.params.texts("groupId") {
		to.groups = including(to.groups, checkGroupID(id))
	}
	if len(to.people)+len(to.groups) == 0 {
		fail(codeUser, "No recipients given")
	}
	return to
}

func including[T comparable](set []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}

func without[T comparable](set []T, items ...T) []T {
	return slices.DeleteFunc(slices.Clone(set), func(item T) bool { return slices.Contains(items, item) })
}

// mapped never returns nil, which would be null on the wire.
func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
