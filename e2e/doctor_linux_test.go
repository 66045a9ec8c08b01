package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

func TestDoctorSeesADaemonOnEveryInterface(t *testing.T) {
	w := NewWorld(t, func(o *signalsim.Options) { o.Addr = "0.0.0.0:0" })
	_, port, err := net.SplitHostPort(strings.TrimPrefix(w.Signal.URL(), "http://"))
	require.NoError(t, err)
	cmd := w.Command(nil, "doctor")
	cmd.Env = append(cmd.Env, "SIGNAL_DAEMON_URL=127.0.0.1:"+port)

	printed, err := cmd.Output()

	require.NoError(t, err)
	assert.Regexp(t, `warn +exposure +port `+port+` is open on every interface`, string(printed))
}

func TestDoctorSeesFoldersThatCannotBeWritten(t *testing.T) {
	w := NewWorld(t)
	require.NoError(t, os.Mkdir(w.StateDir, 0o500))

	printed, err := withoutPrivilege(w, w.Command(Settings{"SIGNAL_CONTACTS_FILE": w.StateDir + "/new/names.json"}, "doctor")).Output()

	require.ErrorAs(t, err, new(*exec.ExitError))
	assert.Regexp(t, `fail +state +can't write to .*permission denied`, string(printed))
	assert.Regexp(t, `warn +contacts +the file can't be kept current`, string(printed))
}

func TestDoctorWarnsOfAnOpenStateFolderAndLeavesItSo(t *testing.T) {
	w := NewWorld(t)
	require.NoError(t, os.Mkdir(w.StateDir, 0o700))
	require.NoError(t, os.Chmod(w.StateDir, 0o755))

	for range 2 {
		assert.Contains(t, diagnose(w, nil).says("state"), "mode 0755")
	}
}
