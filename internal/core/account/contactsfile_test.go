package account_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestNewChatsShareAWriteOfTheContactsFile(t *testing.T) {
	FakeClock(t, func(t *testing.T) {
		w := NewWorld(t)
		path := w.WriteFile("contacts.json", "{}")
		b := w.Start(Setup{Env: Settings{"SIGNAL_CONTACTS_FILE": path}})
		b.Hear(signalsim.Text(SenderA, "hello"))
		w.Eventually("the first name", func() bool { return strings.Contains(w.ReadFile(path), SenderA.UUID) })
		written := time.Now()

		for i := range 8 {
			b.Hear(signalsim.Text(signalsim.Person{UUID: fmt.Sprintf("00000000-0000-4000-8000-%012d", i+1), Name: "Later"}, "hello"))
			time.Sleep(500 * time.Millisecond)
			assert.NotContains(t, w.ReadFile(path), "Later")
		}

		time.Sleep(time.Until(written.Add(5 * time.Second)))
		assert.Equal(t, 8, strings.Count(w.ReadFile(path), "Later"))
	})
}
