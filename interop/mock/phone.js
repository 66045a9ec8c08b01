const { Proto, StorageState } = require('@signalapp/mock-server');
const { generateSenderCertificate } = require('@signalapp/mock-server/src/crypto');
const { decode, encode } = require('./content');
const { PrivateKey } = require('./libsignal');

// A person's phone: it writes to linked devices, and keeps what it has decrypted.
exports.Phone = class Phone {
  #server;
  #groups;
  #shownNumber;
  #received = [];
  #failure;
  #profileKeys = new Set(); // The UUIDs of those who have shared theirs.

  static async register(server, groups, { name, number, numberHidden }) {
    const primary = await server.addPhone(name, number);
    primary.contactsBlob.cdnNumber = 2; // signal-cli throws without one.
    return new Phone(primary, server, groups, numberHidden ? undefined : number);
  }

  constructor(primary, server, groups, shownNumber) {
    this.primary = primary;
    this.uuid = primary.device.aci;
    this.#server = server;
    this.#groups = groups;
    this.#shownNumber = shownNumber;
    this.#certify();

    // The mock's own queues leave out typing, and lose the order between kinds.
    const { decrypt, handleEnvelope } = primary;
    const seen = new WeakSet(); // decrypt calls itself for a sealed envelope.
    primary.decrypt = async (...args) => {
      const result = await decrypt.apply(primary, args);
      if (!seen.has(result)) this.#keep(result.unsealedSource.aci, result.content);
      seen.add(result);
      return result;
    };
    // A phone that can't read a message doesn't fail the send. It fails the test that looks at it.
    primary.handleEnvelope = (...args) => handleEnvelope.apply(primary, args).catch(error => { this.#failure = error; });
  }

  // Writes the address book that a linked device will sync.
  async saveContacts(contacts, groups) {
    const profileKey = this.primary.profileKey.serialize();
    let state = StorageState.getEmpty()
      .updateAccount({ profileKey, givenName: this.primary.profileName, readReceipts: true, typingIndicators: true });
    for (const contact of contacts) {
      const { primary } = contact;
      contact.#profileKeys.add(this.uuid);
      state = state.addContact(primary, {
        whitelisted: true,
        identityState: Proto.ContactRecord.IdentityState.DEFAULT,
        identityKey: primary.publicKey.serialize(),
        profileKey: primary.profileKey.serialize(),
        givenName: primary.profileName,
      });
    }
    for (const group of groups) state = state.addGroup(group, { whitelisted: true });
    await this.primary.setStorageState(state);
  }

  // Takes a new identity key and forgets its sessions, which changes its safety number.
  async reinstall() {
    const { primary } = this;
    primary.privateKey = PrivateKey.generate();
    primary.publicKey = primary.privateKey.getPublicKey();
    primary.sessions.sessions.clear();
    await primary.identity.get('ACI').updateIdentityKey(primary.privateKey);
    await primary.device.setKeys('ACI', await primary.generateKeys(primary.device, 'ACI'));
    this.#certify();
  }

  // Sends a message to the device that is linked to another phone, or as a Note to Self to its own. Like the apps, it
  // seals a message only for somebody whose profile key it has, and writes to anybody else's number.
  async send(to, message) {
    const [device] = to.primary.secondaryDevices;
    const { timestamp } = message;
    const sealed = this.#profileKeys.has(to.uuid) && to !== this;
    const serviceIdKind = sealed || to === this || message.group ? 'ACI' : 'PNI';
    let content = encode(message, this.#groups.get(message.group), this.primary.profileKey.serialize(), this.#server.cdn);
    if (to === this) {
      content = { syncMessage: { sent: { destinationServiceId: this.uuid, timestamp, message: content.dataMessage } } };
    }
    if (!(await this.primary.sessions.getSession(device.getAddressByKind(serviceIdKind)))) {
      await this.primary.addSingleUseKey(device, await device.popSingleUseKey(serviceIdKind), serviceIdKind);
    }
    await this.primary.sendRaw(device, Proto.Content.fromObject(content), { timestamp, sealed, serviceIdKind });
  }

  // Returns the messages that the phone has been sent, oldest first.
  inbox() {
    if (this.#failure) throw this.#failure;
    return this.#received;
  }

  // Gets the certificate that goes inside a sealed message. It is where a recipient learns the sender's number.
  #certify() {
    const sender = { aci: this.uuid, number: this.#shownNumber, deviceId: 1, identityKey: this.primary.publicKey };
    this.primary.privSenderCertificate = generateSenderCertificate(this.#server.certificate, sender);
  }

  #keep(from, protobuf) {
    const content = Proto.Content.toObject(protobuf, { longs: Number, enums: String });
    if (content.dataMessage?.profileKey) this.#profileKeys.add(from);
    const message = decode(content, this.uuid, this.#server.cdn);
    if (message) this.#received.push({ from, ...message });
  }
};
