package bench

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A target is a row of a comparison.
type target struct {
	label string
	measure
	// most is the highest ratio that meets it. Zero shows the figures alone.
	most float64
}

// writeComparison judges subject against baseline, if there is one.
func writeComparison(out io.Writer, subjectName, baselineName string, subject, baseline rounds, targets []target) {
	if len(baseline) == 0 {
		writeHeader(out, "", subjectName)
		for _, t := range targets {
			writeRow(out, t.label, t.format(subject.median(t.measure)))
		}
		return
	}
	writeHeader(out, "", subjectName, baselineName, "Ratio", "Target", "Result")
	for _, t := range targets {
		value, base := subject.median(t.measure), baseline.median(t.measure)
		limit, result := "none", ""
		if t.most > 0 {
			limit, result = fmt.Sprintf("at most %g×", t.most), verdict(value/base <= t.most)
		}
		writeRow(out, t.label, t.format(value), t.format(base), fmt.Sprintf("%.2f×", value/base), limit, result)
	}
}

func writeHeader(out io.Writer, names ...string) {
	fmt.Fprintln(out)
	writeRow(out, names...)
	fmt.Fprintln(out, strings.Repeat("|---", len(names))+"|")
}

func writeRow(out io.Writer, cells ...string) {
	fmt.Fprintln(out, "|", strings.Join(cells, " | "), "|")
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func (m measure) format(value float64) string {
	if m == idleMemory || m == idleOwnMemory || m == peakMemory {
		return formatNumber(value) + " MiB"
	}
	return formatNumber(value) + " ms"
}

// formatNumber keeps about three digits.
func formatNumber(value float64) string {
	switch {
	case value >= 100:
		return count(int(value + 0.5))
	case value >= 10:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }
