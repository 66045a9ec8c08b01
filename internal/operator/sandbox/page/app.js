// Follows the sandbox's updates, and draws the list of chats and the open one.

import {act, switchDraft} from './composer.js';
import {$, el, redraw} from './dom.js';
import {drawRow} from './row.js';
import {expectRow, scrollToEnd} from './scroll.js';
import {isOwnPhone, nameOf, phoneOf, state, toneOf} from './state.js';
import {summary} from './text.js';
import {follow} from './updates.js';

const starters = {
  direct: ['Hello! What can you do?', 'This is **bold**, *italic* and a ||secret||.'],
  self: ['Remind me to buy milk.'],
  group: ['@Agent which piece should we start with?', 'I found the score in the attic.'],
};
const unread = new Set(); // of chat ids
const title = document.title;

const addressedChat = () => state.scene.chats.find(chat => [chat.id, encodeURIComponent(chat.id)].includes(location.hash.slice(1)));

follow(({scene, bubbles = []}, whole) => {
  state.scene = scene;
  if (whole) state.bubbles.clear();
  for (const bubble of bubbles) {
    if (!whole && !state.bubbles.has(bubble.id)) announce(bubble);
    state.bubbles.set(bubble.id, bubble);
  }
  const chat = addressedChat() ?? scene.chats[0];
  if (whole || JSON.stringify(chat) !== JSON.stringify(state.chat)) open(chat);
  else bubbles.forEach(showBubble);
  drawScene();
}, () => showStatus('stopped', 'The sandbox has stopped'));

addEventListener('hashchange', () => {
  if (!state.scene) return;
  open(addressedChat() ?? state.chat);
  drawScene();
});

function announce(bubble) {
  if (bubble.chat === state.chat.id) expectRow();
  if (!bubble.byAgent) return;
  if (bubble.chat !== state.chat.id) unread.add(bubble.chat);
  if (!document.hasFocus()) document.title = `New message · ${title}`;
  redraw($('announcer'), `${nameOf(bubble.author)}: `, summary(bubble));
}
addEventListener('focus', () => document.title = title);

// open keeps the phone if it is in that chat, but the account's own, which is in all, only within one chat.
function open(chat, writer = chat.id === state.chat?.id || !isOwnPhone(state.writer) ? state.writer : '') {
  state.chat = chat;
  state.writer = chat.writers.includes(writer) ? writer : chat.writers[0] ?? '';
  history.replaceState(null, '', `#${chat.id}`);
  unread.delete(chat.id);
  switchDraft();

  // A phone names a direct chat for the other side.
  const withAgent = !chat.group && !isOwnPhone(state.writer);
  redraw($('avatar'), withAgent ? el('span', {class: 'avatar tone-agent'}, 'AI') : avatar(chat));
  $('title').textContent = withAgent ? nameOf(state.scene.agent) : chat.name;
  $('members').textContent = chat.group ? chat.writers.map(nameOf).join(', ') : withAgent ? state.scene.launch.env.SIGNAL_ACCOUNT : '';
  $('channel').textContent = chat.id;
  redraw($('writer'), chat.writers.map(uuid => el('option', {value: uuid, selected: uuid === state.writer}, phoneOf(uuid))));
  $('writer').disabled = chat.writers.length < 2;
  $('writer').parentNode.hidden = $('controls').disabled = !state.writer;
  $('new-poll').hidden = !chat.group;
  $('text').placeholder = state.writer ? 'Message' : 'No phone can write here';

  $('rows').replaceChildren();
  state.bubbles.forEach(showBubble);
  scrollToEnd();
}

function showBubble(bubble) {
  if (bubble.chat !== state.chat.id) return;
  const id = `message-${bubble.id}`;
  drawRow($(id) ?? $('rows').appendChild(el('li', {id, class: 'row', tabindex: -1})), bubble);
}

