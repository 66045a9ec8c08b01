const { Proto, StorageState } = require('@signalapp/mock-server');
const { generateSenderCertificate } = require('@signalapp/mock-server/src/crypto');
const { decode, encode } = require('./content');

// A person's phone: it writes to linked devices, and keeps what it has decrypted.
exports.Phone = class Phone {
  #cdn;
  #groups;
  #received = [];
  #failure;
  #profileKeys = new Set(); // The UUIDs of those who have shared theirs.

  static async register(server, groups, { name, number, numberHidden }) {
    const primary = await server.addPhone(name, number);
    primary.contactsBlob.cdnNumber = 2; // signal-cli throws without one.
    if (numberHidden) {
      const sender = { aci: primary.device.aci, deviceId: 1, identityKey: primary.publicKey };
      primary.privSenderCertificate = generateSenderCertificate(server.certificate, sender);
    }
    return new Phone(primary, server.cdn, groups);
  }

  constructor(primary, cdn, groups) {
    this.primary = primary;
    this.uuid = primary.device.aci;
    this.#cdn = cdn;
    this.#groups = groups;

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

  // Sends a message to the device that is linked to another phone, or as a Note to Self to its own. Like the apps, it
  // seals a message only for somebody whose profile key it has, and writes to anybody else's number.
  async send(to, message) {
    const [device] = to.primary.secondaryDevices;
    const { timestamp } = message;
    const sealed = this.#profileKeys.has(to.uuid) && to !== this;
    const serviceIdKind = sealed || to === this || message.group ? 'ACI' : 'PNI';
    let content = encode(message, this.#groups.get(message.group), this.primary.profileKey.serialize(), this.#cdn);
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

  #keep(from, protobuf) {
    const content = Proto.Content.toObject(protobuf, { longs: Number, enums: String });
    if (content.dataMessage?.profileKey) this.#profileKeys.add(from);
    const message = decode(content, this.uuid, this.#cdn);
    if (message) this.#received.push({ from, ...message });
  }
};
