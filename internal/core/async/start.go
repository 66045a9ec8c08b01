package async

import "context"

// Start is [RunAll] in the background. Calling stop ends the functions' context, and waits for them.
func Start(ctx context.Context, functions ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		RunAll(ctx, functions...)
	}()
	return func() { cancel(); <-done }
}
