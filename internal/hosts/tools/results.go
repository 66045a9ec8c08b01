package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"signal-mcpl/internal/core/async"
)

// maxResultChars is what hosts inline of a result, less room for its frame.
const maxResultChars = 23000

func textResult(text string) *result {
	return &result{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// errorResult keeps an error short whatever it quotes. Its start names the cause, and its end what to do.
func errorResult(err error) *result {
	const longest, kept = 900, 200
	text := err.Error()
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:kept]+" … "+text[len(text)-kept:], "")
	}
	answer := textResult(text)
	answer.IsError = true
	return answer
}

func encode[T any](value T) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // results are plain structs, which always encode
	return bytes.TrimSpace(text.Bytes())
}

// resultOf shows a handler's answer as JSON, unless it is a result already, or comes with an error.
func resultOf[R any](answer R, err error) *result {
	if err != nil {
		return errorResult(err)
	}
	if ready, ok := any(answer).(*result); ok {
		return ready
	}
	return jsonResult(answer)
}

func jsonResult[T any](value T) *result { return textResult(string(encode(value))) }

type pageArgs struct {
	Offset int `json:"offset,omitempty" jsonschema:"The last nextOffset"`
}

// A paging says where a list goes on.
type paging struct {
	Total      int `json:"total"`
	NextOffset int `json:"nextOffset,omitempty"`
}

// page shows items from an offset on, for as long as they fit in a result.
func page[I, V any](items []I, offset int, show func(I) V) ([]V, paging, error) {
	if offset < 0 {
		return nil, paging{}, errors.New("offset must be 0 or more")
	}
	views, room := []V{}, maxResultChars
	for i := offset; i < len(items); i++ {
		view := show(items[i])
		if room -= len(encode(view)) + 1; room < 0 && len(views) > 0 {
			return views, paging{len(items), i}, nil
		}
		views = append(views, view)
	}
	return views, paging{Total: len(items)}, nil
}

const progressEvery = 5 * time.Second

// reportProgress keeps a host that asked for it from giving up on a call that waits.
func reportProgress(ctx context.Context, call *request, total time.Duration, waitingFor string) (stop func()) {
	token := call.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	return async.Start(ctx, func(running context.Context) {
		every := max(min(progressEvery, total/4), 100*time.Millisecond)
		for waited := every; async.Sleep(running, every); waited += every {
			// A host that has gone ends the call by itself.
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: waited.Seconds(), Total: max(total, waited).Seconds(),
				Message: "waiting for " + waitingFor,
			})
		}
	})
}
