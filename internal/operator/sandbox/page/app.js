// Follows the sandbox's updates, and draws the list of chats and the open one.

import {act, dropTarget} from './composer.js';
import {$, el, redraw} from './dom.js';
import {drawRow} from './row.js';
import {nameOf, state, toneOf} from './state.js';
import {summary} from './text.js';

const starters = {
  direct: ['Hello! What can you do?', 'This is **bold**, *italic* and a ||secret||.'],
  group: ['@Agent which piece should we start with?', 'I found the score in the attic.'],
};
const unread = new Set(); // of chat ids
let fresh = true; // the next update holds everything

const updates = new EventSource('updates');
updates.onerror = () => {
  fresh = true;
  showStatus('stopped', 'The sandbox has stopped');
};
updates.onmessage = ({data}) => {
  const {scene, bubbles = []} = JSON.parse(data);
  state.scene = scene;
  if (fresh) state.bubbles.clear();
  for (const bubble of bubbles) {
    if (!fresh && !state.bubbles.has(bubble.id) && bubble.author === scene.agent) announce(bubble);
    state.bubbles.set(bubble.id, bubble);
  }
  const chat = scene.chats.find(chat => `#${chat.id}` === location.hash) ?? scene.chats[0];
  if (fresh || JSON.stringify(chat) !== JSON.stringify(state.chat)) open(chat);
  else bubbles.forEach(showBubble);
  fresh = false;
  drawScene();
};

function announce(bubble) {
  if (bubble.chat !== state.chat.id) unread.add(bubble.chat);
  redraw($('announcer'), `${nameOf(bubble.author)}: `, summary(bubble));
}

function open(chat, writer = state.writer) {
  state.chat = chat;
  state.writer = chat.writers.includes(writer) ? writer : chat.writers[0] ?? '';
  history.replaceState(null, '', `#${chat.id}`);
  unread.delete(chat.id);
  dropTarget();

  // A phone names a direct chat for the other side.
  const withAgent = !chat.group && state.writer;
  redraw($('avatar'), withAgent ? el('span', {class: 'avatar tone-agent'}, 'AI') : avatar(chat));
  $('title').textContent = withAgent ? nameOf(state.scene.agent) : chat.name;
  $('members').textContent = chat.group && state.writer ? [state.scene.agent, ...chat.writers].map(nameOf).join(', ') : state.scene.launch.env.SIGNAL_ACCOUNT;
  $('channel').textContent = chat.id;
  redraw($('writer'), chat.writers.map(uuid => el('option', {value: uuid, selected: uuid === state.writer}, nameOf(uuid))));
  $('writer').disabled = chat.writers.length < 2;
  $('writer').parentNode.hidden = $('controls').disabled = !state.writer;
  $('new-poll').hidden = !chat.group;
  $('text').placeholder = state.writer ? `Message as ${nameOf(state.writer)}` : 'No phone can write here';
  redraw($('starters'), starters[chat.group ? 'group' : 'direct'].map(text => el('button', {type: 'button', onclick: () => {
    act({kind: 'send', text});
    $('text').focus();
  }}, text)));

  $('rows').replaceChildren();
  state.bubbles.forEach(showBubble);
  $('scroller').scrollTop = 0; // its column is reversed, so this is the end
}

function showBubble(bubble) {
  if (bubble.chat !== state.chat.id) return;
  const id = `message-${bubble.id}`;
  drawRow($(id) ?? $('rows').appendChild(el('li', {id, class: 'row', tabindex: -1})), bubble);
}

function drawScene() {
  const {chats, typing = [], connected, launch} = state.scene;
  const latest = new Map([...state.bubbles.values()].map(bubble => [bubble.chat, bubble]));
  redraw($('chats'), chats.filter(chat => chat.writers.length || latest.has(chat.id))
    .map(chat => chatButton(chat, typing.includes(chat.id) ? ['typing…'] : latest.has(chat.id) && summary(latest.get(chat.id)))));
  $('empty').hidden = latest.has(state.chat.id);
  $('typing').hidden = !typing.includes(state.chat.id);
  $('launch').textContent = JSON.stringify({mcpServers: {'signal-sandbox': launch}}, null, 2);
  $('connect').textContent = connected ? 'Host settings' : 'Connect a host';
  if (connected) showStatus('connected', 'A host is connected');
  else showStatus('waiting', 'No host yet');
}

function chatButton(chat, lastLine) {
  const onclick = () => {
    open(chat);
    drawScene();
    $('text').focus();
  };
  return el('button', {type: 'button', 'data-key': chat.id, 'aria-current': chat.id === state.chat.id, onclick},
    avatar(chat),
    el('span', {class: 'lines'}, el('b', {}, chat.name), el('small', {}, lastLine || (chat.group ? 'Group' : 'Direct chat'))),
    unread.has(chat.id) && el('span', {class: 'unread', role: 'img', 'aria-label': 'Unread'}));
}

function avatar({group, name, writers}) {
  const initials = name.split(/\s+/).slice(0, 2).map(word => [...word][0]).join('');
  return el('span', {class: `avatar ${group ? 'group' : toneOf(writers[0])}`, 'aria-hidden': true}, initials);
}

function showStatus(kind, text) {
  if ($('status').className === kind) return; // a screen reader would say it again
  $('status').className = kind;
  $('status').textContent = text;
}

$('writer').addEventListener('change', ({target}) => open(state.chat, target.value));

$('rows').addEventListener('keydown', event => {
  const row = event.target.closest('.row');
  const next = {ArrowUp: row.previousSibling ?? row, ArrowDown: row.nextSibling ?? $('text'), Escape: $('text')}[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

$('connect').addEventListener('click', () => {
  $('copy').textContent = 'Copy';
  $('host-dialog').showModal();
});
$('copy').addEventListener('click', async () => {
  await navigator.clipboard.writeText($('launch').textContent);
  $('copy').textContent = 'Copied';
});
