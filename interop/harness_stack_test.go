package interop

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// classPath has the overlay and signal-cli's jars. interop/run sets it.
var classPath = os.Getenv("INTEROP_CLASSPATH")

// A stack is a real signal-cli and the mock server that it is linked to.
type stack struct {
	dir                   string
	daemonURL, controlURL string
	mock, daemon          *service
}

var (
	stacksMu sync.Mutex
	stacks   []*stack
	lastPort atomic.Int32
)

// newPort returns a port that is free, since the tests have the network namespace to themselves.
func newPort() string { return strconv.Itoa(9000 + int(lastPort.Add(1))) }

// sharedStack serves the scenarios that leave the daemon running. Each has accounts of its own on it.
var sharedStack = sync.OnceValues(func() (*stack, error) { return startStack(newPort()) })

// startStack runs the README's daemon command, on the given port.
func startStack(port string) (*stack, error) {
	if err := requireOnlyLoopback(); err != nil {
		return nil, err
	}
	readme, err := readSetup()
	if err != nil {
		return nil, err
	}
	args := readme.daemonArgs
	args[slices.Index(args, "--http")+1] = "127.0.0.1:" + port
	dir, err := os.MkdirTemp(scratch, "stack-")
	if err != nil {
		return nil, err
	}

	controlPort := newPort()
	s := &stack{dir: dir, daemonURL: "http://127.0.0.1:" + port, controlURL: "http://127.0.0.1:" + controlPort}
	s.mock = &service{
		command:  []string{"node", "mock/main.js", newPort(), controlPort, filepath.Join(dir, "cdn")},
		readyURL: s.controlURL + "/parameters", logFile: filepath.Join(dir, "mock.log"),
	}
	s.daemon = &service{
		command: append([]string{
			"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED",
			"-Duser.home=" + dir, "-Djava.io.tmpdir=" + dir, "-Dinterop.control=" + s.controlURL,
			"-cp", classPath, "org.asamk.signal.Main",
		}, args...),
		readyURL: s.daemonURL + "/api/v1/check", logFile: filepath.Join(dir, "daemon.log"),
	}
	stacksMu.Lock()
	stacks = append(stacks, s)
	stacksMu.Unlock()
	if err := s.mock.start(); err != nil {
		return nil, err
	}
	return s, s.daemon.start()
}

func (s *stack) stop() {
	s.daemon.stop(os.Kill)
	s.mock.stop(os.Kill)
}

func stopStacks() {
	for _, s := range stacks {
		s.stop()
	}
}

// requireOnlyLoopback keeps signal-cli away from Signal's servers, and the tests away from the developer's own daemon.
func requireOnlyLoopback() error {
	interfaces, err := net.Interfaces()
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		return errors.New("the real daemon runs only in the network namespace that interop/run makes")
	}
	return err
}

// A service is a program that answers over HTTP.
type service struct {
	command           []string
	readyURL, logFile string

	process *os.Process
	exited  chan struct{}
}

// start returns once the program answers.
func (s *service) start() error {
	log, err := os.OpenFile(s.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Env = []string{"LC_ALL=C.UTF-8", "NODE_PATH=" + os.Getenv("NODE_PATH")}
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), realTimeout)
	defer cancel()
	s.process, s.exited = cmd.Process, make(chan struct{})
	go func() {
		defer close(s.exited)
		defer cancel()
		_ = cmd.Wait() // It is ended by a signal, or else its log says why.
	}()
	if !poll(ctx, s.answers) {
		return fmt.Errorf("%s didn't come up:\n%s", s.command[0], s.logTail())
	}
	return nil
}

func (s *service) answers() bool {
	response, err := (&http.Client{Timeout: time.Minute}).Get(s.readyURL)
	return err == nil && response.Body.Close() == nil
}

// stop returns once the program has ended.
func (s *service) stop(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // It may have ended already.
		<-s.exited
	}
}

func (s *service) restart(meanwhile func()) error {
	s.stop(syscall.SIGTERM)
	meanwhile()
	return s.start()
}

func (s *service) logTail() string {
	const size = 4000
	text, err := os.ReadFile(s.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-size):])
}
