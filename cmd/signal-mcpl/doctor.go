package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"signal-mcpl/internal/operator/doctor"
)

func runDoctor(ctx context.Context, line *commandLine) error {
	asJSON := jsonFlag(line)
	send := line.Bool("send", false, "also send a real message to Note to Self")
	if _, err := line.parse(0, 0); err != nil {
		return err
	}
	report := doctor.Run(ctx, os.Environ(), *send)
	if *asJSON {
		if err := printJSON(report); err != nil {
			return err
		}
	} else {
		printFindings(report.Findings)
	}
	if !report.OK {
		return errors.New("a check failed")
	}
	return nil
}

func printFindings(findings []doctor.Finding) {
	const line = "%-4s  %-11s  %s\n"
	for _, f := range findings {
		fmt.Printf(line, f.Status, f.Check, f.Message)
		if f.Fix != "" {
			fmt.Printf(line, "", "", "Fix: "+f.Fix)
		}
	}
}

// withDoctorHint is for a call to the daemon that failed.
func withDoctorHint(err error) error { return fmt.Errorf("%w\n`signal-mcpl doctor` can say more", err) }
