package main

import (
	"errors"
	"log/slog"
	"time"

	"signal-mcpl/bridge"
	"signal-mcpl/internal/config"
	"signal-mcpl/internal/consent"
	"signal-mcpl/internal/health"
	"signal-mcpl/internal/schedule"
	"signal-mcpl/internal/server"
	"signal-mcpl/internal/tools"
)

// An app is the bridge, wired up from the environment.
type app struct {
	config    config.Config
	logger    *slog.Logger
	bridge    *bridge.Bridge
	desk      *consent.Desk
	scheduler *schedule.Scheduler
	monitor   *health.Monitor
	closeLog  func() error
}

// openApp wires up a process that receives.
func openApp() (*app, error) { return open(false) }

// withApp runs a command that does one thing and ends.
func withApp(command func(*app) error) error {
	a, err := open(true)
	if err != nil {
		return err
	}
	return errors.Join(command(a), a.close())
}

var errNotPersisted = errors.New("SIGNAL_PERSIST is false, so each process keeps its log to itself, in memory")

// withLog is withApp for a command that is about what other processes have stored.
func withLog(command func(*app) error) error {
	return withApp(func(a *app) error {
		if !a.config.Persist {
			return errNotPersisted
		}
		return command(a)
	})
}

func open(brief bool) (*app, error) {
	settings, err := loadSettings()
	if err != nil {
		return nil, err
	}
	logger, closeLog, err := openLog(settings.DebugLog)
	if err != nil {
		return nil, err
	}
	warnOfMistakes(logger, settings)
	options := bridgeOptions(settings, logger, brief)
	b, err := bridge.Open(options)
	if err != nil {
		return nil, errors.Join(err, closeLog())
	}
	cardLife := time.Duration(settings.ApprovalSeconds) * time.Second
	return &app{
		config:    settings,
		logger:    logger,
		bridge:    b,
		desk:      consent.Open(b, consent.Options{Owners: settings.Owners, CardLife: cardLife, Logger: logger}),
		scheduler: schedule.New(b, settings.SendPolicy, logger),
		monitor:   newMonitor(b, options),
		closeLog:  closeLog,
	}, nil
}

func bridgeOptions(settings config.Config, logger *slog.Logger, brief bool) bridge.Options {
	options := bridge.Options{
		DaemonURL:     settings.DaemonURL,
		Self:          settings.Self(),
		Policy:        settings.Policy(),
		WakeWords:     settings.WakeWords,
		ContactsFile:  settings.ContactsFile,
		AttachDir:     settings.AttachDir,
		ImageBytes:    settings.AttachMaxBytes,
		SplitBytes:    settings.SplitBytes,
		SendPerMinute: settings.SendPerMinute,
		HistoryMax:    settings.HistoryMax,
		ReadReceipts:  settings.ReadReceipts,
		Brief:         brief,
		Logger:        logger,
	}
	if settings.Persist {
		options.StateDir = settings.StateDir
	}
	return options
}

func (a *app) close() error { return errors.Join(a.bridge.Close(), a.closeLog()) }

// announce says what a receiving process is about to let in, and for whom.
func (a *app) announce() {
	a.logger.Info("starting", "version", version)
	if len(a.config.DMUsers) == 0 {
		a.logger.Warn("SIGNAL_DM_USERS is not set, so everybody who writes to this account is heard")
	}
	// A name that is known before the handshake loses nothing if the process dies first.
	if agent, err := a.bridge.Agent(bridge.AgentOptions{Consumer: a.config.Consumer}); err == nil {
		agent.Close()
	}
}

func (a *app) serverOptions() server.Options {
	return server.Options{
		Version: version, Consumer: a.config.ConsumerFor, Logger: a.logger,
		Tools: tools.Options{
			Bridge: a.bridge, Desk: a.desk, Scheduler: a.scheduler, Health: a.monitor,
			SendDirs: a.config.SendDirs, Only: a.config.Tools,
		},
	}
}

// scriptClient stands for a host's name in the consumer of the commands for scripts.
const scriptClient = "cli"

// withScriptAgent runs a command as an agent that has no queue.
func (a *app) withScriptAgent(command func(*bridge.Agent) error) error {
	agent, err := a.bridge.Agent(bridge.AgentOptions{Name: a.config.ConsumerFor(scriptClient)})
	if err != nil {
		return err
	}
	defer agent.Close()
	return command(agent)
}
