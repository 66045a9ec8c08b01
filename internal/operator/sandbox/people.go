package sandbox

import (
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/dev/signalsim"
)

// agent is the account that a host speaks for.
func agent() signalsim.Person {
	account := signalsim.Account
	account.Name = "Agent"
	return account
}

func isAgent(person signalsim.Person) bool { return person.UUID == signalsim.Account.UUID }

// heardPeople are the people who are heard.
func heardPeople() []signalsim.Person {
	return []signalsim.Person{signalsim.SenderA, signalsim.SenderB, signalsim.SenderC}
}

func owner() signalsim.Person { return signalsim.SenderA }

// stranger is on no list, and in no group.
func stranger() signalsim.Person {
	return signalsim.Person{UUID: "dddddddd-dddd-4ddd-8ddd-dddddddddddd", Number: "+12025550104", Name: "Stranger"}
}

// phones are the people whom the page plays.
func phones() []signalsim.Person { return append(heardPeople(), stranger()) }

// simOptions are the accounts, people and groups that both daemons start with.
func simOptions() signalsim.Options {
	choir, bookClub := signalsim.GroupOne, signalsim.GroupTwo
	choir.Name, bookClub.Name = "Choir", "Book Club"
	return signalsim.Options{Accounts: []signalsim.Person{agent()}, People: phones(), Groups: []signalsim.Group{choir, bookClub}}
}

// A chat is a conversation that the agent is in.
type chat struct {
	ID    channels.ID `json:"id"`
	Name  string      `json:"name"`
	Group bool        `json:"group"`
	// Writers are the UUIDs of the phones that can write there. The account's own comes last.
	Writers []string `json:"writers"`
}

// chats lists them as they are now, since the agent can make, change and leave groups.
func (s *Sandbox) chats() []chat {
	var chats []chat
	for _, person := range phones() {
		chats = append(chats, chat{ID: chatID("", person), Name: person.Name, Writers: []string{person.UUID, agent().UUID}})
	}
	for _, group := range s.daemon.Groups() {
		c := chat{ID: chatID(group.ID, signalsim.Person{}), Name: group.Name, Group: true, Writers: []string{}}
		for _, person := range everybody() {
			if slices.Contains(group.Members, person.UUID) && slices.Contains(group.Members, agent().UUID) {
				c.Writers = append(c.Writers, person.UUID)
			}
		}
		chats = append(chats, c)
	}
	return append(chats, chat{ID: chatID("", agent()), Name: "Note to Self", Writers: []string{agent().UUID}})
}

// chatID names a group or, without one, the direct chat with peer.
func chatID(group string, peer signalsim.Person) channels.ID {
	if id, err := channels.ParseGroup(group); err == nil {
		return id
	}
	return channels.Direct(channels.UUID(peer.UUID))
}

func chatOf(m signalsim.Message) channels.ID {
	if isAgent(m.From) {
		return chatID(m.Group, m.To)
	}
	return chatID(m.Group, m.From)
}

// everybody is the agent and the phones.
func everybody() []signalsim.Person { return append(phones(), agent()) }

func person(uuid string) signalsim.Person {
	for _, p := range everybody() {
		if p.UUID == uuid {
			return p
		}
	}
	return signalsim.Person{UUID: uuid}
}
