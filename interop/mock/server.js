const { buffer } = require('node:stream/consumers');
const { Server } = require('@signalapp/mock-server');
const { parseAuthHeader } = require('@signalapp/mock-server/src/util');
const { CDN } = require('./cdn');
const { Mailbox } = require('./mailbox');
const { serveOverHTTP } = require('./routes');

// signal-cli's spelling of a path, and the mock's.
const spellings = [
  [/^(\/cdn3)+/, '/cdn3'],
  [/\/v2\/groups\/(?=\?|$)/, '/v2/groups'],
  ['/v2/groups/joined_at_version', '/v1/groups/joined_at_version'],
  [/\/v1\/storage$/, '/v1/storage/'],
];

// Signal's mock server, with what signal-cli needs and Signal Desktop doesn't.
exports.MockServer = class MockServer extends Server {
  #mailboxes = new Map(); // by device
  #refusals = new Map(); // by the recipient's ACI and PNI
  #waitingLinks = new Map(); // by the id in the link's address
  #numbers = [];

  constructor(folder) {
    super({ cdn3Path: folder, timeout: 60 * 60 * 1000 });
    this.cdn = new CDN(folder);
  }

  async listen(port, host) {
    await super.listen(port, host);
    this.#intercept('request', this.#serve);
    this.#intercept('upgrade', this.#upgrade);
  }

  // Registers a phone under the given number.
  addPhone(name, number) {
    this.#numbers.push(number);
    return this.createPrimaryDevice({ profileName: name });
  }

  // Offers a phone's account to the device that shows the address. Waiting for the device would hide its failure.
  async link(primaryDevice, provisionURL) {
    const waiting = await this.#waitingLinks.get(new URL(provisionURL).searchParams.get('uuid'));
    waiting.complete({ provisionURL, primaryDevice });
  }

  // Ends the login of a phone's linked device.
  async unlink(primary) {
    const [device] = primary.secondaryDevices;
    await primary.unlink(device);
    for (const [username, login] of this.devicesByAuth) {
      if (login.device === device) this.devicesByAuth.delete(username);
    }
    this.#mailbox(device).evict();
  }

  // Refuses sends to a device: with a captcha if the refusal has a token, and else with a rate limit. Null ends it.
  refuse({ aci, pni }, refusal) {
    this.#refusals.set(aci, refusal).set(pni, refusal);
  }

  refusalFor(serviceId) {
    return this.#refusals.get(serviceId);
  }

  // Ends the refusals that have the token, if there is a solution, and reports whether there were any.
  solveCaptcha(token, solution) {
    const solved = [...this.#refusals].filter(([, refusal]) => solution && refusal?.token === token);
    solved.forEach(([serviceId]) => this.#refusals.delete(serviceId));
    return solved.length > 0;
  }

  // The methods below replace the mock's own.

  async generateNumber() {
    return this.#numbers.shift();
  }

  getProvisioningResponse(id) {
    this.#waitingLinks.set(id, this.waitForProvision());
    return super.getProvisioningResponse(id);
  }

  createGroup(group) {
    group.version = 0; // signal-cli leaves the default out, and the mock needs it.
    return super.createGroup(group);
  }

  async send(device, envelope) {
    this.#mailbox(device).add(envelope);
  }

  async addWebSocket(device, connection) {
    this.#mailbox(device).connect(connection);
  }

  removeWebSocket(device, connection) {
    this.#mailbox(device).disconnect(connection);
  }

  #mailbox(device) {
    if (!this.#mailboxes.has(device)) this.#mailboxes.set(device, new Mailbox());
    return this.#mailboxes.get(device);
  }

  // Puts a method in front of the mock's listener for an event. It gets that listener as its first argument.
  #intercept(event, method) {
    const [listener] = this.https.listeners(event);
    this.https.off(event, listener).on(event, method.bind(this, listener));
  }

  async #serve(mock, request, response) {
    response.on('finish', () => console.log('HTTPS', request.method, request.url.slice(0, 100), response.statusCode));
    request.url = spellings.reduce((url, [theirs, ours]) => url.replace(theirs, ours), request.url);
    if (request.url.startsWith('/cdn3/') && request.method !== 'GET') {
      return this.cdn.receive(request, response);
    }
    if (/^\/v1\/(devices\/link|messages)/.test(request.url)) {
      const { status, body } = await serveOverHTTP(this, request, await buffer(request));
      return response.writeHead(status, { 'Content-Type': 'application/json' }).end(body);
    }
    response.setHeader('X-Signal-Timestamp', Date.now());
    return mock(request, response);
  }

  // Signal answers a bad login with 403, where the mock would open the socket and close it again.
  async #upgrade(mock, request, socket, head) {
    const { username, password } = parseAuthHeader(request.headers.authorization);
    if (username && !(await this.auth(username, password))) {
      return socket.end('HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n');
    }
    return mock(request, socket, head);
  }
};
