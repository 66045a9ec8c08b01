package bridge_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"signal-mcpl/bridge"
	"signal-mcpl/internal/dev/signalsim"
)

// An echoHost is a host that answers each message, and stops after one batch.
type echoHost struct {
	agent *bridge.Agent
	stop  context.CancelFunc
}

func (echoHost) Ready(context.Context) error { return nil }

func (echoHost) Coalesces() bool { return false }

func (p echoHost) Deliver(ctx context.Context, messages []bridge.Delivery) ([]bridge.Verdict, error) {
	defer p.stop()
	var verdicts []bridge.Verdict
	for _, m := range messages {
		fmt.Println(m.Text)
		answer := bridge.Action{Verb: bridge.Send, Text: "You said **" + m.Body.Plain + "**", Target: m.Timestamp}
		fmt.Println(p.agent.Do(ctx, string(m.Channel), answer).Status)
		verdicts = append(verdicts, bridge.Verdict{Answer: bridge.Accepted})
	}
	return verdicts, nil
}

func Example() {
	// A simulator stands in for signal-cli.
	daemon, err := signalsim.Start(signalsim.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer daemon.Close()
	daemon.Emit(signalsim.Message{From: signalsim.SenderA, Text: "hello", Timestamp: 1790000010000})

	b, err := bridge.Open(bridge.Options{DaemonURL: daemon.URL()}) // with a StateDir, the log is kept on disk
	if err != nil {
		log.Panic(err)
	}
	defer b.Close()
	agent, err := b.Agent(bridge.AgentOptions{Consumer: "parrot"})
	if err != nil {
		log.Panic(err)
	}
	defer agent.Close()

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	running.Go(func() { _ = agent.Push(ctx, echoHost{agent, stop}) }) // its error is the context's
	running.Wait()

	fmt.Println(daemon.Sent(signalsim.KindMessage)[0].Text)
	// Output:
	// Sender A: hello
	// [id 1790000010000]
	// sent
	// You said hello
}
