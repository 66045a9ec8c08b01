const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { buffer } = require('node:stream/consumers');
const { encryptAttachment } = require('@signalapp/mock-server/src/crypto');

// Stores encrypted attachments in the folder from which the mock serves downloads.
exports.CDN = class CDN {
  constructor(root) {
    this.folder = path.join(root, 'attachments');
    fs.mkdirSync(this.folder, { recursive: true });
  }

  // Takes one request of signal-cli's resumable (TUS) upload. The mock's own handler loses the file between them.
  async receive(request, response) {
    const file = path.join(this.folder, path.basename(request.url));
    fs.appendFileSync(file, await buffer(request));
    response.writeHead({ POST: 201, HEAD: 200, PATCH: 204 }[request.method], {
      'Tus-Resumable': '1.0.0',
      'Upload-Offset': fs.statSync(file).size,
      Location: `https://${request.headers.host}${request.url}`,
    }).end();
  }

  // Encrypts and stores a phone's file, and returns its AttachmentPointer.
  upload({ name, type, data }) {
    const { blob, key, digest, size } = encryptAttachment(Buffer.from(data, 'base64'));
    const cdnKey = crypto.randomUUID();
    fs.writeFileSync(path.join(this.folder, cdnKey), blob);
    return { cdnNumber: 3, cdnKey, key, digest, size, contentType: type, fileName: name };
  }

  // Returns the file that an AttachmentPointer names. A blob is a 16-byte IV, padded ciphertext and a 32-byte MAC.
  download({ cdnKey, key, size, contentType, fileName }) {
    const blob = fs.readFileSync(path.join(this.folder, cdnKey));
    const cipher = crypto.createDecipheriv('aes-256-cbc', key.subarray(0, 32), blob.subarray(0, 16));
    const data = Buffer.concat([cipher.update(blob.subarray(16, -32)), cipher.final()]).subarray(0, size);
    return { name: fileName, type: contentType, data: data.toString('base64') };
  }
};
