package signalcli

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"

	"signal-mcpl/attachments"
)

// ErrCutShort means that the daemon never got the end of a request, so nothing was sent.
var ErrCutShort = errors.New("the files could not be handed to the daemon")

// doWithFiles is [do] with files added to call, the request's JSON. They are encoded while the
// request is written, since building it whole would take five times their size. The JSON ends
// only after the last file has been found unchanged, and the daemon does nothing until then.
func (c *Client) doWithFiles(req *http.Request, call []byte, files []attachments.File) (io.ReadCloser, error) {
	// The params come last, and the files go at their end.
	before := string(bytes.TrimSuffix(call, []byte("}}"))) + `,"attachment":["`
	const end = `"]}}`
	heads, length := make([]string, len(files)), len(end)
	for i, file := range files {
		heads[i], before = before+file.DataURIHeader(), `","`
		length += len(heads[i]) + base64.StdEncoding.EncodedLen(int(file.Size()))
	}
	body, pipe := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := writeFiles(pipe, heads, files, end)
		pipe.CloseWithError(err)
		written <- err
	}()
	req.Body, req.GetBody, req.ContentLength = body, nil, int64(length)

	answer, err := do(c.http, req)
	if err == nil {
		return answer, nil
	}
	_ = body.Close() // from here on the transport can take no more
	switch cause := <-written; {
	case errors.Is(cause, attachments.ErrChanged):
		return nil, cause
	case cause == nil || SurelyNotSent(err):
		return nil, err
	}
	return nil, fmt.Errorf("%w (%w)", ErrCutShort, err)
}

// writeFiles writes each file after its head, and then the end.
func writeFiles(w io.Writer, heads []string, files []attachments.File, end string) error {
	buffer := bufio.NewWriterSize(w, 32<<10) // which repeats an error until Flush
	for i, file := range files {
		_, _ = buffer.WriteString(heads[i])
		if err := file.WriteBase64(buffer); err != nil {
			return err
		}
	}
	_, _ = buffer.WriteString(end)
	return buffer.Flush()
}
