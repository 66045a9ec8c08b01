package sandbox

import (
	"bytes"
	"image"
	"image/color"
	"image/png"

	"signal-mcpl/internal/dev/signalsim"
)

// smiley is the one sticker that the phones have.
func smiley() signalsim.Sticker {
	return signalsim.Sticker{PackID: "00112233445566778899aabbccddeeff", ID: 1}
}

// smileyPicture draws it.
func smileyPicture() signalsim.Attachment {
	const size, face, features = 128, 1, 2
	picture := image.NewPaletted(image.Rect(0, 0, size, size), color.Palette{color.Transparent, color.RGBA{255, 204, 51, 255}, color.Black})
	for y := range size {
		for x := range size {
			within := func(centreX, centreY, radius int) bool {
				return (x-centreX)*(x-centreX)+(y-centreY)*(y-centreY) < radius*radius
			}
			switch {
			case within(44, 48, 8), within(84, 48, 8), y > 76 && within(64, 64, 40) && !within(64, 64, 33):
				picture.SetColorIndex(x, y, features)
			case within(64, 64, 62):
				picture.SetColorIndex(x, y, face)
			}
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes any valid picture
	return signalsim.Attachment{ContentType: "image/png", Filename: "Sticker", Data: file.Bytes()}
}
