package bench

import (
	"slices"
	"time"
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// percentile returns the least value that percent of all values don't exceed.
func percentile(values []float64, percent int) float64 {
	slices.Sort(values)
	return values[(len(values)*percent-1)/100]
}

// sampleTimes returns milliseconds.
func sampleTimes(samples int, sample func() (time.Duration, error)) ([]float64, error) {
	times := make([]float64, samples)
	for i := range times {
		took, err := sample()
		if err != nil {
			return nil, err
		}
		times[i] = milliseconds(took)
	}
	return times, nil
}

func medianTime(samples int, sample func() (time.Duration, error)) (float64, error) {
	times, err := sampleTimes(samples, sample)
	if err != nil {
		return 0, err
	}
	return median(times), nil
}
