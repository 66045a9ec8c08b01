package interop

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The commands and settings are read from the README.
func TestTheREADMEsSetupHearsAnOwnerWhomTheAccountNeverMet(t *testing.T) {
	onOwnDaemon(t, defaultPort, func(t *testing.T, w *world) {
		readme, err := readSetup()
		require.NoError(t, err)
		w.env = settings{"HOME": w.home(), "USERPROFILE": w.home()}
		if w.daemonURL() != "http://127.0.0.1:"+defaultPort {
			w.env["SIGNAL_DAEMON_URL"] = w.daemonURL() // Outside the namespace, that port may be a developer's daemon.
		}
		w.account = w.addPhone(person{Name: "Assistant", Number: readme.exported["SIGNAL_ACCOUNT"]})
		owner := w.addPhone(person{Name: "Owner", Number: readme.exported["SIGNAL_DM_USERS"], NumberHidden: true})
		stranger := w.addPerson("Stranger")

		w.link(w.account, addressBook{})
		host := w.command(readme.host.Env, readme.host.Args...) // A host doesn't get what the terminal exports.
		maps.Copy(w.env, readme.exported)
		assert.Empty(t, w.doctor())
		agent := w.connect(host)

		w.write(stranger, message{Text: "Let me in"})
		heard := agent.hear(owner, message{Text: "Are you there?"})
		assert.Equal(t, "Owner: Are you there?\n[id "+heard.MessageID+"]", heard.Text())
		assert.Contains(t, heard.Tags, "chat:addressed")

		w.requireShown(owner, message{
			Timestamp: agent.publish(heard.ChannelID, "Yes, **here**."),
			Text:      "Yes, here.", Styles: []style{{Style: "BOLD", Start: 5, Length: 4}},
		})
		agent.sendFailing(arguments{"recipient": stranger.Number, "message": "Come in"})
		assert.Len(t, agent.heard(), 1)
		assert.Empty(t, w.texts(stranger))
		assert.Empty(t, w.doctor())
	})
}
