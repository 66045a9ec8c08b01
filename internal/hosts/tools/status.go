package tools

import (
	"cmp"
	"context"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/signalcli"
)

const (
	maxListedListeners = 50
	maxListedProblems  = 20
)

func (s *Set) statusTools() []tool {
	return []tool{define(spec{
		name: "signal_status", title: "Show the state", effect: reads,
		description: "Show whether Signal messages can come and go: problems with their fixes, " +
			"the daemon, the account, your backlog, and who is listening.",
	}, s.status)}
}

type statusResult struct {
	Problems []health.Problem      `json:"problems"`
	Daemon   daemonStatus          `json:"daemon"`
	Stream   signalcli.StreamState `json:"stream"`
	Account  channels.Person       `json:"account"`
	// Receivers counts the processes with a live stream into the log.
	Receivers int        `json:"receivers"`
	DiskFault string     `json:"diskFault,omitempty"`
	Consumer  string     `json:"consumer,omitempty"`
	Backlog   int        `json:"backlog"`
	Listening []listener `json:"listening"`
}

type daemonStatus struct {
	Reachable bool   `json:"reachable"`
	Version   string `json:"version,omitempty"`
	Problem   string `json:"problem,omitempty"`
}

type listener struct {
	Consumer    string `json:"consumer"`
	Connections int    `json:"connections"`
	Pushed      bool   `json:"pushed"`
}

func (s *Set) status(ctx context.Context, _ *request, _ struct{}) (*statusResult, error) {
	report, err := s.Core.Report()
	if err != nil {
		return nil, err
	}
	status := statusResult{
		Stream: s.Core.Inbound.Stream(), Account: report.Account, Receivers: report.Receivers, DiskFault: report.DiskFault,
		Consumer: s.agent.Name(), Listening: []listener{},
	}
	if status.Backlog, err = s.agent.Backlog(); err != nil {
		return nil, err
	}
	facts := s.Health.Fresh(ctx)
	status.Account = cmp.Or(status.Account, facts.Log.Account) // another process may have only just learned it
	problems := facts.Problems(health.Agent(s.agent.Scope()))
	status.Problems = problems[:min(len(problems), maxListedProblems)]
	status.Daemon = daemonStatus{Reachable: facts.DaemonErr == nil, Version: facts.Version}
	if facts.DaemonErr != nil {
		status.Daemon.Problem = channels.OneLine(facts.DaemonErr.Error(), 300)
	}
	for _, c := range report.Consumers {
		if c.Listeners > 0 && len(status.Listening) < maxListedListeners && (c.Name == status.Consumer || s.agent.Scope().MaySeeOthers()) {
			status.Listening = append(status.Listening, listener{c.Name, c.Listeners, c.Pushed})
		}
	}
	return &status, nil
}
