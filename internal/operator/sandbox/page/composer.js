// The box in which a message is written, with what it replies to, replaces or carries.

import {$, el, icon, iconButton} from './dom.js';
import {offerMentions, steerMentions} from './mentions.js';
import {nameOf, play, state} from './state.js';
import {summary} from './text.js';

const text = $('text');
let draft = {kind: 'send', target: null, files: []};

function setDraft(changes) {
  const {kind, target, files} = draft = {...draft, ...changes};
  const note = (name, content, label, cancel) => el('div', {class: 'note'}, icon(name), el('p', {}, content), iconButton('cancel', label, () => {
    cancel();
    text.focus();
  }));
  const heading = target && el('b', {}, kind === 'edit' ? 'Editing ' : `Replying to ${nameOf(target.author)} `);
  $('context').replaceChildren(
    ...(target ? [note(kind === 'edit' ? 'edit' : 'reply', [heading, ...summary(target)], 'Cancel', dropTarget)] : []),
    ...files.map(file => note('attach', file.name, `Remove ${file.name}`, () => setDraft({files: files.filter(other => other !== file)}))));
  $('attach').disabled = kind === 'edit';
}

// dropTarget ends a reply or an edit.
export function dropTarget() {
  if (draft.kind === 'edit') text.value = '';
  setDraft({kind: 'send', target: null});
  $('problem').textContent = '';
}

export function startReply(bubble) {
  dropTarget();
  setDraft({target: bubble});
  text.focus();
}

export function startEdit(bubble) {
  setDraft({kind: 'edit', target: bubble, files: []});
  text.value = bubble.typed ?? '';
  text.focus();
}

// act plays a gesture, shows why if it fails, and resolves to whether it worked.
export async function act(gesture) {
  const problem = await play(gesture);
  $('problem').textContent = problem;
  return !problem;
}

function attach(files) {
  if (draft.kind === 'send') setDraft({files: [...draft.files, ...files]});
  text.focus();
}

$('composer').addEventListener('submit', async event => {
  event.preventDefault();
  const sent = draft, typed = text.value;
  if (!typed.trim() && !sent.files.length) return;
  text.value = '';
  setDraft({kind: 'send', target: null, files: []});
  offerMentions();
  if (sent.kind === 'send') $('scroller').scrollTop = 0;
  if (!await act({...sent, target: sent.target?.id, text: typed}) && !text.value) {
    text.value = typed;
    setDraft(sent);
  }
});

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
