package signalsim

import (
	"encoding/json"
	"fmt"
	"slices"
)

type sendResults struct {
	Results       []sendResult `json:"results"`
	Timestamp     int64        `json:"timestamp"`
	Group         string       `json:"groupId,omitempty"`
	OnlyRequested bool         `json:"onlyRequested,omitempty"`
}

type sendResult struct {
	Address struct {
		UUID     *string `json:"uuid"`
		Number   *string `json:"number"`
		Username *string `json:"username"`
	} `json:"recipientAddress"`
	Group      string     `json:"groupId,omitempty"`
	Type       ResultType `json:"type"`
	Token      string     `json:"token,omitempty"`
	RetryAfter int        `json:"retryAfterSeconds,omitempty"`
}

// deliver sends one thing to every target, records it for each chat that it reached, and answers as signal-cli does.
func (c *call) deliver(to targets, record Sent) json.RawMessage {
	record.Timestamp = c.now()
	all := sendResults{Results: []sendResult{}, Timestamp: record.Timestamp}
	for _, person := range to.people {
		direct := record
		direct.To, direct.ExpiresIn = person, person.ExpiresIn
		direct.SyncOnly = person.UUID == c.self.UUID && !c.notifiesSelf(record.Kind)
		all.Results = append(all.Results, c.reach(&direct, []Person{person}, "")...)
		if len(direct.Reached) > 0 {
			c.record(direct)
		}
	}
	for _, id := range to.groups {
		group := c.writableGroup(id, record.Kind)
		if group.EmptyResults {
			continue
		}
		shared := record
		shared.Group, shared.ExpiresIn = id, group.ExpiresIn
		results := c.reach(&shared, c.others(group.Members), id)
		all.Results = append(all.Results, results...)
		if len(shared.Reached) > 0 || len(results) == 0 {
			c.record(shared)
		}
	}
	all.requireOneSuccess()
	return encode(all)
}

func (c *call) notifiesSelf(kind Kind) bool {
	return kind != KindEdit && kind != KindDelete && c.params.flag("notifySelf")
}

func (c *call) record(record Sent) {
	record.Account = c.self.Person
	c.records = append(c.records, record)
}

func (c *call) writableGroup(id string, kind Kind) *Group {
	var prefix string
	if kind == KindTyping {
		prefix = "Failed to send to group: "
	}
	group := c.knownGroup(id, prefix)
	c.requireMember(group, prefix)
	posts := kind == KindMessage || kind == KindEdit || kind == KindTyping
	if posts && group.OnlyAdminsSend && !slices.Contains(group.Admins, c.self.UUID) {
		fail(codeUser, fmt.Sprintf("%sUser is not allowed to send message to group: %s (%s)", prefix, group.Name, id))
	}
	return group
}

func (c *call) others(uuids []string) []Person { return mapped(without(uuids, c.self.UUID), c.person) }

// reach tries each person, and notes in the record who got it.
func (c *call) reach(record *Sent, people []Person, groupID string) []sendResult {
	results := make([]sendResult, len(people))
	for i, person := range people {
		result := sendResult{Group: groupID, Type: Success}
		seen := c.seen(person)
		result.Address.UUID, result.Address.Number = orNull(seen.UUID), orNull(seen.visibleNumber())
		if person.UUID == "" {
			result.Address.Username = orNull(person.Username)
		}
		switch failure, scripted := c.takeFailure(person.UUID, c.method); {
		case scripted:
			result.Type, result.RetryAfter = failure.Type, failure.RetryAfterSeconds
		case person.Unregistered:
			result.Type = UnregisteredFailure
		case !c.online(c.self):
			result.Type = NetworkFailure
		case c.distrusts(seen.UUID):
			result.Type = IdentityFailure
		case person.UUID != c.self.UUID && c.captcha.blocks(person):
			result.Type, result.Token, result.RetryAfter = RateLimitFailure, c.captcha.Token, c.captcha.RetryAfterSeconds
		}
		if result.Type == Success {
			record.Reached = append(record.Reached, person.UUID)
			if person.Unresolved && record.Kind == KindMessage {
				c.recipientState(person.UUID).writtenTo = true
			}
		}
		results[i] = result
	}
	return results
}

// requireOneSuccess fails the call if there were recipients and none was reached.
func (s sendResults) requireOneSuccess() {
	count := map[ResultType]int{}
	for _, result := range s.Results {
		count[result.Type]++
	}
	if len(s.Results) == 0 || count[Success] > 0 {
		return
	}
	failure := &rpcError{Code: codeUser, Message: "Failed to send message", Data: encode(map[string]sendResults{"response": s})}
	switch len(s.Results) {
	case count[IdentityFailure]:
		failure.Code, failure.Message = codeUntrusted, "Failed to send message due to untrusted identities"
	case count[RateLimitFailure]:
		failure.Code, failure.Message = codeRateLimit, "Failed to send message due to rate limiting"
	}
	panic(failure)
}