function drawScene() {
  const {chats, typing = [], connected, launch, program} = state.scene;
  const latest = new Map([...state.bubbles.values()].map(bubble => [bubble.chat, bubble]));
  redraw($('chats'), chats.filter(chat => chat.writers.length || latest.has(chat.id))
    .map(chat => chatButton(chat, typing.includes(chat.id) ? ['typing…'] : latest.has(chat.id) && summary(latest.get(chat.id)))));
  $('empty').hidden = latest.has(state.chat.id);
  $('typing').hidden = !typing.includes(state.chat.id);
  $('launch').textContent = JSON.stringify({mcpServers: {'signal-sandbox': launch}}, null, 2);
  $('shell').textContent = [
    ...Object.entries(launch.env).map(([name, value]) => `export ${name}=${shellWord(value)}`),
    ...['serve &', 'wait', `send ${launch.env.SIGNAL_OWNER} 'Hello from the **agent**.'`].map(rest => `${shellWord(launch.command)} ${rest}`),
  ].join('\n');
  $('connect').textContent = connected ? 'Host settings' : 'Attach an agent';
  document.querySelectorAll('.for-host').forEach(part => part.hidden = Boolean(program));
  drawStarters();
  $('answer').hidden = $('no-agent').hidden = connected || Boolean(program) || !state.writer;
  if (connected) showStatus('connected', program ? `Running ${program}` : 'A host is connected');
  else showStatus('waiting', program ? `Starting ${program}` : 'No agent yet');
}

function drawStarters() {
  const {owner, agent, connected} = state.scene;
  const kind = state.chat.group ? 'group' : state.chat.writers[0] === agent ? 'self' : 'direct';
  const commands = kind === 'direct' && state.writer === owner && connected ? ['/help'] : [];
  redraw($('starters'), [...starters[kind], ...commands].map(text => el('button', {type: 'button', 'data-key': text, onclick: () => {
    act({kind: 'send', text});
    $('text').focus();
  }}, text)));
}

const shellWord = text => /^[\w+,.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

function chatButton(chat, lastLine) {
  const roles = {[state.scene.owner]: 'The owner', [state.scene.stranger]: 'Not yet let in', [state.scene.agent]: 'The account’s phone'};
  const onclick = () => {
    open(chat);
    drawScene();
    $('text').focus();
  };
  return el('button', {type: 'button', 'data-key': chat.id, 'aria-current': chat.id === state.chat.id, onclick},
    avatar(chat),
    el('span', {class: 'lines'}, el('b', {}, chat.name), el('small', {}, lastLine || (chat.group ? 'Group' : roles[chat.writers[0]] ?? 'Direct chat'))),
    unread.has(chat.id) && el('span', {class: 'unread', role: 'img', 'aria-label': 'Unread'}));
}

function avatar({group, name, writers}) {
  const [first, ...rest] = name.split(/\s+/).map(word => [...word][0] ?? '');
  const initials = first + (rest.at(-1) ?? '');
  return el('span', {class: `avatar ${group ? 'group' : toneOf(writers[0])}`, 'aria-hidden': true}, initials);
}

function showStatus(kind, text) {
  if ($('status').className === kind) return; // a screen reader would say it again
  $('status').className = kind;
  $('status').textContent = text;
}

$('writer').addEventListener('change', ({target}) => {
  open(state.chat, target.value);
  drawScene();
});

$('rows').addEventListener('keydown', event => {
  const row = event.target.closest('.row');
  const next = {ArrowUp: row.previousSibling ?? row, ArrowDown: row.nextSibling ?? $('text'), Escape: $('text')}[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

$('answer').addEventListener('submit', async event => {
  event.preventDefault();
  const box = $('answer-text'), text = box.value;
  if (!text.trim()) return;
  box.value = '';
  scrollToEnd();
  if (!await act({kind: 'answer', text})) box.value ||= text;
});

$('answer-text').addEventListener('keydown', event => {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $('answer').requestSubmit();
});

$('help').addEventListener('click', () => $('help-dialog').showModal());
$('connect').addEventListener('click', () => {
  $('copy').textContent = 'Copy';
  if (state.scene?.connected) $('host-way').open = true;
  $('host-dialog').showModal();
});
$('copy').addEventListener('click', async () => {
  await navigator.clipboard.writeText($('launch').textContent);
  $('copy').textContent = 'Copied';
});
