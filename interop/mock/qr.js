const jsQR = require('jsqr');

const pixelsPerModule = 6;

// Returns the text of a QR code, read as a camera would. Each row has true for a dark module.
exports.readCode = rows => {
  const width = rows[0].length * pixelsPerModule;
  const height = rows.length * pixelsPerModule;
  const rgba = new Uint8ClampedArray(width * height * 4).fill(255);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      if (rows[Math.floor(y / pixelsPerModule)][Math.floor(x / pixelsPerModule)]) {
        const pixel = (y * width + x) * 4;
        rgba.fill(0, pixel, pixel + 3);
      }
    }
  }
  const code = jsQR(rgba, width, height);
  if (!code) throw new Error("the phone can't read the code");
  return code.data;
};
