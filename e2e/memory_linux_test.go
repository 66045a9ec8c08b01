package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

func capData(t *testing.T, pid int) {
	t.Helper()
	require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 256 << 20, Max: 256 << 20}, nil))
}

func TestRunGoesOnShowingLargePicturesUnderAMemoryCap(t *testing.T) {
	short.SkipVolume(t)
	people := ManyPeople(4)
	var users []string
	for _, person := range people {
		users = append(users, person.UUID)
	}
	a := startAssistant(NewWorld(t, WithPeople(people...)).WithTimeout(time.Minute), Settings{
		"SIGNAL_DEBOUNCE_MS": "500", "SIGNAL_DM_USERS": strings.Join(users, ","),
	})
	capData(t, a.cmd.Process.Pid)
	picture := signalsim.Attachment{ContentType: "image/png", Data: append(PNGFile(t, 8, 8), make([]byte, 3_500_000)...)}

	// Together they are more than the budget for files.
	for _, answer := range []string{"first", "second", "third", "fourth"} {
		for _, person := range people {
			a.Signal.Emit(signalsim.Message{From: person, Attachments: []signalsim.Attachment{picture, picture}})
			a.Signal.Emit(signalsim.Message{From: person, Attachments: []signalsim.Attachment{picture}, Text: "!say:" + answer})
		}
		for _, person := range people {
			a.AwaitTextTo(person, answer)
		}
	}

	assert.Equal(t, 4*len(people)*3, strings.Count(strings.Join(a.noted("prompts"), ""), "image/png "))
}

func TestTheLargestSendsWorkAtOnceUnderAMemoryCap(t *testing.T) {
	short.SkipVolume(t)
	w := NewSerialWorld(t).WithTimeout(5 * time.Minute) // beside other tests, the held send could time out
	site := w.Serve(Settings{"SIGNAL_SEND_DIRS": w.Home})
	capData(t, site.Process.PID())

	// 65 MB by path are under way until the other calls have been answered.
	const pathBytes, inlineBytes = 13_000_000, 12_500_000
	path := w.WriteFile("large.png", string(PNGFile(t, 8, 8)))
	require.NoError(t, os.Truncate(path, pathBytes))
	held := w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
	b := site.Socket("token=" + FixedToken)
	byPath := b.BeginTool("signal_send", SendRequest{
		Recipient: SenderB.UUID, Key: "by path", Attachments: []string{path, path, path}, Message: strings.Repeat("![](<"+path+">) ", 2),
	})
	require.NoError(t, held.Wait(w.Ctx))
	_, resident, _ := strings.Cut(w.ReadFile(fmt.Sprintf("/proc/%d/status", site.Process.PID())), "RssAnon:")
	var heldKiB int
	_, err := fmt.Sscan(resident, &heldKiB)
	require.NoError(t, err)
	assert.Less(t, heldKiB<<10, 2*pathBytes, "the files stay on the disk")

	file := DataURI("application/zip", make([]byte, inlineBytes))
	arguments, err := json.Marshal(SendRequest{Recipient: SenderA.UUID, Attachments: []string{file, file}})
	require.NoError(t, err)
	overHTTP := site.Client("/mcp", FixedToken, WithoutSessions).Session
	var hosts sync.WaitGroup
	for _, send := range []func() (answer string){
		func() string {
			result, err := overHTTP.CallTool(w.Ctx, &mcp.CallToolParams{Name: "signal_send", Arguments: json.RawMessage(arguments)})
			answer, _ := json.Marshal(result)
			return fmt.Sprint(string(answer), err)
		},
		func() string {
			result, err := b.CallTool(w.Ctx, "signal_send", json.RawMessage(arguments))
			return fmt.Sprint(result.Content.Text(), err)
		},
	} {
		hosts.Go(func() {
			answer := send()
			// A slow machine may find no room in time.
			for strings.Contains(answer, "nothing was done") || strings.Contains(answer, "Service Unavailable") {
				answer = send()
			}
			assert.Contains(t, answer, "messageId")
		})
	}
	hosts.Wait()
	held.Release()

	assert.Equal(t, "sent", b.ReportOf(byPath).Status)
	filesBySize := map[int]int{}
	for _, sent := range w.Signal.Sent(signalsim.KindMessage) {
		for _, file := range sent.Files {
			filesBySize[len(file.Data)]++
		}
	}
	assert.Equal(t, map[int]int{pathBytes: 5, inlineBytes: 4}, filesBySize)
}
