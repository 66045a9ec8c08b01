package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"signal-mcpl/channels"
)

const (
	home    = "/home/operator"
	senderA = "aaaaaaaa-0000-4000-8000-000000000002"
	choir   = "aW52ZW50ZWQtZ3JvdXAtaWQtZm9yLXRlc3RzLfvv/yE="
)

func load(vars ...string) (Config, error) { return Load(append([]string{"HOME=" + home}, vars...)) }

func mustLoad(t *testing.T, vars ...string) Config {
	t.Helper()
	config, err := load(vars...)
	require.NoError(t, err, "%q", vars)
	return config
}

func TestDefaults(t *testing.T) {
	t.Setenv("SIGNAL_PERSIST", "false") // the process's own environment doesn't count
	config := mustLoad(t)
	assert.Equal(t, "http://127.0.0.1:8090", config.DaemonURL)
	assert.Equal(t, filepath.Join(home, ".local/share/signal-cli/attachments"), config.AttachDir)
	assert.Equal(t, filepath.Join(home, ".local/state/signal-mcpl"), config.StateDir)
	assert.Equal(t, 4_000_000, config.AttachMaxBytes)
	assert.True(t, config.Persist)
	assert.True(t, config.ReadReceipts)
	assert.Empty(t, config.DMUsers)

	for field := range reflect.TypeFor[Config]().Fields() {
		name := field.Tag.Get("env")
		assert.Equal(t, config, mustLoad(t, name+"="), name)
		assert.Equal(t, config, mustLoad(t, name+"=\r"), name)
	}
}

func TestAttachmentsAreWhereTheDaemonKeepsThem(t *testing.T) {
	data := t.TempDir()
	want, environ := filepath.Join(data, "signal-cli", "attachments"), []string{"HOME=" + home, "XDG_DATA_HOME=" + data}
	config := mustLoad(t, environ...)
	assert.Equal(t, want, config.AttachDir)
	exported, err := config.Export(environ)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"SIGNAL_ATTACH_DIR": want}, exported, "a host doesn't pass XDG_DATA_HOME on")
	assert.Equal(t, mustLoad(t).AttachDir, mustLoad(t, "XDG_DATA_HOME=relative").AttachDir)
}

func TestValuesAsTyped(t *testing.T) {
	config := mustLoad(t,
		"SIGNAL_ACCOUNT= '+1 555 555 0100'\r",
		"SIGNAL_SELF_UUID="+strings.ToUpper(senderA),
		`SIGNAL_DM_USERS="+1 (202) 555-0111", "`+strings.ToUpper(senderA)+"\";signal:dm:"+senderA+"\r\n+12025550112, ",
		"SIGNAL_OPEN_GROUPS="+choir+", group:"+choir,
		"SIGNAL_GROUP_WHITELIST=signal:group:"+choir+",",
		`SIGNAL_CONTACTS_FILE="~/my contacts.json"`,
		"SIGNAL_ATTACH_DIR=${HOME}/files",
		"SIGNAL_ATTACH_MAX_BYTES= 0 ",
		"SIGNAL_DEBUG_LOG=Off",
		"SIGNAL_PERSIST=No",
		`SIGNAL_READ_RECEIPTS="OFF"`,
	)
	assert.Equal(t, "+15555550100", config.Account)
	assert.Equal(t, channels.UUID(senderA), config.SelfUUID)
	assert.Equal(t, []channels.Person{{Number: "+12025550111"}, {UUID: senderA}, {Number: "+12025550112"}}, config.DMUsers)
	assert.Equal(t, []channels.ID{"signal:group:" + choir}, config.OpenGroups)
	assert.Equal(t, config.OpenGroups, config.GroupWhitelist)
	assert.Equal(t, filepath.Join(home, "my contacts.json"), config.ContactsFile)
	assert.Equal(t, filepath.Join(home, "files"), config.AttachDir)
	assert.Zero(t, config.AttachMaxBytes)
	assert.Empty(t, config.DebugLog)
	assert.False(t, config.Persist)
	assert.False(t, config.ReadReceipts)
}

