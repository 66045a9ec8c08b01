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

// printList prints items as JSON, or as [printTable] does.
func printList[T any](items []T, asJSON bool, heading string, row func(T) []string) error {
	if asJSON {
		return printJSON(items)
	}
	printTable(items, heading, row)
	return nil
}

// printTable aligns a row for each item under a heading whose columns are separated by tabs.
func printTable[T any](items []T, heading string, row func(T) []string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	for _, item := range items {
		fmt.Fprintln(table, strings.Join(row(item), "\t"))
	}
	_ = table.Flush() // there is nowhere to report it
}

func printSection[T any](title string, items []T, heading string, row func(T) []string) {
	if len(items) == 0 {
		fmt.Printf("\n%s: none\n", title)
		return
	}
	fmt.Printf("\n%s:\n", title)
	printTable(items, heading, row)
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
