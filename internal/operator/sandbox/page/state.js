// What the page knows, and how it tells the sandbox what a phone does.

export const state = {
  scene: null,
  bubbles: new Map(), // by id
  chat: null, // the open one
  writer: '', // the UUID of whose phone this is
};

export const nameOf = uuid => state.scene.names[uuid] ?? 'Somebody';

// The account's own phone writes under the agent's UUID.
export const isOwnPhone = uuid => uuid === state.scene.agent;
export const phoneOf = uuid => isOwnPhone(uuid) ? 'The account' : nameOf(uuid);

// toneOf gives each person a colour.
export const toneOf = uuid => uuid === state.scene.agent ? 'tone-agent' : `tone-${Object.keys(state.scene.names).indexOf(uuid)}`;

let previous = Promise.resolve();

// play resolves to why a gesture failed, or to ''. Gestures keep their order,
// even if one has files to read first.
export function play({files = [], ...gesture}) {
  gesture = {chat: state.chat.id, from: state.writer, ...gesture};
  return previous = previous.then(async () => {
    gesture.files = await Promise.all(files.map(encode));
    const response = await fetch('gestures', {method: 'POST', body: JSON.stringify(gesture)});
    return response.ok ? '' : `Not sent: ${(await response.text()).trim()}.`;
  }).catch(error => `Not sent: ${error.message}.`);
}

const encode = file => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve({name: file.name, type: file.type, data: reader.result.split(';base64,')[1] ?? ''});
  reader.onerror = () => reject(new Error(`${file.name} can't be read`));
  reader.readAsDataURL(file);
});
