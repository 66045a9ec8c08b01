// Package app builds the whole bridge from its settings, and runs it. The
// commands use it, and so do the tests that run the bridge in their own process.
package app

import (
	"errors"
	"io"
	"log/slog"
	"time"

	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/consent"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/core/enrich"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/schedule"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/server"
	"signal-mcpl/internal/hosts/tools"
	"signal-mcpl/internal/operator/config"
)

// Options are what an [App] takes from the process that it runs in.
type Options struct {
	// Environ holds the settings, in the form of [os.Environ].
	Environ []string
	// Log gets the log's lines.
	Log     io.Writer
	Version string
	// OneShot is for a command that does one thing and ends. See [core.Options].
	OneShot bool
	// Scaler is this program's path, if it can scale pictures. See [enrich.Options].
	Scaler string
	// Dial connects to the daemon. Nil uses the system's network.
	Dial signalcli.DialFunc
	// Notifier reaches the other processes that share the log. Nil uses the file system.
	Notifier store.Notifier
}

// An App is the bridge, wired up.
type App struct {
	Config  config.Config
	Logger  *slog.Logger
	Core    *core.Core
	Monitor *health.Monitor

	// hosts is what every host is served with. It holds the parts that the core does not.
	hosts    server.Options
	closeLog func() error
}

// Open reads the settings and opens the files that they name. An error names the
// setting at fault. It doesn't contact the daemon. End the app with one of
// [App.ServeHost], [App.Serve] and [App.Close].
func Open(process Options) (*App, error) {
	settings, err := LoadSettings(process.Environ)
	if err != nil {
		return nil, err
	}
	logger, closeLog, err := openLog(process.Log, settings.DebugLog)
	if err != nil {
		return nil, err
	}
	WarnOfMistakes(logger, process.Environ, settings)
	options := coreOptions(process, settings, logger)
	c, err := core.Open(options)
	if err != nil {
		return nil, errors.Join(err, closeLog())
	}
	cardTTL, zone := time.Duration(settings.ApprovalSeconds)*time.Second, options.Delivery.Zone
	supervisor := consent.New(
		consent.Parts{Accounts: c.Accounts, Rules: c.Rules, Outbound: c.Outbound, Delivery: c.Delivery},
		consent.Options{
			Owners: settings.Owners, CardTTL: cardTTL, Zone: zone, Logger: logger,
			AskAboutStrangers: settings.Strangers == config.AskAboutStrangers, GuestTime: time.Duration(settings.ReplyHours) * time.Hour,
		},
	)
	c.Supervise(supervisor)
	live := func() bool { return c.Inbound.Stream().Live }
	hosts := server.Options{
		Version: process.Version, Consumer: settings.ConsumerFor, Logger: logger, Memory: mcpl.NewFrameMemory(),
		Tools: tools.Options{
			Core: c, Consent: supervisor, Health: newMonitor(c, options),
			Scheduler: schedule.New(c.Accounts, c.Outbound, c.Rules, live, zone),
			SendDirs:  settings.SendDirs, Only: settings.Tools, Zone: zone,
		},
	}
	return &App{Config: settings, Logger: logger, Core: c, Monitor: hosts.Tools.Health, hosts: hosts, closeLog: closeLog}, nil
}

func coreOptions(process Options, settings config.Config, logger *slog.Logger) core.Options {
	options := core.Options{
		DaemonURL:    settings.DaemonURL,
		Self:         settings.Self(),
		Policy:       settings.Policy(),
		WakeWords:    settings.WakeWords,
		ContactsFile: settings.ContactsFile,
		Enrich: enrich.Options{
			AttachDir: settings.AttachDir, ImageBytes: settings.AttachMaxBytes, Scaler: process.Scaler,
			Transcriber: enrich.Transcriber{
				Command: settings.TranscribeCommand, URL: settings.TranscribeURL, Model: settings.TranscribeModel, Key: settings.TranscribeKey,
			},
		},
		Outbound: outbound.Options{
			SplitBytes: settings.SplitBytes, SendPerMinute: settings.SendPerMinute,
			SendDirs: settings.SendDirs, Phone: settings.Markdown == "phone" || (settings.Markdown == "" && !process.OneShot),
		},
		Delivery: delivery.Options{
			Zone: settings.Zone(), ReadReceipts: settings.ReadReceipts, Debounce: settings.Debounce(0),
			AutoTyping: settings.AutoTyping && !process.OneShot,
		},
		HistoryMax: settings.HistoryMax,
		OneShot:    process.OneShot,
		Dial:       process.Dial,
		Notifier:   process.Notifier,
		Logger:     logger,
	}
	if settings.Persist {
		options.StateDir, options.Enrich.WorkDir = settings.StateDir, settings.StateDir
	}
	return options
}

// Close closes the files of an app that has not served.
func (a *App) Close() error { return errors.Join(a.Core.Close(), a.closeLog()) }

// logStartAndRegister says what a receiving process is about to let in, and for whom.
func (a *App) logStartAndRegister() {
	a.Logger.Info("starting", "version", a.hosts.Version)
	if len(a.Config.DMUsers) == 0 {
		a.Logger.Warn("SIGNAL_DM_USERS is not set, so everybody who writes to this account is heard")
	}
	// A name that is known before the handshake loses nothing if the process dies first.
	if agent, err := a.Core.Agent(core.AgentOptions{SessionOptions: delivery.SessionOptions{Consumer: a.Config.Consumer}}); err == nil {
		agent.Close()
	}
}
