package consent

import (
	"regexp"
	"strings"
	"sync"

	"signal-mcpl/internal/core/inbound"
)

// anyCode matches whatever [newCode] could have returned.
var anyCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("([" + codeLetters + "][" + codeDigits + "]){2}[" + codeLetters + "]")
})

// withoutRecords handles an owner's message while the cards can't be read. It
// keeps back a command, and whatever could be the code of a card.
func withoutRecords(a inbound.Arrival, isCommand bool, cause error) response {
	switch {
	case isOwnNotice(a):
		return response{handling: inbound.Taken}
	case isCommand || anyCode().MatchString(strings.ToUpper(a.Body.Plain)):
		return response{inbound.Taken, "That could not be recorded, so nothing was decided, and the agent has not seen it: " + cause.Error() + "."}
	}
	return response{}
}
