package main

import (
	"cmp"
	"context"
	"time"

	"signal-mcpl/internal/app"
)

// rosterTime is long, since the daemon may fetch every profile first.
const rosterTime = 2 * time.Minute

func runChats(ctx context.Context, _ []string, asJSON bool) error {
	ctx, cancel := context.WithTimeout(ctx, rosterTime)
	defer cancel()
	return withApp(func(a *app.App) error {
		roster, err := a.Core.Rules.Roster(ctx)
		switch {
		case err != nil:
			return withDoctorHint(err)
		case asJSON:
			return printJSON(roster)
		}
		var rows [][]string
		for _, entry := range roster {
			admitted := "no"
			if entry.Admitted {
				admitted = "yes"
			}
			// The name is last, so that it can neither pass for another column nor shift one.
			rows = append(rows, []string{
				string(entry.ID), string(entry.Kind), admitted, cmp.Or(entry.Number, "-"), cmp.Or(entry.Name, "-"),
			})
		}
		printTable("ID\tKIND\tADMITTED\tNUMBER\tNAME", rows)
		return nil
	})
}
