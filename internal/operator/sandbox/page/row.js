// One row of the chat: a bubble, and beside it what an agent gets.

import {act, startEdit, startReply} from './composer.js';
import {$, el, icon, iconButton, redraw} from './dom.js';
import {isOwnPhone, nameOf, state, toneOf} from './state.js';
import {hasSpoiler, linksIn, size, styled} from './text.js';

const emojis = ['❤️', '👍', '👎', '😂', '😮', '😢'];
const marks = {waiting: 'Waiting for a bridge', delivered: 'Delivered to the bridge', read: 'Read by the agent'};

export function drawRow(row, bubble) {
  const mine = bubble.author === state.writer;
  redraw(row,
    el('div', {class: `phone ${mine ? 'mine' : 'theirs'}`},
      el('div', {class: 'stack'}, balloon(row, bubble, mine), reactions(bubble), state.writer && !bubble.deleted && actions(row, bubble, mine))),
    el('div', {class: 'agent'}, bubble.readings?.map(reading), caveats(bubble).map(text => el('p', {class: 'caveat'}, text))));
}

function balloon(row, bubble, mine) {
  return el('div', {class: 'bubble'},
    state.chat.group && !mine && el('b', {class: `author ${toneOf(bubble.author)}`}, nameOf(bubble.author)),
    bubble.quote && el('blockquote', {},
      el('b', {}, nameOf(bubble.quote.author)),
      el('p', {dir: 'auto'}, bubble.quote.body.text ? styled(bubble.quote.body) : 'Attachment')),
    bubble.files?.map(attachment),
    bubble.poll && poll(bubble, mine),
    bubble.deleted && el('p', {class: 'deleted'}, 'This message was deleted.'),
    bubble.body.text && body(row, bubble),
    footnote(bubble));
}

function body(row, bubble) {
  const revealed = 'revealed' in row.dataset || !hasSpoiler(bubble.body);
  const text = el('p', {class: 'body', dir: 'auto'}, styled(bubble.body, revealed, revealed ? linksIn(bubble.body.text) : []));
  if (revealed) return text;
  const reveal = () => {
    row.dataset.revealed = '';
    drawRow(row, bubble);
  };
  return el('button', {type: 'button', class: 'reveal', title: 'Show the spoiler', onclick: reveal}, text);
}

function attachment({name, picture, sound, size: bytes}) {
  const card = el('p', {class: 'file'}, icon('file'), el('span', {}, name || (sound ? 'Voice note' : 'File')), el('small', {}, size(bytes)));
  if (sound) return el('div', {class: 'sound'}, card, el('audio', {src: `media/${sound}`, controls: true, preload: 'none'}));
  return picture ? el('img', {src: `media/${picture}`, alt: name || 'Picture', onerror: event => event.target.replaceWith(card)}) : card;
}

function poll({id, poll: {question, options, allowMultiple, votes, closed}}, mine) {
  const chosen = votes[state.writer] ?? [];
  const option = (label, i) => {
    const voters = Object.keys(votes).filter(voter => votes[voter].includes(i));
    const choices = chosen.includes(i) ? chosen.filter(other => other !== i) : [...(allowMultiple ? chosen : []), i];
    return el('button', {
      type: 'button', class: 'option', 'data-key': `option-${i}`, 'aria-pressed': String(chosen.includes(i)),
      disabled: Boolean(closed) || !state.writer, title: voters.map(nameOf).join(', '), onclick: () => act({kind: 'vote', target: id, choices}),
    }, el('span', {}, label), el('b', {}, String(voters.length)));
  };
  return el('div', {class: 'poll'},
    el('b', {}, question),
    el('small', {}, closed ? 'Poll · closed' : `Poll · choose ${allowMultiple ? 'any' : 'one'}`),
    options.map(option),
    mine && !closed && el('button', {type: 'button', class: 'end', onclick: () => act({kind: 'close-poll', target: id})}, 'End poll'));
}

