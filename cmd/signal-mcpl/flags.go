package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"signal-mcpl/channels"
)

// A commandLine is what follows a command's name, with the flags that the command has declared.
type commandLine struct {
	*flag.FlagSet
	args     []string
	synopsis string
}

// A runFunc declares a command's flags, parses its line, and does its work.
type runFunc func(context.Context, *commandLine) error

// anyNumber is the most arguments of a command that has no limit.
const anyNumber = math.MaxInt

// noFlags is for a command that takes only from least to most arguments.
func noFlags(least, most int, run func(ctx context.Context, args []string) error) runFunc {
	return func(ctx context.Context, line *commandLine) error {
		args, err := line.parse(least, most)
		if err != nil {
			return err
		}
		return run(ctx, args)
	}
}

// withJSON is for a command that takes --json, and up to most arguments.
func withJSON(most int, run func(ctx context.Context, args []string, asJSON bool) error) runFunc {
	return func(ctx context.Context, line *commandLine) error {
		asJSON := jsonFlag(line)
		args, err := line.parse(0, most)
		if err != nil {
			return err
		}
		return run(ctx, args, *asJSON)
	}
}

// channelsFlag may be given several times, or with commas.
func channelsFlag(line *commandLine, purpose string) *channels.Patterns {
	var all channels.Patterns
	line.Func("channels", purpose+" channel `ids`, or patterns such as signal:group:*", func(list string) error {
		patterns, err := channels.ParsePatterns(strings.Split(strings.Trim(list, ", "), ","))
		all = append(all, patterns...)
		return err
	})
	return &all
}

func jsonFlag(line *commandLine) *bool { return line.Bool("json", false, "print JSON") }

// parse reads flags wherever they stand, and returns from least to most other arguments.
func (l *commandLine) parse(least, most int) (others []string, err error) {
	l.SetOutput(io.Discard)
	for args := l.args; len(args) > 0; {
		switch err := l.Parse(args); {
		case errors.Is(err, flag.ErrHelp):
			fmt.Println(l.synopsis)
			l.SetOutput(os.Stdout)
			l.PrintDefaults()
			return nil, err
		case err != nil:
			return nil, usageError("%v\n%s", err, l.synopsis)
		}
		rest, taken := l.Args(), min(1, l.NArg())
		if read := len(args) - len(rest); read > 0 && args[read-1] == "--" {
			taken = len(rest)
		}
		others, args = append(others, rest[:taken]...), rest[taken:]
	}
	if len(others) < least || len(others) > most {
		return nil, usageError("wrong number of arguments\n%s", l.synopsis)
	}
	return others, nil
}
