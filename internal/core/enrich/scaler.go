package enrich

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"signal-mcpl/attachments"
)

// A picture is decoded in a process of its own. Go's decoders can't be interrupted,
// and a process never gives back the address space that they have used.

// ScalerArgument is what [Options.Scaler] is started with.
const ScalerArgument = "--scale-picture"

const (
	scaleTimeout    = time.Minute
	maxScalerOutput = 8 << 20
)

// A scaleResult has no data for a picture that was left untouched.
type scaleResult struct {
	Image   attachments.Image
	Problem string
}

// RunScaler reads one picture from an [Enricher], and writes it back fit for a model.
// A line before the file gives its size, and the most that the result may have.
func RunScaler(in io.Reader, out io.Writer) error {
	var fileBytes, maxBytes int
	if _, err := fmt.Fscanln(in, &fileBytes, &maxBytes); err != nil {
		return err
	}
	if fileBytes < 0 || fileBytes > maxSourceBytes {
		return overLimit(maxSourceBytes)
	}
	data := make([]byte, fileBytes)
	if _, err := io.ReadFull(in, data); err != nil {
		return err
	}
	image, err := attachments.FitImage(data, maxBytes)
	result := scaleResult{Image: image}
	if err != nil {
		result.Problem = err.Error()
	}
	if !image.Scaled {
		result.Image.Data = nil
	}
	return json.NewEncoder(out).Encode(result)
}

func (e *Enricher) scale(ctx context.Context, data []byte, maxBytes int) (attachments.Image, error) {
	if e.options.Scaler == "" {
		return attachments.FitImage(data, maxBytes)
	}
	scaler := program{
		name: "the picture's decoder", command: []string{e.options.Scaler, ScalerArgument},
		input:   io.MultiReader(strings.NewReader(fmt.Sprintln(len(data), maxBytes)), bytes.NewReader(data)),
		timeout: scaleTimeout, maxOutput: maxScalerOutput, maxMemory: converterMemory,
	}
	output, err := scaler.run(ctx)
	if err != nil {
		return attachments.Image{}, err
	}
	var result scaleResult
	switch {
	case json.Unmarshal(output, &result) != nil:
		return attachments.Image{}, errors.New("the picture's decoder gave no picture")
	case result.Problem != "":
		return attachments.Image{}, errors.New(result.Problem)
	case !result.Image.Scaled:
		result.Image.Data = data
	}
	return result.Image, nil
}
