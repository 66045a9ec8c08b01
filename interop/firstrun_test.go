package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// installDaemon stops the real daemon and puts it on PATH, for the bridge to start. A simulator goes on running.
func (w *world) installDaemon() {
	network, isReal := w.network.(*realNetwork)
	if !isReal {
		return
	}
	daemon := network.stack.daemon
	daemon.stop(syscall.SIGTERM)
	java := daemon.command[:slices.Index(daemon.command, "daemon")]
	script := "#!/bin/sh\nLC_ALL=C.UTF-8 exec '" + strings.Join(java, "' '") + "' \"$@\"\n"
	bin := w.t.TempDir()
	require.NoError(w.t, os.WriteFile(filepath.Join(bin, "signal-cli"), []byte(script), 0o700))
	w.env["PATH"] = bin + string(os.PathListSeparator) + w.env["PATH"]
}

func (w *world) begin(overrides settings, args ...string) (*exec.Cmd, *syncBuffer) {
	cmd, output := w.command(overrides, args...), &syncBuffer{}
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Logf("%s printed:\n%s", args[0], output)
		}
	})
	return cmd, output
}

func TestSetupLinksLearnsAHiddenOwnerAndLeavesTheBacklogForRun(t *testing.T) {
	onOwnDaemon(t, newPort(), func(t *testing.T, w *world) {
		w.env["PATH"] = os.Getenv("PATH")
		w.installDaemon()
		w.account = w.addPerson("Assistant")
		owner, stranger := w.addPhone(person{Name: "Owner", Number: newNumber(), NumberHidden: true}), w.addPerson("Stranger")
		w.saveContacts(w.account, addressBook{})
		file := filepath.Join(t.TempDir(), "env")

		setup, output := w.begin(nil, "setup", "--file", file, "--whose", "assistant", "--use", "none")
		w.scanCode(w.account, output)
		var code string
		w.until("the code to send", func() bool {
			code = regexp.MustCompile(`\d{3} \d{3} \d{3}`).FindString(output.String())
			return code != ""
		})
		w.write(stranger, message{Text: "Let me in"})
		w.write(owner, message{Text: "Too early"})
		w.write(owner, message{Text: code})
		w.awaitText(owner, "Reply ok")
		w.write(owner, message{Text: "Ok"})
		err := setup.Wait()
		assert.Contains(t, output.String(), "Messages pass both ways")
		failed := regexp.MustCompile(`(?m)^fail .*`).FindAllString(output.String(), -1)
		assert.Equal(t, len(failed) > 0, err != nil, "setup ended with %v", err)
		assert.Empty(t, slices.DeleteFunc(failed, func(line string) bool { return strings.Contains(line, "0.13.19") }))

		run, _ := w.begin(settings{"SIGNAL_ENV_FILE": file}, "run", "--exec", "--", "cat")
		assert.NotContains(t, w.awaitText(owner, "Too early").Text, code)
		w.write(owner, message{Text: "And now?"})
		w.awaitText(owner, "And now?")
		require.NoError(t, run.Process.Signal(os.Interrupt))
		require.NoError(t, run.Wait())
		assert.Len(t, w.texts(owner), 3)
		assert.Empty(t, w.texts(stranger))
	})
}
