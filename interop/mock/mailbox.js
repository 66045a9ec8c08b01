const crypto = require('node:crypto');
const { Proto } = require('@signalapp/mock-server');

// Holds a linked device's envelopes as Signal's server does: each stays until it is acknowledged, and comes again on
// the next connection.
exports.Mailbox = class Mailbox {
  #waiting = new Set();
  #connection;

  add(encoded) {
    const envelope = Proto.Envelope.decode(encoded);
    envelope.serverGuid = crypto.randomUUID();
    envelope.serverTimestamp = Date.now();
    if (envelope.type === Proto.Envelope.Type.UNIDENTIFIED_SENDER) {
      delete envelope.sourceServiceId;
      delete envelope.sourceDevice;
    }
    const body = Proto.Envelope.encode(envelope).finish();
    this.#waiting.add(body);
    this.#offer(body);
  }

  connect(connection) {
    this.#connection = connection;
    this.#waiting.forEach(body => this.#offer(body));
    connection.send('PUT', '/api/v1/queue/empty', {});
  }

  disconnect(connection) {
    if (this.#connection === connection) this.#connection = undefined;
  }

  // Closes the connection with the code by which Signal asks a device to log in again.
  evict() {
    this.#connection?.ws.close(4401);
  }

  async #offer(body) {
    const headers = [`X-Signal-Timestamp:${Date.now()}`];
    const response = await this.#connection?.send('PUT', '/api/v1/message', { body, headers });
    if (response?.status === 200) this.#waiting.delete(body);
  }
};
