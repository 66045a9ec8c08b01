package mcpl

import (
	"errors"
	"runtime"
)

// maxValues is far over what any request needs. Decoded, a value takes up to a hundred
// times its bytes, so the length of a frame is no bound on its memory.
const maxValues = 20000

// ErrTooManyValues is for JSON that was not decoded.
var ErrTooManyValues = errors.New("the message has over 20,000 values and was skipped; a send takes at most 50 recipients")

// CheckValues returns [ErrTooManyValues] if JSON text has too many items and members to
// decode. It allocates nothing, and doesn't check that the text is valid.
func CheckValues[T string | []byte](text T) error {
	values, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == ',' || c == '[' || c == '{'):
			if values++; values > maxValues {
				return ErrTooManyValues
			}
		}
	}
	return nil
}

// largeFrame is the size from which the copies of a frame matter.
const largeFrame = 4 << 20

// FreeCopies collects the garbage after a step that has copied a large frame. Each step
// from the wire to a send does, and left to itself the heap would hold all the copies.
func FreeCopies(frameBytes int) {
	if frameBytes >= largeFrame {
		runtime.GC()
	}
}
