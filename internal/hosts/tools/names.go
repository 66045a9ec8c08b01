package tools

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/hosts/mcpl"
)

const (
	// maxAddressBytes is over the length of any id, link or name.
	maxAddressBytes = 300
	maxAddresses    = 100
	maxCandidates   = 5
)

// A resolution tells the model whom a name was taken for.
type resolution struct {
	Given string      `json:"given"`
	Name  string      `json:"name"`
	Chat  channels.ID `json:"channelId"`
}

// A resolver turns the names in one call's arguments into ids.
type resolver struct {
	view access.View
	// sending is set if something goes out to whoever is named.
	sending  bool
	chats    []access.NamedChat // listed at the first name
	resolved []resolution
}

// read decodes a call's arguments, and resolves the names in them.
func (r *resolver) read(ctx context.Context, call *request, all []argument) error {
	size := len(call.Params.Arguments)
	mcpl.FreeCopies(size)
	err := decode(jsonValue(call.Params.Arguments), all)
	call.Params.Arguments = nil
	mcpl.FreeCopies(size)
	if err == nil {
		err = r.resolveAll(ctx, all)
	}
	if err != nil && r.sending {
		return fmt.Errorf("Nothing was sent: %w", err) //nolint:staticcheck // as every refused send begins
	}
	return err
}

// resolveAll replaces the names in every argument that asks for a chat or a person,
// but for recipients, each of which fails by itself.
func (r *resolver) resolveAll(ctx context.Context, all []argument) error {
	for _, a := range all {
		resolve := map[string]func(context.Context, string) (string, error){
			"channelId": r.chat, "channels": r.chat, "recipient": r.chat, "members": r.chat, "sender": r.sender, "targetAuthor": r.author,
		}[a.name]
		if resolve == nil {
			continue
		}
		values := []reflect.Value{a.value}
		if a.value.Kind() == reflect.Slice {
			if values = nil; a.value.Len() > maxAddresses {
				return fmt.Errorf("%s takes at most %d", a.name, maxAddresses)
			}
			for _, item := range a.value.Seq2() {
				values = append(values, item)
			}
		}
		for _, value := range values {
			address, err := resolve(ctx, value.String())
			if err != nil {
				return fmt.Errorf("%s: %w", a.name, err)
			}
			value.SetString(address)
		}
	}
	return nil
}

// isName reports whether a text is meant as a name, rather than as an id, a number, a
// username or a pattern, well-formed or not.
func isName(text string) bool {
	lower := strings.ToLower(strings.TrimSpace(text))
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(lower, prefix) }
	isSpelt := func(r rune) bool { return unicode.In(r, unicode.L, unicode.So) }
	return strings.ContainsFunc(lower, isSpelt) && !strings.HasSuffix(lower, "*") && !outbound.IsRecipient(text) &&
		!slices.ContainsFunc([]string{"signal:", "group:", "u:", "+", "https:"}, hasPrefix)
}

func checkLength(text string) error {
	if len(text) > maxAddressBytes {
		return fmt.Errorf("%q is too long; give a channel id or a name", excerptOf(text))
	}
	return nil
}

// chat returns the id of the one admitted chat that a name fits. Whatever is no name is
// left for the tool to judge.
func (r *resolver) chat(ctx context.Context, text string) (string, error) {
	if err := checkLength(text); err != nil {
		return "", err
	}
	if !isName(text) {
		return r.address(text)
	}
	if r.chats == nil {
		r.chats = r.view.NamedChats(ctx)
	}
	found := access.MatchName(r.chats, text)
	switch {
	case len(found) == 0:
		// A list of recipients repeats this up to 50 times in one result.
		return "", fmt.Errorf("%q is not a recipient or the name of a chat that is open to you: give a channel id "+
			"(signal:dm:… or signal:group:…), a UUID, a number (+12025550111) or u:name.123", excerptOf(text))
	case len(found) > 1:
		return "", ambiguous(text, found)
	case r.sending && !found[0].MaySendByName:
		return "", fmt.Errorf("%q fits %s, but that is neither a saved contact nor listed by the operator, and anybody can take "+
			"any name; if you are sure of them, give that id", excerptOf(text), describe(found[0]))
	}
	return r.take(text, found[0]), nil
}

// address spells a chat's id in full. A number to send to is looked up by the send.
func (r *resolver) address(text string) (string, error) {
	if chat, err := channels.ParseChat(text); err == nil {
		return string(chat), nil
	}
	person, err := contacts.ParsePerson(text)
	if err != nil || r.sending {
		return text, nil //nolint:nilerr // the tool says what it takes
	}
	r.view.Sync()
	if person = r.view.Dir.Complete(person); person.UUID == "" || !r.view.MayOpen(channels.Direct(person.UUID)) {
		return "", access.ErrUnknownChat
	}
	return string(channels.Direct(person.UUID)), nil
}

// sender is author, except that a whole name stands for all who have it.
func (r *resolver) sender(ctx context.Context, text string) (string, error) {
	if err := checkLength(text); err != nil || !isName(text) {
		return text, err
	}
	found := access.MatchName(r.view.NamedSpeakers(), text)
	if len(found) == 0 || (len(found) > 1 && len(r.view.PeopleNamed(text)) > 1) {
		for _, person := range found[:min(len(found), maxCandidates)] {
			r.take(text, person)
		}
		return text, nil
	}
	return r.author(ctx, text)
}

// author returns the UUID of the one person with a name who has written in an admitted chat.
func (r *resolver) author(_ context.Context, text string) (string, error) {
	if err := checkLength(text); err != nil || !isName(text) {
		return text, err
	}
	if key := channels.NameKey(text); (key == "me" || key == "you") && r.view.Dir.Self().UUID != "" {
		return string(r.view.Dir.Self().UUID), nil
	}
	switch found := access.MatchName(r.view.NamedSpeakers(), text); len(found) {
	case 0:
		return text, nil
	case 1:
		return r.take(text, found[0]), nil
	default:
		return "", ambiguous(text, found)
	}
}

func (r *resolver) take(text string, chat access.NamedChat) string {
	r.resolved = append(r.resolved, resolution{excerptOf(text), chat.Name, chat.ID})
	return string(chat.ID)
}

func describe(chat access.NamedChat) string { return fmt.Sprintf("%q (%s)", chat.Name, chat.ID) }

func ambiguous(text string, found []access.NamedChat) error {
	candidates := truncateNames(maxCandidates, exslices.CastFunc(found, describe))
	return fmt.Errorf("%q fits several; give the id of one: %s", excerptOf(text), strings.Join(candidates, ", "))
}

// report puts the resolutions first in a result: into its JSON, or on a line above its text.
func (r *resolver) report(answer *result) {
	if len(r.resolved) == 0 || len(answer.Content) == 0 {
		return
	}
	first, ok := answer.Content[0].(*mcp.TextContent)
	if !ok {
		return
	}
	if fields, isJSON := strings.CutPrefix(first.Text, "{"); isJSON {
		first.Text = `{"resolved":` + string(encode(r.resolved)) + "," + fields
		return
	}
	for _, name := range slices.Backward(r.resolved) {
		first.Text = fmt.Sprintf("[%q is %q, %s]\n", name.Given, name.Name, name.Chat) + first.Text
	}
}
