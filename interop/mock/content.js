// Translates between the tests' message (harness_message_test.go) and Signal's Content protobuf.

const { Proto } = require('@signalapp/mock-server');
const { GroupMasterKey, GroupSecretParams } = require('./libsignal');

const longTextType = 'text/x-signal-plain';
const maxBodyBytes = 2000;

exports.encode = (message, group, profileKey, cdn) => {
  const { timestamp, typing, read, delivered, editOf } = message;
  if (typing) return { typingMessage: { timestamp, action: typing, groupId: group?.id } };
  if (read) return { receiptMessage: { type: 'READ', timestamp: read } };
  if (delivered) return { receiptMessage: { type: 'DELIVERY', timestamp: delivered } };
  const dataMessage = { ...encodeData(message, cdn), profileKey, groupV2: group?.toContext() };
  return editOf ? { editMessage: { targetSentTimestamp: editOf, dataMessage } } : { dataMessage };
};

function encodeData({ timestamp, text, styles = [], mentions = [], files = [], quote, reaction, deletes, timer, setsTimer }, cdn) {
  const whole = Buffer.from(text ?? '');
  const isLong = whole.length > maxBodyBytes;
  const longText = isLong ? [{ type: longTextType, data: whole.toString('base64') }] : [];
  return {
    timestamp,
    // With stream set, the decoder leaves out a character that was cut in two.
    body: isLong ? new TextDecoder().decode(whole.subarray(0, maxBodyBytes), { stream: true }) : text,
    bodyRanges: [...styles, ...mentions.map(({ uuid, start, length }) => ({ mentionAci: uuid, start, length }))],
    attachments: [...longText, ...files].map(file => cdn.upload(file)),
    quote: quote && { id: quote.timestamp, authorAci: quote.author, text: quote.text },
    reaction: reaction && {
      emoji: reaction.emoji, remove: reaction.remove, targetAuthorAci: reaction.author, targetSentTimestamp: reaction.timestamp,
    },
    delete: deletes && { targetSentTimestamp: deletes },
    expireTimer: timer,
    expireTimerVersion: timer && 2, // A new chat's timer has version 1.
    flags: setsTimer && Proto.DataMessage.Flags.EXPIRATION_TIMER_UPDATE,
  };
}

// Returns undefined for what a phone doesn't show, such as keys, or the copy of a message to somebody else.
exports.decode = (content, ownUUID, cdn) => {
  const { typingMessage, receiptMessage, syncMessage } = content;
  if (typingMessage) return { typing: typingMessage.action, group: typingMessage.groupId?.toString('base64') };
  if (receiptMessage) return { [receiptMessage.type === 'READ' ? 'read' : 'delivered']: receiptMessage.timestamp };

  const note = syncMessage?.sent?.destinationServiceId === ownUUID ? syncMessage.sent : undefined;
  const edit = content.editMessage ?? note?.editMessage;
  const data = content.dataMessage ?? note?.message ?? edit?.dataMessage;
  if (!data || data.flags & Proto.DataMessage.Flags.PROFILE_KEY_UPDATE) return undefined;
  return { ...decodeData(data, cdn), editOf: edit?.targetSentTimestamp, silent: Boolean(note) };
};

function decodeData({ timestamp, body, bodyRanges = [], attachments = [], groupV2, quote, reaction, ...rest }, cdn) {
  const files = attachments.map(pointer => cdn.download(pointer));
  const longText = files.find(file => file.type === longTextType);
  const ranges = bodyRanges.map(range => ({ start: 0, ...range }));
  return {
    timestamp,
    group: groupV2 && groupID(groupV2.masterKey),
    text: longText ? Buffer.from(longText.data, 'base64').toString() : body,
    styles: unlessEmpty(ranges.filter(range => range.style)),
    mentions: unlessEmpty(ranges.filter(range => range.mentionAci).map(range => ({ ...range, uuid: range.mentionAci }))),
    files: unlessEmpty(files.filter(file => file !== longText)),
    quote: quote && { timestamp: quote.id, author: quote.authorAci, text: quote.text },
    reaction: reaction && {
      emoji: reaction.emoji, remove: reaction.remove, author: reaction.targetAuthorAci, timestamp: reaction.targetSentTimestamp,
    },
    deletes: rest.delete?.targetSentTimestamp,
    timer: rest.expireTimer,
    setsTimer: Boolean(rest.flags & Proto.DataMessage.Flags.EXPIRATION_TIMER_UPDATE),
  };
}

const unlessEmpty = list => (list.length > 0 ? list : undefined);

function groupID(masterKey) {
  const params = GroupSecretParams.deriveFromMasterKey(new GroupMasterKey(masterKey)).getPublicParams();
  return params.getGroupIdentifier().serialize().toString('base64');
}
