// The box in which a message is written, with what it replies to, replaces or carries.

import {$, el, icon, iconButton} from './dom.js';
import {offerMentions, steerMentions} from './mentions.js';
import {scrollToEnd} from './scroll.js';
import {nameOf, play, state} from './state.js';
import {summary} from './text.js';
import {showTyping, stopTyping} from './typing.js';

const text = $('text');
const maxFileBytes = 24 << 20; // as the sandbox has it
const blank = {kind: 'send', target: null, files: [], late: false, interrupted: null}; // interrupted is the draft that an edit set aside
const drafts = new Map(); // of the chats and phones that are not open
let place = '';
let draft = blank;

const snapshot = () => ({...draft, typed: text.value});

function restore({typed = '', ...saved}) {
  text.value = typed;
  setDraft(saved);
}

// switchDraft puts the draft away, and brings out that of the open chat and phone.
export function switchDraft() {
  stopTyping();
  if (place) drafts.set(place, snapshot());
  place = `${state.chat.id} ${state.writer}`;
  restore(drafts.get(place) ?? blank);
  $('problem').textContent = '';
}

function setDraft(changes) {
  const {kind, target, files, late} = draft = {...draft, ...changes};
  const note = (name, content, label, cancel) => el('div', {class: 'note'}, icon(name), el('p', {}, content), iconButton('cancel', label, () => {
    cancel();
    text.focus();
  }));
  const heading = target && el('b', {}, kind === 'edit' ? 'Editing ' : `Replying to ${nameOf(target.author)} `);
  $('context').replaceChildren(
    ...(target ? [note(kind === 'edit' ? 'edit' : 'reply', [heading, ...summary(target)], 'Cancel', dropTarget)] : []),
    ...(late ? [note('late', 'Written an hour ago, and delivered only now', 'Send on time', () => setDraft({late: false}))] : []),
    ...files.map(file => note('attach', file.name, `Remove ${file.name}`, () => setDraft({files: files.filter(other => other !== file)}))));
  $('attach').disabled = $('late').disabled = kind === 'edit';
}

// dropTarget ends a reply or an edit.
function dropTarget() {
  if (draft.kind === 'edit') restore(draft.interrupted);
  else setDraft({target: null});
  $('problem').textContent = '';
}

export function startReply(bubble) {
  dropTarget();
  setDraft({target: bubble});
  text.focus();
}

export function startEdit(bubble) {
  restore({kind: 'edit', target: bubble, files: [], late: false, typed: bubble.typed, interrupted: draft.interrupted ?? snapshot()});
  text.focus();
}

// act plays a gesture, shows why if it fails, and resolves to whether it worked.
export async function act(gesture) {
  const problem = await play(gesture);
  $('problem').textContent = problem;
  return !problem;
}

function attach(files) {
  if (!files.length || draft.kind === 'edit') return;
  const all = [...draft.files, ...files];
  const fits = all.reduce((sum, file) => sum + file.size, 0) <= maxFileBytes;
  if (fits) setDraft({files: all});
  $('problem').textContent = fits ? '' : 'Not attached: a message takes up to 24 MiB of files.';
  text.focus();
}

$('composer').addEventListener('submit', async event => {
  event.preventDefault();
  const sent = snapshot(), from = place;
  const {kind, target, files, late, typed} = sent;
  if (!typed.trim() && !files.length) return;
  restore(sent.interrupted ?? blank);
  offerMentions();
  if (kind === 'send') scrollToEnd();
  const sending = act({kind, target: target?.id, files, late, text: typed});
  stopTyping();
  if (await sending) return;

  // What wasn't sent comes back, and loses nothing that was written meanwhile.
  const since = place === from ? snapshot() : drafts.get(from);
  const both = kind === 'edit' ? {...sent, interrupted: since.interrupted ?? since}
    : {...sent, typed: [typed, since.typed].filter(Boolean).join('\n'), files: [...files, ...since.files]};
  if (place === from) restore(both);
  else drafts.set(from, both);
});

text.addEventListener('input', () => text.value ? showTyping() : stopTyping());
text.addEventListener('keydown', event => {
  if (event.isComposing) return;
  if (steerMentions(event.key)) {
    event.preventDefault();
  } else if (event.key === 'Enter' && !event.shiftKey) {
    event.preventDefault();
    $('composer').requestSubmit();
  } else if (event.key === 'Escape') {
    dropTarget();
  } else if (event.key === 'ArrowUp' && !text.value) {
    event.preventDefault();
    $('rows').lastChild?.focus();
  }
});

$('attach').addEventListener('click', () => $('files').click());
$('files').addEventListener('change', ({target}) => {
  attach(target.files);
  target.value = '';
});
text.addEventListener('paste', ({clipboardData}) => attach(clipboardData.files));
document.addEventListener('dragover', event => event.preventDefault());
document.addEventListener('drop', event => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (state.writer) attach(event.dataTransfer.files);
});

$('late').addEventListener('click', () => {
  setDraft({late: !draft.late});
  text.focus();
});
$('sticker').addEventListener('click', () => {
  scrollToEnd();
  act({kind: 'sticker'});
});
$('new-poll').addEventListener('click', () => $('poll-dialog').showModal());
$('poll-cancel').addEventListener('click', () => $('poll-dialog').close());
$('poll-form').addEventListener('submit', async event => {
  event.preventDefault();
  const {question, options, multiple} = event.target.elements;
  const problem = await play({kind: 'poll', text: question.value, options: options.value.split('\n'), multiple: multiple.checked});
  $('poll-problem').textContent = problem;
  if (problem) return;
  event.target.reset();
  $('poll-dialog').close();
  text.focus();
});