func TestDaemonURL(t *testing.T) {
	for typed, want := range map[string]string{
		"localhost:8090":                 "http://localhost:8090",
		"localhost:8090/api/v1/rpc":      "http://localhost:8090",
		"localhost/a/api/v1/events/":     "http://localhost/a",
		"[::1]:8090/":                    "http://[::1]:8090",
		"HTTPS://Signal.Example/Prefix/": "https://signal.example/Prefix",
		"me:secret@signal.example":       "http://me:secret@signal.example",
	} {
		assert.Equal(t, want, mustLoad(t, "SIGNAL_DAEMON_URL="+typed).DaemonURL)
	}
	for _, typed := range []string{
		"8090", ":8090", "http://", "http:/localhost", "http//localhost:8090", "localhost:99999", "ftp://me:secret@host",
		"http://me:secret@host:port", "http://me:secret/x@host", "http://me:1/secret@host", "me:x#secret@host", "host?token=secret",
	} {
		_, err := load("SIGNAL_DAEMON_URL=" + typed)
		require.ErrorContains(t, err, "SIGNAL_DAEMON_URL: ", typed)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestErrorsNameVariableAndEntry(t *testing.T) {
	for variable, want := range map[string]string{
		"SIGNAL_DM_USERS=+12025550111,202 555 0112": `SIGNAL_DM_USERS: "202 555 0112" is not a phone number: it has no country code`,
		"SIGNAL_DM_USERS=+12025550111 +12025550112": "put a comma between",
		"SIGNAL_DM_USERS=, ,":                       `SIGNAL_DM_USERS: ", ," has no entries`,
		`SIGNAL_GROUP_WHITELIST=""`:                 "SIGNAL_GROUP_WHITELIST: ",
		"SIGNAL_OPEN_GROUPS=Choir":                  `SIGNAL_OPEN_GROUPS: "Choir" is not a group id`,
		"SIGNAL_DM_USER=+12025550111":               "did you mean SIGNAL_DM_USERS?",
		"signal_dm_users =+12025550111":             "did you mean SIGNAL_DM_USERS?",
		"SIGNAL_ACCOUNT=me":                         `SIGNAL_ACCOUNT: "me"`,
		"SIGNAL_SELF_UUID=aaaa":                     `SIGNAL_SELF_UUID: "aaaa"`,
		"SIGNAL_ATTACH_MAX_BYTES=4MB":               `SIGNAL_ATTACH_MAX_BYTES: "4MB"`,
		"SIGNAL_ATTACH_MAX_BYTES=-1":                `SIGNAL_ATTACH_MAX_BYTES: "-1"`,
		"SIGNAL_PERSIST=flase":                      `SIGNAL_PERSIST: "flase"`,
		"SIGNAL_DEBUG_LOG=1":                        `SIGNAL_DEBUG_LOG: "1" is not a path`,
		"SIGNAL_STATE_DIR=~other/state":             `SIGNAL_STATE_DIR: "~other/state"`,
	} {
		_, err := load(variable)
		assert.ErrorContains(t, err, want, variable)
	}
}

func TestTypoNeverOpensTheAllowlist(t *testing.T) {
	pieces := rapid.SampledFrom([]string{",", ";", " ", "\t", "\u00a0", "\u200e", `"`, "'", "“", "+", "x", "+12025550111"})
	typed := rapid.Map(rapid.SliceOfN(pieces, 1, 5), func(s []string) string { return strings.Join(s, "") })
	for seed := range 500 {
		value := typed.Example(seed)
		config, err := load("SIGNAL_DM_USERS=" + value)
		assert.True(t, err != nil || len(config.DMUsers) > 0, "%q", value)
	}
}

func TestStateDir(t *testing.T) {
	dir := t.TempDir()
	systemd := "STATE_DIRECTORY=/first" + string(os.PathListSeparator) + "/second"
	assert.Equal(t, dir, mustLoad(t, "SIGNAL_STATE_DIR="+dir, systemd).StateDir)
	assert.Equal(t, "/first", mustLoad(t, systemd, "XDG_STATE_HOME="+dir).StateDir)
	assert.Equal(t, filepath.Join(dir, "signal-mcpl"), mustLoad(t, "XDG_STATE_HOME="+dir).StateDir)
	assert.Equal(t, mustLoad(t).StateDir, mustLoad(t, "XDG_STATE_HOME=relative").StateDir)
}

func TestWithoutHome(t *testing.T) {
	_, err := Load(nil)
	require.ErrorContains(t, err, "SIGNAL_STATE_DIR: HOME is not set")
	_, err = Load([]string{"SIGNAL_STATE_DIR=~/state"})
	require.ErrorContains(t, err, "HOME is not set")
	config, err := Load([]string{"SIGNAL_PERSIST=false"})
	require.NoError(t, err)
	assert.Empty(t, config.AttachDir)
}

func TestFormAppliesToEachEntryOfAList(t *testing.T) {
	assert.Equal(t, []string{filepath.Join(home, "out"), "/srv/out"}, mustLoad(t, "SIGNAL_SEND_DIRS=~/out, /srv/out").SendDirs)
}

// The page has a row for each field and no other, and gives an envDefault as `code`.
func TestSettingsPageMatchesConfig(t *testing.T) {
	page, err := os.ReadFile("../../../docs/settings.md")
	require.NoError(t, err)
	literal := regexp.MustCompile("^`([^`]*)`$")
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z0-9_]+)` \\| (.+?) \\|").FindAllStringSubmatch(string(page), -1) {
		require.NotContains(t, documented, row[1])
		documented[row[1]] = ""
		if value := literal.FindStringSubmatch(row[2]); value != nil {
			documented[row[1]] = value[1]
		}
	}
	declared := map[string]string{}
	for field := range reflect.TypeFor[Config]().Fields() {
		declared[field.Tag.Get("env")] = field.Tag.Get("envDefault")
		if name, ok := field.Tag.Lookup("form"); ok {
			assert.Contains(t, forms(nil), name, field.Name)
		}
	}
	assert.Equal(t, declared, documented)
}
