package main

import (
	"errors"
	"log/slog"
	"time"

	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/consent"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/schedule"
	"signal-mcpl/internal/hosts/server"
	"signal-mcpl/internal/hosts/tools"
	"signal-mcpl/internal/operator/config"
)

// An app is the bridge, wired up from the environment.
type app struct {
	config    config.Config
	logger    *slog.Logger
	core      *core.Core
	consent   *consent.Service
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
	options := coreOptions(settings, logger, brief)
	c, err := core.Open(options)
	if err != nil {
		return nil, errors.Join(err, closeLog())
	}
	cardLife := time.Duration(settings.ApprovalSeconds) * time.Second
	supervisor := consent.New(
		consent.Parts{Accounts: c.Accounts, Rules: c.Rules, Outbound: c.Outbound, Delivery: c.Delivery},
		consent.Options{Owners: settings.Owners, CardTTL: cardLife, Logger: logger},
	)
	c.Supervise(supervisor)
	live := func() bool { return c.Inbound.Stream().Live }
	return &app{
		config:    settings,
		logger:    logger,
		core:      c,
		consent:   supervisor,
		scheduler: schedule.New(c.Accounts, c.Outbound, live, settings.SendPolicy, logger),
		monitor:   newMonitor(c, options),
		closeLog:  closeLog,
	}, nil
}

func coreOptions(settings config.Config, logger *slog.Logger, brief bool) core.Options {
	options := core.Options{
		DaemonURL:    settings.DaemonURL,
		Self:         settings.Self(),
		Policy:       settings.Policy(),
		WakeWords:    settings.WakeWords,
		ContactsFile: settings.ContactsFile,
		Enrich:       enrich.Options{AttachDir: settings.AttachDir, ImageBytes: settings.AttachMaxBytes},
		Outbound:     outbound.Options{SplitBytes: settings.SplitBytes, SendPerMinute: settings.SendPerMinute},
		HistoryMax:   settings.HistoryMax,
		ReadReceipts: settings.ReadReceipts,
		Brief:        brief,
		Logger:       logger,
	}
	if settings.Persist {
		options.StateDir = settings.StateDir
	}
	return options
}

func (a *app) close() error { return errors.Join(a.core.Close(), a.closeLog()) }

// announce says what a receiving process is about to let in, and for whom.
func (a *app) announce() {
	a.logger.Info("starting", "version", version)
	if len(a.config.DMUsers) == 0 {
		a.logger.Warn("SIGNAL_DM_USERS is not set, so everybody who writes to this account is heard")
	}
	// A name that is known before the handshake loses nothing if the process dies first.
	if agent, err := a.core.Agent(core.AgentOptions{SessionOptions: delivery.SessionOptions{Consumer: a.config.Consumer}}); err == nil {
		agent.Close()
	}
}

func (a *app) serverOptions() server.Options {
	return server.Options{
		Version: version, Consumer: a.config.ConsumerFor, Logger: a.logger,
		Tools: tools.Options{
			Core: a.core, Consent: a.consent, Scheduler: a.scheduler, Health: a.monitor,
			SendDirs: a.config.SendDirs, Only: a.config.Tools,
		},
	}
}

// scriptClient stands for a host's name in the consumer of the commands for scripts.
const scriptClient = "cli"

// withScriptAgent runs a command as an agent that has no queue.
func (a *app) withScriptAgent(command func(*core.Agent) error) error {
	agent, err := a.core.Agent(core.AgentOptions{Name: a.config.ConsumerFor(scriptClient)})
	if err != nil {
		return err
	}
	defer agent.Close()
	return command(agent)
}