function footnote(bubble) {
  const mark = bubble.read ? 'read' : bubble.delivered ? 'delivered' : 'waiting';
  return el('small', {class: 'footnote'},
    bubble.edited && !bubble.deleted && el('span', {}, 'Edited'),
    el('time', {}, new Date(bubble.timestamp).toLocaleTimeString([], {timeStyle: 'short'})),
    !bubble.byAgent && el('span', {class: `mark ${mark}`, role: 'img', 'aria-label': marks[mark], title: marks[mark]}, icon(mark)));
}

function reactions({id, reactions}) {
  const byEmoji = Map.groupBy(Object.keys(reactions), who => reactions[who]);
  return el('div', {class: 'reactions'}, [...byEmoji].map(([emoji, people]) => el('button', {
    type: 'button', 'data-key': `reaction-${emoji}`, 'aria-pressed': String(people.includes(state.writer)),
    disabled: !state.writer, title: people.map(nameOf).join(', '), onclick: () => act({kind: 'react', target: id, text: emoji}),
  }, emoji, people.length > 1 && ` ${people.length}`)));
}

// The bar holds the actions and the emojis. The row's class says which show, so a redraw keeps that.
function actions(row, bubble, mine) {
  const react = emoji => {
    act({kind: 'react', target: bubble.id, text: emoji});
    row.focus({preventScroll: true});
    closePicker();
  };
  const pick = () => {
    row.focus({preventScroll: true}); // or the bar would hide as its buttons go
    row.classList.add('picking');
    row.querySelector('.emoji').focus({preventScroll: true});
  };
  return el('div', {class: 'actions'},
    iconButton('react', 'React', pick),
    iconButton('reply', 'Reply', () => startReply(bubble)),
    mine && bubble.typed && iconButton('edit', 'Edit', () => startEdit(bubble)),
    mine && iconButton('delete', 'Delete for everyone', () => act({kind: 'delete', target: bubble.id})),
    emojis.map(emoji => el('button', {type: 'button', class: 'icon emoji', 'data-key': emoji, onclick: () => react(emoji)}, emoji)));
}

const closePicker = () => document.querySelector('.picking')?.classList.remove('picking');
document.addEventListener('focusin', ({target}) => target.closest('.picking') || closePicker());

// A tap shows the bar, perhaps under the finger, so only a press that began on the bar counts there.
let pressedBar = false;
document.addEventListener('pointerdown', ({target}) => {
  pressedBar = Boolean(target.closest('.actions'));
  if (!pressedBar) closePicker();
});
$('rows').addEventListener('click', event => {
  if (event.detail && !pressedBar && event.target.closest('.actions')) event.stopPropagation();
}, {capture: true});

// caveats say why there is no card, or where a host gets something other than the cards show.
function caveats({author, byAgent, body, edited, files = [], readings = []}) {
  const {owner, stranger, program, connected} = state.scene;
  if (byAgent || (program && readings.length)) return [];
  const command = author === owner && !state.chat.group && /^\/\w/.test(body.text ?? '');
  return [
    isOwnPhone(author) && 'The account’s own phone is heard with SIGNAL_SHARED_ACCOUNT=true.',
    author === stranger && `No agent gets this until ${nameOf(owner)}, the owner, says yes to the request in their chat.`,
    command && `The bridge answers an owner’s command itself${connected ? '' : ', once an agent is attached'}. No agent gets it.`,
    edited && readings.length && 'A plain MCP host gets an edit as a message of its own, with other tags and text.',
    readings.some(each => each.images) && 'A plain MCP host gets a note, and has to fetch the picture.',
    readings.length && files.some(file => file.sound) && 'With SIGNAL_TRANSCRIBE_COMMAND or _URL, the agent gets a transcript.',
  ].filter(Boolean);
}

function reading({text, tags, images = []}) {
  const addressed = tags.includes('chat:addressed');
  const leads = tag => tag === 'chat:addressed' || tag === 'chat:ambient';
  return el('div', {class: `reading ${addressed ? 'addressed' : 'ambient'}`},
    el('ul', {class: 'tags', 'aria-label': 'Tags'},
      tags.toSorted((a, b) => leads(b) - leads(a)).map(tag => el('li', {}, tag))),
    el('pre', {}, text),
    images.map(image => el('p', {class: 'block'}, `+ an image block: ${image.type}, ${size(image.size)}`)));
}
