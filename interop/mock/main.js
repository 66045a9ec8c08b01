// Runs Signal's mock server, and a control port by which the tests play the phones and the overlay finds the server.
// Usage: node main.js SERVER_PORT CONTROL_PORT FOLDER

const fs = require('node:fs');
const http = require('node:http');
const { json } = require('node:stream/consumers');
const { Phone } = require('./phone');
const { readCode } = require('./qr');
const { MockServer } = require('./server');

const [serverPort, controlPort, folder] = process.argv.slice(2);
const server = new MockServer(folder);
const phones = new Map(); // by UUID
const groups = new Map(); // by id

// What the tests call, with JSON both ways. People are named by UUID.
const commands = {
  async addPhone({ person }) {
    const phone = await Phone.register(server, groups, person);
    phones.set(phone.uuid, phone);
    return phone.uuid;
  },
  async addGroup({ name, people }) {
    const devices = people.map(uuid => phones.get(uuid).primary);
    const group = await devices[0].createGroup({ title: name, members: devices });
    groups.set(group.id, group);
    return group.id;
  },
  saveContacts: ({ phone, people = [], groups: ids = [] }) =>
    phones.get(phone).saveContacts(people.map(uuid => phones.get(uuid)), ids.map(id => groups.get(id))),
  reinstall: ({ phone }) => phones.get(phone).reinstall(),
  scan: ({ phone, code }) => server.link(phones.get(phone).primary, readCode(code)),
  unlink: ({ phone }) => server.unlink(phones.get(phone).primary),
  send: ({ phone, message }) => phones.get(message.from).send(phones.get(phone), message),
  inbox: ({ phone }) => phones.get(phone).inbox(),
  refuse: ({ phone, refusal }) => server.refuse(phones.get(phone).primary.device, refusal),
};

// What the overlay reads, as Java properties.
const pages = {
  parameters() {
    const path = name => require.resolve(`@signalapp/mock-server/certs/${name}`);
    const params = require(path('zk-params.json'));
    return [
      ['url', `https://127.0.0.1:${serverPort}`],
      ['certificate', fs.readFileSync(path('ca-cert.pem'), 'base64')],
      ['trustRoot', require(path('trust-root.json')).publicKey],
      ['groupParams', params.publicParams],
      ['genericParams', params.genericPublicParams],
      ['backupParams', params.backupPublicParams],
    ];
  },
  directory: () => [...phones.values()].map(({ primary: { device } }) => [device.number, `${device.aci} ${device.pni}`]),
};

async function answer(request) {
  const name = request.url.slice(1);
  if (request.method === 'GET') {
    return pages[name]().map(([key, value]) => `${key}=${value}\n`).join('');
  }
  return JSON.stringify((await commands[name](await json(request))) ?? null);
}

// The mock leaves promises unhandled when a device hangs up.
process.on('unhandledRejection', console.error);

server.listen(Number(serverPort), '127.0.0.1').then(() => {
  const control = http.createServer((request, response) =>
    answer(request).then(body => response.end(body), error => response.writeHead(500).end(error.stack)));
  control.keepAliveTimeout = 0; // Closing an idle connection would race with the next command.
  control.listen(Number(controlPort), '127.0.0.1');
});
