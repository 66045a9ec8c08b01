package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/tools"
)

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable aligns rows under a heading whose columns are separated by tabs.
func printTable(heading string, rows [][]string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // there is nowhere to report it
}

func printSection(title, heading string, rows [][]string) {
	if len(rows) == 0 {
		fmt.Printf("\n%s: none\n", title)
		return
	}
	fmt.Printf("\n%s:\n", title)
	printTable(heading, rows)
}

// printMessages prints a JSON object per line, or each text under its time and chat.
func printMessages(deliveries []delivery.Message, asJSON bool) (err error) {
	for _, d := range deliveries {
		m := tools.Show(d)
		if asJSON {
			err = printJSON(m)
		} else {
			_, err = fmt.Printf("%s %s\n%s\n\n", m.Time, m.ChannelID, m.Text)
		}
		if err != nil {
			break
		}
	}
	return err
}
