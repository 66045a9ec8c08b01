// The mock's websocket API is written for Signal Desktop. This adapts it to signal-cli.

const { Connection } = require('@signalapp/mock-server/src/server/ws');

const { handleRequest, send } = Connection.prototype;

// signal-cli doesn't acknowledge the two frames of linking, and the mock would wait for that.
Connection.prototype.send = function (verb, path, options) {
  const response = send.call(this, verb, path, options);
  return path.startsWith('/v1/') ? Promise.resolve({ status: 200 }) : response;
};

Connection.prototype.handleRequest = async function (request) {
  const route = `${request.verb} ${request.path.replace(/\/?(\?.*)?$/, '')}`;
  const body = readJSON(request);
  const response = ownAnswer(this, route, body) ?? (await mocksAnswer(this, route, body, request));
  console.log(route.slice(0, 100), response.status);
  return response;
};

// The mock's schemas take a missing field, but not a null.
function readJSON({ body }) {
  const text = Buffer.from(body ?? '').toString();
  return text.startsWith('{') ? JSON.parse(text, (_, value) => value ?? undefined) : undefined;
}

const encode = value => Buffer.from(JSON.stringify(value));

const reply = (status, body = {}, headers = []) =>
  ({ status, body: encode(body), headers: ['Content-Type:application/json', ...headers] });

const recipientOf = route => /^PUT \/v1\/messages\/(?!multi_recipient)(.+)/.exec(route)?.[1];

// Answers the routes that the mock lacks, and the sends that a test has the server refuse.
function ownAnswer({ server, device }, route, body) {
  switch (route) {
    case 'PUT /v1/accounts/attributes':
    case 'PUT /v1/profile':
    case 'POST /v2/keys/check':
      return reply(200);
    case 'GET /v1/devices':
      return reply(200, { devices: [1, device.deviceId].map(id => ({ id, created: 0, lastSeen: 0 })) });
    case 'PUT /v1/challenge':
      return reply(server.solveCaptcha(body.token, body.captcha) ? 200 : 428);
  }
  const refusal = server.refusalFor(recipientOf(route));
  if (!refusal) return undefined;
  const retryAfter = [`Retry-After:${refusal.retryAfter}`];
  return refusal.token ? reply(428, { token: refusal.token, options: ['captcha'] }, retryAfter) : reply(429, {}, retryAfter);
}

// Passes a request to the mock, and adds the fields that either side insists on.
async function mocksAnswer(connection, route, body, request) {
  if (route === 'PUT /v2/keys') body.preKeys ??= [];
  const response = await handleRequest.call(connection, { ...request, body: body ? encode(body) : request.body });
  if (response.status !== 200) return response;

  const profile = /^GET \/v1\/profile\/([^/]+)/.exec(route)?.[1];
  if (profile) response.body = encode({ ...JSON.parse(response.body), uuid: profile, badges: [] });
  if (recipientOf(route)) response.body = encode({ needsSync: false });
  return response;
}

// Serves over plain HTTPS a route that the mock has only on the websocket.
exports.serveOverHTTP = (server, request, body) => {
  const noSocket = { on() {}, once() {} };
  const headers = Object.entries(request.headers).map(([name, value]) => `${name}:${value}`);
  return new Connection(request, noSocket, server).handleRequest({ verb: request.method, path: request.url, headers, body });
};
