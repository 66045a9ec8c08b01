package enrich

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

const (
	// A recording gets a minute, and a second for every 2 KB: two to four times its length.
	transcribeTime      = time.Minute
	transcribeByteTime  = time.Second / 2000
	maxTranscribeTime   = 10 * time.Minute
	maxTranscriberBytes = 1 << 20
)

var errNoTranscriber = errors.New("the operator has set up no transcription")

// A Transcriber turns speech into text. It has a Command or a URL; the zero value has neither.
type Transcriber struct {
	// Command is a program and its first arguments. It is given a file's path, and prints the text.
	Command []string
	// URL is an endpoint of OpenAI's transcription API. Key may be empty.
	URL, Model, Key string
}

// IsSet reports whether recordings are transcribed.
func (t Transcriber) IsSet() bool { return len(t.Command) > 0 || t.URL != "" }

// prepare returns a recording as the transcriber takes it. OpenAI's API refuses Android's bare AAC.
func (t Transcriber) prepare(name string, data []byte) (string, []byte) {
	if t.URL != "" {
		if m4a, ok := aacToM4A(data); ok {
			return "file.m4a", m4a
		}
	}
	return name, data
}

func (t Transcriber) transcribe(ctx context.Context, path string, size int64) ([]byte, error) {
	ask := t.run
	if t.URL != "" {
		ask = t.upload
	}
	text, err := ask(ctx, path, min(transcribeTime+time.Duration(size)*transcribeByteTime, maxTranscribeTime))
	if err != nil && !errors.Is(err, errLongOutput) {
		return nil, err
	}
	switch words, more := firstChars(bytes.TrimSpace(bytes.ToValidUTF8(text, []byte("\uFFFD"))), maxTranscriptChars); {
	case words == "":
		return nil, errors.New("no speech was recognised")
	case more:
		return fmt.Appendf(nil, "%s… (cut at %d characters)", words, maxTranscriptChars), nil
	default:
		return []byte(words), nil
	}
}

// run has a program transcribe a file. An error may quote the recording, so it is for the
// message's note, which is erased with it, and never for a log.
func (t Transcriber) run(ctx context.Context, path string, timeout time.Duration) ([]byte, error) {
	var stderr stderrTail
	text, err := program{
		name: "the transcription program", fix: "the operator must check SIGNAL_TRANSCRIBE_COMMAND",
		command: append(slices.Clip(t.Command), path), stderr: &stderr, timeout: timeout, maxOutput: maxTranscriberBytes,
	}.run(ctx)
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		if line := stderr.lastLine(slices.Concat(t.Command[1:], os.Environ())); line != "" {
			err = fmt.Errorf("%w; it said: %s", err, line)
		}
	}
	return text, err
}

// upload has a server transcribe a file. Its errors hold neither the URL nor the server's words, which may quote the key.
func (t Transcriber) upload(ctx context.Context, path string, timeout time.Duration) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := t.request(ctx, file)
	if err != nil {
		return nil, errors.New("no request can be made of the transcription server")
	}
	response, err := uploadClient().Do(request)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("the transcription server took over %.0f seconds", timeout.Seconds())
	case err != nil:
		return nil, temporaryError{errors.New("the transcription server can't be reached, or hung up")}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the transcription server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	var answer struct{ Text *string }
	if json.NewDecoder(io.LimitReader(response.Body, maxTranscriberBytes)).Decode(&answer) != nil || answer.Text == nil {
		return nil, errors.New("the transcription server's answer has no text")
	}
	return []byte(*answer.Text), nil
}

// request streams the file, under a length that is known, since some servers take no chunks.
func (t Transcriber) request(ctx context.Context, file *os.File) (*http.Request, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	_ = form.WriteField("model", t.Model) // writes to a buffer don't fail
	_, _ = form.CreateFormFile("file", filepath.Base(file.Name()))
	head := frame.Len()
	_ = form.Close()

	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), file, bytes.NewReader(frame.Bytes()[head:]))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.URL, body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = int64(frame.Len()) + info.Size()
	request.Header.Set("Content-Type", form.FormDataContentType())
	if t.Key != "" {
		request.Header.Set("Authorization", "Bearer "+t.Key)
	}
	return request, nil
}
