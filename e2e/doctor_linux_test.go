package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

func TestDoctorSeesADaemonOnEveryInterface(t *testing.T) {
	w := newWorld(t, func(o *signalsim.Options) { o.Addr = "0.0.0.0:0" })
	_, port, err := net.SplitHostPort(strings.TrimPrefix(w.signal.URL(), "http://"))
	require.NoError(t, err)
	cmd := w.command(nil, "doctor")
	cmd.Env = append(cmd.Env, "SIGNAL_DAEMON_URL=127.0.0.1:"+port)

	printed, err := cmd.Output()

	require.NoError(t, err)
	assert.Regexp(t, `warn +exposure +port `+port+` is open on every interface`, string(printed))
}

func TestDoctorSeesFoldersThatCannotBeWritten(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.Mkdir(w.stateDir, 0o500))

	printed, err := w.withoutPrivilege(w.command(settings{"SIGNAL_CONTACTS_FILE": w.stateDir + "/new/names.json"}, "doctor")).Output()

	require.ErrorAs(t, err, new(*exec.ExitError))
	assert.Regexp(t, `fail +state +can't write to .*permission denied`, string(printed))
	assert.Regexp(t, `warn +contacts +the file can't be kept current`, string(printed))
}

func TestDoctorWarnsOfAnOpenStateFolderAndLeavesItSo(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.Mkdir(w.stateDir, 0o700))
	require.NoError(t, os.Chmod(w.stateDir, 0o755))

	for range 2 {
		assert.Contains(t, w.diagnose(nil).says("state"), "mode 0755")
	}
}
