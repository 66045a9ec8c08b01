package main

import (
	"cmp"
	"context"
	"time"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/core/access"
)

// rosterTime is long, since the daemon may fetch every profile first.
const rosterTime = 2 * time.Minute

func runChats(ctx context.Context, _ []string, asJSON bool) error {
	ctx, cancel := context.WithTimeout(ctx, rosterTime)
	defer cancel()
	return withApp(func(a *app.App) error {
		roster, err := a.Core.Rules.Roster(ctx)
		if err != nil {
			return withDoctorHint(err)
		}
		return printList(roster, asJSON, "ID\tKIND\tADMITTED\tNUMBER\tNAME", func(entry access.RosterEntry) []string {
			admitted := "no"
			if entry.Admitted {
				admitted = "yes"
			}
			// The name is last, so that it can neither pass for another column nor shift one.
			return []string{string(entry.ID), string(entry.Kind), admitted, cmp.Or(entry.Number, "-"), cmp.Or(entry.Name, "-")}
		})
	})
}
